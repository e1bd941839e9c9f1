"""all-MiniLM-L6-v2 through ONNX, which embeds in Bedrock's place."""

import json
import os
import subprocess
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from docflow.model.llm import Embeddings, LlmError
from docflow.model.telemetry import disable_telemetry

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FOLDER_VARIABLE = "DOCFLOW_MINILM_FOLDER"

_MODEL, _TOKENIZER = _FILES = "onnx/model.onnx", "tokenizer.json"
_MOST_TOKENS = 512


class MiniLM:
    dimensions = 384
    max_chars = 600
    """It was trained on 128 tokens."""

    def __call__(self, texts: Sequence[str]) -> Embeddings:
        vectors, counts = zip(*map(self._one, texts), strict=True)
        return Embeddings(list(vectors), sum(counts))

    def _one(self, text: str) -> tuple[list[float], int]:
        """Embed one text, which needs no padding.

        In some scripts a character takes several tokens, so a text may need more than one pass.
        """
        tokenizer, session = self._loaded
        ids = tokenizer.encode(text).ids
        total: Any = 0
        for start in range(0, len(ids), _MOST_TOKENS):
            part = ids[start : start + _MOST_TOKENS]
            ones, zeros = [1] * len(part), [0] * len(part)
            inputs = {"input_ids": [part], "attention_mask": [ones], "token_type_ids": [zeros]}
            total += session.run(None, inputs)[0][0].sum(axis=0)
        return (total / (total @ total) ** 0.5).tolist(), len(ids)

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        disable_telemetry()
        from onnxruntime import InferenceSession
        from tokenizers import Tokenizer

        try:
            folder = fetched()
        except FileNotFoundError as lack:  # Only docflow's own errors are shown with their text.
            raise LlmError("model-refused", str(lack)) from None
        # tokenizers 1.0 changed how these two are switched off, and added the step of compiling.
        # The hi-res extra installs an earlier release, so both must work.
        settings = json.loads((folder / _TOKENIZER).read_bytes())
        tokenizer = Tokenizer.from_str(json.dumps(settings | {"padding": None, "truncation": None}))
        session = InferenceSession(folder / _MODEL, providers=["CPUExecutionProvider"])
        return tokenizer.compile() if hasattr(tokenizer, "compile") else tokenizer, session


def fetched() -> Path:
    """The model's folder. The local stack talks to loopback only, so another process downloads."""
    disable_telemetry()
    if chosen := os.environ.get(FOLDER_VARIABLE):
        folder: Path | None = Path(chosen)
    elif not (folder := _cached()):
        print(f"Downloading {REPOSITORY} (90 MB), this once.", file=sys.stderr)
        subprocess.run([sys.executable, "-P", "-m", __name__], capture_output=True, check=False)
        folder = _cached()
    if folder and all((folder / name).is_file() for name in _FILES):
        return folder
    raise FileNotFoundError(
        f"The embedding model {REPOSITORY} could not be had. Check the way to huggingface.co, or "
        f"set {FOLDER_VARIABLE} to a folder that holds its {_MODEL} and {_TOKENIZER}."
    )


def _cached() -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    model, tokenizer = (try_to_load_from_cache(REPOSITORY, name) for name in _FILES)
    return Path(tokenizer).parent if isinstance(model, str) and isinstance(tokenizer, str) else None


if __name__ == "__main__":
    from huggingface_hub import hf_hub_download

    for file_name in _FILES:
        hf_hub_download(REPOSITORY, file_name)
