"""A passage is what is exported or loaded as one item: a chunk, or else a page or a section."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, NamedTuple

from docflow.decoding.document import Document
from docflow.model.attributes import Attributes, AttributeValue
from docflow.model.child_fields import describe_chunk, describe_text
from docflow.model.manifest import Manifest
from docflow.model.outcome import Child

_STORES_OWN_NAMES = frozenset({"doc_id", "document_id", "ref_doc_id"})
"""LlamaIndex's vector stores write their own values under these."""


class Passage(NamedTuple):
    """A child and its fields. Every passage has the same fields, with None for what it lacks."""

    child: Child
    fields: dict[str, Any]

    @property
    def text(self) -> str:
        return str(self.fields["text"])

    @property
    def uuid(self) -> str:
        """The child's id without its prefix, since several vector stores take only a UUID."""
        return self.child.id.rpartition(":")[2]

    def flatten(self) -> tuple[Attributes, Attributes]:
        """Return docflow's own fields but the text, and the attributes, with no name in both."""
        own = self.fields | {f"file_{k}": v for k, v in self.fields["file_metadata"].items()}
        reserved = own.keys() | _STORES_OWN_NAMES
        given, attributes = self.fields["attributes"], {}
        for name, value in given.items():
            free = name
            while free in reserved or (free != name and free in given):
                free = f"attribute_{free}"
            attributes[free] = value
        for name in ("text", "attributes", "file_metadata"):
            del own[name]
        return {name: value for name, value in own.items() if value not in (None, [])}, attributes

    def metadata(self, keep_lists: bool) -> Attributes:
        """Return the flat metadata for a vector store. Unless it is kept, a list becomes JSON."""
        own, attributes = self.flatten()
        return {
            name: as_text(value) if isinstance(value, list) and not keep_lists else value
            for name, value in (own | attributes).items()
        }


def as_text(value: AttributeValue | Attributes) -> str:
    """Return a string as it is, and any other value as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def select_children(document: Document) -> list[Child]:
    """Return the children that are a document's passages."""
    return document.chunks if document.options.makes_chunks else document.published


def read_passages(document: Document) -> Iterator[Passage]:
    """Yield a document's passages in reading order, reading each only when it is asked for."""
    codes = sorted({warning.code for warning in document.warnings})
    for child in select_children(document):
        yield Passage(child, _describe(document, child, document.read(child).decode(), codes))


def source_of(manifest: Manifest) -> str:
    """Return the file's path, or its s3:// address."""
    bucket, key = manifest.source.bucket, manifest.source.key
    return f"s3://{bucket}/{key}" if bucket else key


def _describe(manifest: Manifest, child: Child, text: str, codes: list[str]) -> dict[str, Any]:
    describe = describe_chunk if child.document_type == "chunk" else describe_text
    event = describe(manifest, child, text)
    return {
        **event["metadata"],
        "document_type": child.document_type,
        "source": source_of(manifest),
        **{name: event.get(name) for name in ("revision", "file_name", "title", "context")},
        "page_number": child.page_number,
        "heading_path": list(child.heading_path or ()),
        "parent_id": child.parent_id,
        "chunk_index": child.chunk_index,
        "char_offset": child.char_offset,
        "char_length": child.char_length,
        "warning_codes": list(codes),
        "attributes": dict(event["attributes"]),
        "file_metadata": {
            name: list(value) if isinstance(value, tuple) else value
            for name, value in asdict(manifest.file_metadata).items()
        },
        "text": text,
    }
