"""The fields of a `TextDocument` and of a `Chunk`, for events, exports and loaders alike."""

from collections.abc import Sequence
from typing import Any

from docflow.model.manifest import Revision
from docflow.model.outcome import Child

_CHUNK_PLACE = ("parent_id", "chunk_index", "char_offset", "char_length")


def describe_text(revision: Revision, child: Child, text: str) -> dict[str, Any]:
    """Return the fields of a page or a section."""
    return _identify(revision, child) | {"text": text}


def describe_chunk(revision: Revision, chunk: Child, text: str) -> dict[str, Any]:
    """Return the fields of a chunk."""
    path = chunk.heading_path or ()
    return (
        _identify(revision, chunk)
        | {name: getattr(chunk, name) for name in _CHUNK_PLACE}
        | {"heading_path": list(path), "context": chunk_context(revision.title, path)}
        | {"chunk": text}
    )


def chunk_context(title: str, heading_path: Sequence[str]) -> str:
    """Return the line to put before a chunk when embedding it. No title stands in it twice."""
    return " > ".join(dict.fromkeys([title, *heading_path]))


def describe_owner(revision: Revision, name: str) -> dict[str, str]:
    """Return the `metadata` of a message with this id."""
    return {
        "id": name,
        "root": revision.id,
        "user": revision.user,
        "collection": revision.collection,
    }


def _identify(revision: Revision, child: Child) -> dict[str, Any]:
    return {
        "metadata": describe_owner(revision, child.id),
        "document_id": child.id,
        "revision": revision.revision,
        "file_name": revision.file_name,
        "title": revision.title,
        "attributes": revision.attributes,
    } | ({"page_number": child.page_number} if child.page_number else {})
