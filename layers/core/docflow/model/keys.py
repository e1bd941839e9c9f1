"""Ids, and the keys under which a document is stored. Stored documents depend on all of this."""

import json
import re
from uuid import UUID, uuid5

_NAMESPACE = UUID("6f0c5a52-3f0b-4d5e-9b57-0d1f6c1e8a47")


def derived_id(*parts: str | int) -> str:
    return str(uuid5(_NAMESPACE, json.dumps(parts)))


def is_id(text: str) -> bool:
    return bool(re.fullmatch("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", text))


def upload_id(bucket: str, key: str) -> str:
    """The id of the document that an object in S3 becomes."""
    return derived_id("s3", bucket, key)


def file_id(path: str) -> str:
    return derived_id("file", path)


def inline_id(user: str, name: str) -> str:
    return derived_id("inline", user, name)


def child_id(document_id: str, revision: int, document_type: str, number: int) -> str:
    return f"urn:{document_type}:{derived_id(document_id, revision, document_type, number)}"


def chunk_id(parent_id: str, index: int) -> str:
    return f"urn:chunk:{derived_id(parent_id, 'chunk', index)}"


def subgraph_id(chunk_id: str) -> str:
    return chunk_id.replace("urn:chunk:", "urn:subgraph:")


def fact_id(chunk_id: str, index: int) -> str:
    """Of one chunk's statement of a fact."""
    return f"{chunk_id.replace('urn:chunk:', 'urn:fact:')}:{index}"


def parse_extraction_id(name: str) -> tuple[str, int | None] | None:
    """For a subgraph's or a fact's id: its chunk's, and the fact's index."""
    found = re.fullmatch("urn:subgraph:([^:]+)|urn:fact:([^:]+):([0-9]{1,9})", name)
    return found and (f"urn:chunk:{found[1] or found[2]}", int(found[3]) if found[3] else None)


def document_prefix(document_id: str) -> str:
    return f"doc/{document_id}/"


def manifest_key(document_id: str) -> str:
    return f"{document_prefix(document_id)}manifest.json"


def revision_prefix(document_id: str, revision: int) -> str:
    return f"{document_prefix(document_id)}{revision}/"


def elements_key(document_id: str, revision: int) -> str:
    return f"{revision_prefix(document_id, revision)}elements.jsonl"


def kept_source_key(document_id: str, revision: int) -> str:
    return f"{revision_prefix(document_id, revision)}source"


def child_key(document_id: str, revision: int, document_type: str, number: int, suffix: str) -> str:
    return f"{revision_prefix(document_id, revision)}{document_type}-{number:04}{suffix}"


def chunk_prefix(parent_key: str) -> str:
    return f"{parent_key.removesuffix('.txt')}-chunk-"


def chunk_key(parent_key: str, index: int) -> str:
    return f"{chunk_prefix(parent_key)}{index + 1:04}.txt"


def findings_key(chunk_key: str) -> str:
    return f"{chunk_key.removesuffix('.txt')}.json"


def outcomes_key(chunk_key: str) -> str:
    """Only while the chunk waits for a busy model."""
    return f"{chunk_key.removesuffix('.txt')}-so-far.json"


def chunks_key(document_id: str, revision: int) -> str:
    """Only in a folder. In the library, the table lists the chunks."""
    return f"{revision_prefix(document_id, revision)}chunks.jsonl"


def work_prefix(document_id: str, revision: int) -> str:
    """Holds what an unfinished revision needs, and is emptied when that is finished."""
    return f"{revision_prefix(document_id, revision)}work/"


def inline_key(document_id: str) -> str:
    return f"inline/{document_id}"
