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
        record = lookup.get_record(stack, name)
        return record if _is_finished(stack, record) else None
    except (lookup.StillQueued, RetryLater):  # Unfinished: a new revision came during the look.
        return None


def _is_finished(stack: Stack, record: Record) -> bool:
    if record.has_work_pending:
        return False
    upload = lookup.get_upload(stack, Location.from_source(record.id, record.source))
    if upload and not _has_seen(record, upload):
        return False
    if stack.has_extraction and stack.knowledge.has_superseded(record):
        return False
    if record.readable_revision is None or record.unpublished:
        return True
    readable = record if record.status == "decoded" else lookup.get_manifest(stack, record)
    return not readable.options.makes_chunks or _are_stages_finished(stack, record, readable)


def _has_seen(record: Record, upload: Upload) -> bool:
    if record.was_unreadable:
        return datetime.fromisoformat(record.started_at) >= upload.modified
    return record.stamp == upload.stamp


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
    is_chunked = chunks == sum(
        each.chunk_count for each in progress
    )  # Some may have been shared out.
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
