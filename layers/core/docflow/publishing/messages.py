"""The bodies of events. All come from a manifest or a record, so sending again sends the same."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from docflow.aws.batches import split_batches
from docflow.chunking.tasks import ChunkTask
from docflow.model import keys, rdf
from docflow.model.knowledge import Fact, Findings
from docflow.model.manifest import Child, Manifest, Revision
from docflow.model.record import Record
from docflow.publishing import provenance

JsonObject = dict[str, Any]

_SERIES_SIZE = 56_000
"""SQS bills each 64 KB of a message as a request."""


def to_json(message: JsonObject) -> str:
    """SQS refuses most control characters, which JSON escapes, and two more, which it does not."""
    text = json.dumps(message, ensure_ascii=False, separators=(",", ":"))
    return text.replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")


def byte_size(body: str) -> int:
    return len(body.encode())


def build_text_documents(
    manifest: Manifest, bucket: str, file_of: Callable[[str], Path], inline_size: int
) -> Iterator[str]:
    for child, message in zip(manifest.published, _text_documents(manifest, bucket), strict=True):
        may_fit = (child.char_length or 0) <= inline_size
        text = file_of(child.key).read_bytes().decode() if may_fit else ""
        yield _inline(message, "text", text, inline_size)


def build_chunker_messages(
    manifest: Manifest, bucket: str, tasks: Iterable[ChunkTask], publication: int
) -> Iterator[str]:
    """TextDocuments for the chunker, which say more and never carry the text."""
    for message, task in zip(_text_documents(manifest, bucket), tasks, strict=True):
        yield to_json(message | task.model_dump(mode="json") | {"publication": publication})


def build_chunk(of: Revision, child: Child, text: str, bucket: str, inline_size: int) -> str:
    fields = {"parent_id", "chunk_index", "page_number", "char_offset", "char_length"}
    place = child.model_dump(mode="json", include={*fields, "heading_path"})
    return _inline(_naming(child, of, bucket) | {"chunk": ""} | place, "chunk", text, inline_size)


def build_triples(manifest: Manifest) -> Iterator[str]:
    return _triples(provenance.describe_document(manifest), manifest, "provenance")


def build_chunk_triples(of: Revision, chunks: Sequence[Child]) -> Iterator[str]:
    return _triples(provenance.describe_chunks(of, chunks), of, chunks[0].id)


def build_extracted_triples(of: Revision, chunk: Child, found: Findings) -> Iterator[str]:
    facts = provenance.extracted_statements(of, chunk, found)
    return _triples(facts, of, keys.subgraph_id(chunk.id))


def build_lifecycle_detail(outcome: Manifest | Record, bucket: str) -> JsonObject:
    """A removed document has no manifest, nor has a refused message, whose revision is 0."""
    has_manifest = outcome.status != "removed" and outcome.revision > 0
    manifest = {"bucket": bucket, "key": keys.manifest_key(outcome.id)} if has_manifest else None
    fields = {"id", "revision", "user", "collection", "source", "error"}
    return outcome.model_dump(mode="json", include=fields) | {"manifest": manifest}


def _text_documents(manifest: Manifest, bucket: str) -> Iterator[JsonObject]:
    published = manifest.published
    for index, child in enumerate(published):
        yield _naming(child, manifest, bucket) | {
            "text": "",
            "index": index,
            "count": len(published),
        }


def _naming(child: Child, of: Revision, bucket: str) -> JsonObject:
    return {
        "metadata": _metadata(child.id, of),
        "document_id": child.id,
        "revision": of.revision,
        "location": {"bucket": bucket, "key": child.key},
    }


def _inline(message: JsonObject, field: str, text: str, inline_size: int) -> str:
    body = to_json(message | {field: text})
    return body if byte_size(body) <= inline_size else to_json(message)


def build_series(
    of: Revision, name: str, field: str, entries: Iterable[JsonObject], shared: JsonObject
) -> Iterator[str]:
    """As many messages as the entries need, each with some of them under `field`."""
    groups = split_batches(entries, 1000, _SERIES_SIZE, lambda entry: byte_size(to_json(entry)))
    for index, group in enumerate(groups):
        metadata = _metadata(f"urn:message:{keys.derived_id(of.id, of.revision, name, index)}", of)
        yield to_json({"metadata": metadata, "revision": of.revision, field: group} | shared)


def _triples(facts: Iterable[Fact], of: Revision, name: str) -> Iterator[str]:
    return build_series(of, name, "triples", map(rdf.to_triple, facts), {})


def _metadata(name: str, revision: Revision) -> JsonObject:
    return {
        "id": name,
        "root": revision.id,
        "user": revision.user,
        "collection": revision.collection,
    }
