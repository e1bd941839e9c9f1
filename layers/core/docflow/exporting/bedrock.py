"""Write a folder for Bedrock Knowledge Bases: a file and a sidecar for each passage."""

import json
import re
import shutil
from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from docflow.decoding.document import Document
from docflow.exporting.passages import Passage, read_passages
from docflow.exporting.sources import Report
from docflow.model import keys
from docflow.model.attributes import (
    MAX_ATTRIBUTES,
    MAX_BYTES,
    MAX_NAME_CHARS,
    SIDECAR_SUFFIX,
    AttributeValue,
)

_MAX_FILE_BYTES = 50_000_000
_MAX_STRING_CHARS = 2048
_MAX_LIST_ITEMS = 10
_OWN_FIELDS = (
    *("id", "user", "collection", "source", "file_name", "title", "context", "page_number"),
    *("file_title", "file_authors", "file_created", "file_modified", "file_language"),
)
"""Few, because they count against the same limits as the uploader's attributes."""
_EXPORTED_NAME = re.compile(
    rf"(page|section)-\d+(-chunk-\d+)?\.(txt|md)({re.escape(SIDECAR_SUFFIX)})?"
)


class _PastLimit(Exception):
    """Says what passes one of Bedrock's limits."""


def write_folder(documents: Iterable[Document], root: Path, report: Report) -> None:
    """Write each document into `root/<id>/`, or leave it out whole if it passes a limit."""
    for document in documents:
        folder = root / Path(document.id).name
        folder.mkdir()
        try:
            for passage in read_passages(document):
                _write_passage(passage, folder)
        except _PastLimit as error:
            shutil.rmtree(folder)
            report.leave_out(document.source.key, str(error))


def find_foreign_file(root: Path) -> Path | None:
    """Return something in the folder that no export wrote, and that replacing it would destroy."""
    for path in root.rglob("*"):
        match path.relative_to(root).parts:
            case (*_, ".DS_Store"):
                pass
            case (folder,) if keys.is_id(folder) and path.is_dir():
                pass
            case (_, name) if _EXPORTED_NAME.fullmatch(name):
                pass
            case _:
                return path
    return None


def _write_passage(passage: Passage, folder: Path) -> None:
    name, text = PurePosixPath(passage.child.key).name, passage.text.encode()
    _check(f"{name} has", len(text), "bytes", _MAX_FILE_BYTES)
    (folder / name).write_bytes(text)
    (folder / f"{name}{SIDECAR_SUFFIX}").write_bytes(_build_sidecar(passage))


def _build_sidecar(passage: Passage) -> bytes:
    own, attributes = passage.flatten()
    values = {name: _shorten(own[name]) for name in _OWN_FIELDS if name in own} | attributes
    typed = {
        name: {"value": _to_typed(name, value), "includeForEmbedding": name == "context"}
        for name, given in values.items()
        if (value := _without_empty(given)) is not None
    }
    _check("With docflow's own, its sidecar has", len(typed), "attributes", MAX_ATTRIBUTES)
    sidecar = _to_json({"metadataAttributes": typed})
    if len(sidecar) > MAX_BYTES:
        largest = max(typed, key=lambda name: len(_to_json(typed[name])))
        _check(f"Its sidecar, most of all {largest}, has", len(sidecar), "bytes", MAX_BYTES)
    return sidecar


def _shorten(value: AttributeValue) -> AttributeValue:
    """Cut one of docflow's own fields to fit. An attribute is never cut: it may grant access."""
    if isinstance(value, list):
        return [each[:_MAX_STRING_CHARS] for each in value[:_MAX_LIST_ITEMS]]
    return value[:_MAX_STRING_CHARS] if isinstance(value, str) else value


def _without_empty(value: AttributeValue) -> AttributeValue | None:
    """Bedrock takes neither an empty string nor an empty list."""
    if isinstance(value, list):
        return list(filter(None, value)) or None
    return None if value == "" else value


def _to_typed(name: str, value: AttributeValue) -> dict[str, object]:
    _check(f"The name {name} has", len(name), "characters", MAX_NAME_CHARS)
    if isinstance(value, bool):
        return {"type": "BOOLEAN", "booleanValue": value}
    if isinstance(value, int | float):
        return {"type": "NUMBER", "numberValue": value}
    what = f"The attribute {name} has"
    if isinstance(value, str):
        _check(what, len(value), "characters", _MAX_STRING_CHARS)
        return {"type": "STRING", "stringValue": value}
    _check(what, len(value), "items", _MAX_LIST_ITEMS)
    _check(f"{what} an item of", max(map(len, value)), "characters", _MAX_STRING_CHARS)
    return {"type": "STRING_LIST", "stringListValue": value}


def _check(what: str, count: int, unit: str, limit: int) -> None:
    if count > limit:
        raise _PastLimit(f"{what} {count:,} {unit}, against Bedrock's limit of {limit:,}.")


def _to_json(value: object) -> bytes:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode()
