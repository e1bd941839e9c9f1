"""Whether the decoder, and every stage of a document's flow, are done with it."""

from datetime import datetime

from docflow.aws.batches import RetryLater
from docflow.client import lookup
from docflow.client.stack import Stack
from docflow.model.manifest import Revision
from docflow.model.record import Record
from docflow.model.uploads import Location, Upload


def finished_record(stack: Stack, name: str) -> Record | None:
    try:
        record = lookup.record_of(stack, name)
        return record if _is_at_rest(stack, record) else None
    except (lookup.StillQueued, RetryLater):  # Unfinished: a new revision came during the look.
        return None


def _is_at_rest(stack: Stack, record: Record) -> bool:
    if record.has_work_pending:
        return False
    upload = lookup.upload_at(stack, Location.of_source(record.id, record.source))
    if upload and not _has_seen(record, upload):
        return False
    if stack.has_extraction and stack.knowledge.has_superseded(record):
        return False
    if record.readable_revision is None or record.unpublished:
        return True
    readable = record if record.status == "decoded" else lookup.manifest_of(stack, record)
    return not readable.options.makes_chunks or _is_through_its_stages(stack, record, readable)


def _has_seen(record: Record, upload: Upload) -> bool:
    if record.was_unreadable:
        return datetime.fromisoformat(record.started_at) >= upload.modified
    return record.stamp == upload.stamp


def _is_through_its_stages(stack: Stack, record: Record, readable: Revision) -> bool:
    marks = [mark for mark in stack.records.marks(record) if mark.publication >= record.publication]
    if not marks:
        return not lookup.manifest_of(stack, record).published
    if len(marks) < marks[0].parent_count:
        return False
    chunks = sum(child.document_type == "chunk" for child in stack.records.children(record))
    is_chunked = chunks == sum(mark.chunk_count for mark in marks)  # Some may have been shared out.
    return is_chunked and _is_indexed(stack, record, readable, chunks)


def _is_indexed(stack: Stack, record: Record, readable: Revision, chunks: int) -> bool:
    if not (stack.has_extraction and (flow := stack.flows.of(readable)).is_indexed):
        return True
    marks = stack.knowledge.list_progress(record)
    return (
        any(mark.is_document_level for mark in marks)
        and sum(mark.chunks for mark in marks) == chunks
        and sum(mark.extracted for mark in marks) == (chunks if flow.patterns else 0)
    )
