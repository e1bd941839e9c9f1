"""The local stack's embedder, which runs all-MiniLM-L6-v2 with ONNX Runtime."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from docflow.chunking.tokenizer_files import LOCAL_EMBEDDER, LOCAL_EMBEDDER_FOLDER_VARIABLE
from docflow.model.llm import Embeddings, LlmError
from docflow.model.telemetry import disable_telemetry

_MODEL, _TOKENIZER = _FILES = "onnx/model.onnx", "tokenizer.json"
_MAX_TOKENS = 512


class MiniLM:
    """Embeds texts as unit vectors. The model is loaded on first use."""

    dimensions = 384
    max_chars = 600
    """About 128 tokens, the length that the model was trained on."""

    def __call__(self, texts: Sequence[str]) -> Embeddings:
        vectors, counts = zip(*map(self._embed, texts), strict=True)
        return Embeddings(list(vectors), sum(counts))

    def _embed(self, text: str) -> tuple[list[float], int]:
        """Return one text's vector and its number of tokens.

        In some scripts a character takes several tokens, so a text may need more than one pass.
        """
        tokenizer, session = self._tokenizer_and_session
        ids = tokenizer.encode(text).ids
        total: Any = 0
        for start in range(0, len(ids), _MAX_TOKENS):
            part = ids[start : start + _MAX_TOKENS]
            ones, zeros = [1] * len(part), [0] * len(part)
            inputs = {"input_ids": [part], "attention_mask": [ones], "token_type_ids": [zeros]}
            total += session.run(None, inputs)[0][0].sum(axis=0)
        return (total / (total @ total) ** 0.5).tolist(), len(ids)

    @cached_property
    def _tokenizer_and_session(self) -> tuple[Any, Any]:
        disable_telemetry()
        from onnxruntime import InferenceSession
        from tokenizers import Tokenizer

        try:
            folder = ensure_downloaded()
        except FileNotFoundError as error:  # Only docflow's own errors are shown with their text.
            raise LlmError("model-refused", str(error)) from None
        # tokenizers 1.0 changed how padding and truncation are turned off, and added `compile`.
        # The hi-res extra installs an earlier release, so both must work.
        settings = json.loads((folder / _TOKENIZER).read_bytes())
        tokenizer = Tokenizer.from_str(json.dumps(settings | {"padding": None, "truncation": None}))
        session = InferenceSession(folder / _MODEL, providers=["CPUExecutionProvider"])
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer, session


def ensure_downloaded() -> Path:
    """Return the model's folder, downloading the model if need be.

    Another process does the download, since the local stack may connect only to loopback.
    """
    disable_telemetry()
    if chosen := os.environ.get(LOCAL_EMBEDDER_FOLDER_VARIABLE):
        folder: Path | None = Path(chosen)
    elif not (folder := _find_in_cache()):
        print(f"Downloading {LOCAL_EMBEDDER} (90 MB), this once.", file=sys.stderr)
        subprocess.run([sys.executable, "-P", "-m", __name__], capture_output=True, check=False)
        folder = _find_in_cache()
    if folder and all((folder / name).is_file() for name in _FILES):
        return folder
    raise FileNotFoundError(
        f"The embedding model {LOCAL_EMBEDDER} could not be had. Check the way to huggingface.co, "
        f"or set {LOCAL_EMBEDDER_FOLDER_VARIABLE} to a folder that holds its {_MODEL} and "
        f"{_TOKENIZER}."
    )


def _find_in_cache() -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    model, tokenizer = (try_to_load_from_cache(LOCAL_EMBEDDER, name) for name in _FILES)
    return Path(tokenizer).parent if isinstance(model, str) and isinstance(tokenizer, str) else None


if __name__ == "__main__":
    from huggingface_hub import hf_hub_download

    for file_name in _FILES:
        hf_hub_download(LOCAL_EMBEDDER, file_name)
