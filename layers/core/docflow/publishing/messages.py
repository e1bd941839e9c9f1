"""The bodies of events. All come from a manifest or a record, so sending again sends the same."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from docflow.aws.batches import batches
from docflow.model import layout
from docflow.model.manifest import Child, Manifest, Revision
from docflow.model.record import Record
from docflow.publishing import provenance

Message = dict[str, Any]

_TRIPLES_SIZE = 56_000
"""SQS bills each 64 KB of a message as a request."""


def encoded(message: Message) -> str:
    """SQS refuses most control characters, which JSON escapes, and two more, which it does not."""
    text = json.dumps(message, ensure_ascii=False, separators=(",", ":"))
    return text.replace("\ufffe", "\\ufffe").replace("\uffff", "\\uffff")


def size_of(body: str) -> int:
    return len(body.encode())


def text_documents(
    manifest: Manifest, bucket: str, read: Callable[[Child], bytes], inline_size: int
) -> Iterator[str]:
    published = manifest.published
    for index, child in enumerate(published):
        message = {
            "metadata": _metadata(child.id, manifest),
            "document_id": child.id,
            "text": "",
            "revision": manifest.revision,
            "index": index,
            "count": len(published),
            "location": {"bucket": bucket, "key": child.key},
        }
        may_fit = (child.char_length or 0) <= inline_size
        body = encoded(message | {"text": read(child).decode()}) if may_fit else None
        yield body if body and size_of(body) <= inline_size else encoded(message)


def triples(manifest: Manifest) -> Iterator[str]:
    statements = provenance.statements(manifest)
    groups = batches(statements, 1000, _TRIPLES_SIZE, lambda triple: size_of(encoded(triple)))
    for index, group in enumerate(groups):
        name = layout.child_id(manifest.id, manifest.revision, "provenance", index)
        metadata = _metadata(name, manifest)
        yield encoded({"metadata": metadata, "revision": manifest.revision, "triples": group})


def lifecycle_detail(outcome: Manifest | Record, bucket: str) -> Message:
    """A removed document has no manifest, nor has a refused message, whose revision is 0."""
    has_manifest = outcome.status != "removed" and outcome.revision > 0
    manifest = {"bucket": bucket, "key": layout.manifest_key(outcome.id)} if has_manifest else None
    fields = {"id", "revision", "user", "collection", "source", "error"}
    return outcome.model_dump(mode="json", include=fields) | {"manifest": manifest}


def _metadata(name: str, revision: Revision) -> Message:
    return {
        "id": name,
        "root": revision.id,
        "user": revision.user,
        "collection": revision.collection,
    }
