"""Find the tokenizer that the setting `tokenizer` names, on this machine or on Hugging Face."""

import os
import re
from functools import lru_cache
from pathlib import Path

from docflow.chunking.sizes import Tokenizer, unusable_tokenizer
from docflow.model.telemetry import disable_telemetry

LOCAL_EMBEDDER = "Xenova/all-MiniLM-L6-v2"
LOCAL_EMBEDDER_FOLDER_VARIABLE = "DOCFLOW_MINILM_FOLDER"
FILE_NAME = "tokenizer.json"

_HUB_NAME = re.compile(r"(\w[\w.-]*/)?\w[\w.-]*(?<!\.json)", re.ASCII)


def load_tokenizer(name: str | None) -> Tokenizer:
    """Return the tokenizer with this name, by default the local embedder's, or raise `Rejected`."""
    file = find_tokenizer(name)
    return _parse(file.read_bytes(), name or str(file))


def find_tokenizer(name: str | None) -> Path:
    """Return the file for a path, a model's folder or a model's name, or raise `Rejected`."""
    name = name or os.environ.get(LOCAL_EMBEDDER_FOLDER_VARIABLE) or LOCAL_EMBEDDER
    for file in (Path(name), Path(name, FILE_NAME)):
        if file.is_file():
            return file
    if not _HUB_NAME.fullmatch(name) or Path(name).is_dir():
        raise unusable_tokenizer(name, f"there is no such file, or folder with a {FILE_NAME}")
    return _download(name)


_parse = lru_cache(1)(Tokenizer)


def _download(model: str) -> Path:
    """Return a model's tokenizer from Hugging Face's cache, downloading it if need be."""
    disable_telemetry()
    try:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
    except ImportError:
        raise unusable_tokenizer(model, "give a file, or install huggingface-hub") from None
    try:
        cached = try_to_load_from_cache(model, FILE_NAME)
        return Path(cached if isinstance(cached, str) else hf_hub_download(model, FILE_NAME))
    except Exception:  # The errors of the hub and of its HTTP client share no narrower class.
        reason = f"it is no file, and huggingface.co gave no {FILE_NAME} for a model of that name"
        raise unusable_tokenizer(model, reason) from None
