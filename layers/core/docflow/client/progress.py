"""Find how far the decoder and the later stages have come with a document."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from docflow.aws.batches import RetryLater
from docflow.client import lookup
from docflow.client.stack import Stack
from docflow.library.sidecars import read_sidecar_of
from docflow.model.manifest import FrozenModel, Revision
from docflow.model.outcome import Problem
from docflow.model.record import Record
from docflow.model.uploads import Location, Upload


class Extraction(FrozenModel):
    """The totals of what the extractor and the indexer have made of a document."""

    facts: int
    rows: int
    discarded: int
    tokens: int
    """The language model's tokens, which count against the flow's token cap."""
    embedding_tokens: int
    problems: Mapping[str, Sequence[Problem]]
    """What failed, by chunk id."""


def summarize_extraction(stack: Stack, record: Record) -> Extraction | None:
    """Add up the progress records of a document's last good revision, if it has any."""
    if not (stack.has_extraction and (progress := stack.knowledge.list_progress(record))):
        return None
    problems: dict[str, list[Problem]] = {}
    for chunk_id, own in (pair for part in progress for pair in part.problems.items()):
        problems.setdefault(chunk_id, []).extend(own)
    return Extraction(
        facts=sum(part.facts for part in progress),
        rows=sum(part.rows for part in progress),
        discarded=sum(part.discarded for part in progress),
        tokens=stack.knowledge.get_token_count(record.id, record.readable_revision or 0),
        embedding_tokens=sum(part.embedding_tokens for part in progress),
        problems=problems,
    )


def finished_record(stack: Stack, name: str) -> Record | None:
    """Return a document's record if no work on it is pending, and otherwise None."""
    try:
        record = lookup.get_record(stack, name)
        return record if _is_finished(stack, record) else None
    except (lookup.StillQueued, lookup.Replaced, RetryLater):
        return None


def _is_finished(stack: Stack, record: Record) -> bool:
    if record.has_work_pending:
        return False
    location = Location.from_source(record.id, record.source)
    upload = lookup.get_upload(stack, location)
    if upload and lookup.holds_sidecar(stack, upload):
        if record.status != "removed":
            return False
    elif (upload and not _has_seen(record, upload)) or _has_new_sidecar(stack, record, location):
        return False
    if stack.has_extraction and stack.knowledge.has_superseded(record):
        return False
    if record.readable_revision is None or record.unpublished:
        return True
    readable = record if record.status == "decoded" else lookup.get_manifest(stack, record)
    return not readable.options.makes_chunks or _are_stages_finished(stack, record, readable)


def _has_seen(record: Record, upload: Upload) -> bool:
    """Whether the record's outcome is that of the upload that the key holds now."""
    if record.was_unreadable:
        return datetime.fromisoformat(record.started_at) >= upload.modified
    return record.stamp == upload.stamp


def _has_new_sidecar(stack: Stack, record: Record, location: Location) -> bool:
    """Whether the sidecar has come, changed or gone since the decoder read it."""
    if record.sidecar_token is None:
        return False
    return read_sidecar_of(stack.uploads, location).token not in (None, record.sidecar_token)


def _are_stages_finished(stack: Stack, record: Record, readable: Revision) -> bool:
    progress = [
        each
        for each in stack.records.list_progress(record)
        if each.publication >= record.publication
    ]
    if not progress:
        return not lookup.get_manifest(stack, record).published
    if len(progress) < progress[0].parent_count:
        return False
    chunks = sum(child.document_type == "chunk" for child in stack.records.children(record))
    # Other invocations may still be storing the chunks of a long section.
    is_chunked = chunks == sum(each.chunk_count for each in progress)
    return is_chunked and _is_indexed(stack, record, readable, chunks)


def _is_indexed(stack: Stack, record: Record, readable: Revision, chunks: int) -> bool:
    if not (stack.has_extraction and (flow := stack.flows.get(readable)).is_indexed):
        return True
    progress = stack.knowledge.list_progress(record)
    return (
        any(each.is_document_level for each in progress)
        and sum(each.chunks for each in progress) == chunks
        and sum(each.extracted for each in progress) == (chunks if flow.patterns else 0)
    )
