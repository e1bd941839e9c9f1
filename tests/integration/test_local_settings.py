"""`--tokenizer` and `--password` reach the local stack's functions."""

import json
from argparse import Namespace

import boto3
import pytest

from docflow.aws.clients import Clients, read_secret
from docflow.cli.arguments import UsageError
from docflow.cli.local import stack_parameters
from docflow.library.chunks import StoredTokenizer
from docflow.local import tokenizer
from docflow.model.errors import Rejected
from docflow.model.options import Options
from tests.support.chunking import TOKENIZER_JSON

TOKENS = Options(flow="chunk", chunk_unit="tokens")


def parameters(**flags):
    return stack_parameters(Namespace(model="a", model_url="http://127.0.0.1/v1", **flags))


def test_the_tokenizer_is_checked_before_the_stack_starts_and_then_stored(stack, tmp_path):
    (file := tmp_path / "tiny.json").write_bytes(b"{}")
    with pytest.raises(Rejected, match="not a Hugging Face tokenizer"):
        parameters(tokenizer=str(file))
    file.write_bytes(TOKENIZER_JSON)

    uri = tokenizer.provide(file, stack.aws)

    assert parameters(tokenizer=str(file))["Tokenizer"] == str(file)
    assert StoredTokenizer(stack.aws.s3, uri).get_for(TOKENS).fits("a b c d", 4)


def test_the_embedders_tokenizer_is_fetched_only_when_it_is_needed(stack, tmp_path, monkeypatch):
    monkeypatch.setenv("DOCFLOW_MINILM_FOLDER", str(tmp_path))
    aws = Clients.local(None)  # The stack's clients are shared with other tests.
    stored = StoredTokenizer(aws.s3, tokenizer.provide(None, aws))
    with pytest.raises(Rejected, match="--tokenizer FILE"):
        stored.get_for(TOKENS)

    (tmp_path / "onnx").mkdir()
    (tmp_path / "onnx/model.onnx").touch()
    (tmp_path / "tokenizer.json").write_bytes(TOKENIZER_JSON)

    assert not stored.get_for(TOKENS).fits("a b c d", 3)


def test_the_password_is_in_a_secret_and_in_no_parameter(monkeypatch):
    monkeypatch.setattr(boto3, "DEFAULT_SESSION", None)

    chosen = parameters(password=' se"samé ')

    assert json.loads(read_secret(chosen["PasswordsSecretArn"])) == [' se"samé ']
    assert "samé" not in str(chosen)


def test_a_password_for_a_container_is_refused():
    with pytest.raises(UsageError, match="--sam-env"):
        parameters(password="sesame", sam_env="env.json")
