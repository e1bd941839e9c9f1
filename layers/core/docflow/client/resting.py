"""Whether the decoder, and every stage of a document's flow, are done with it."""

from datetime import datetime

from docflow.client import finding
from docflow.client.stack import Stack
from docflow.model.record import Record
from docflow.model.uploads import Location, Upload


def at_rest(stack: Stack, name: str) -> Record | None:
    record = finding.record_if_any(stack, name)
    if record is None:
        is_coming = finding.upload_at(stack, finding.location_of(stack, name))
        return None if is_coming else finding.record_of(stack, name)
    if record.is_to_reprocess or record.unannounced or record.status == "processing":
        return None
    upload = finding.upload_at(stack, Location.of_source(record.id, record.source))
    if upload and not _has_seen(record, upload):
        return None
    if stack.has_extraction and stack.knowledge.has_dead(record):
        return None
    has_stages = record.status == "decoded" and record.options.makes_chunks
    return None if has_stages and not _is_through_its_stages(stack, record) else record


def _has_seen(record: Record, upload: Upload) -> bool:
    if record.was_unreadable:
        return datetime.fromisoformat(record.started_at) >= upload.modified
    return record.stamp == upload.stamp


def _is_through_its_stages(stack: Stack, record: Record) -> bool:
    marks = [mark for mark in stack.records.marks(record) if mark.publication >= record.publication]
    if not marks:
        return not finding.manifest_of(stack, record).published
    if len(marks) < marks[0].parent_count:
        return False
    chunks = sum(child.document_type == "chunk" for child in stack.records.children(record))
    is_chunked = chunks == sum(mark.chunk_count for mark in marks)  # Some may have been shared out.
    return is_chunked and _is_indexed(stack, record, chunks)


def _is_indexed(stack: Stack, record: Record, chunks: int) -> bool:
    if not (stack.has_extraction and (flow := stack.flows.of(record)).is_indexed):
        return True
    marks = stack.knowledge.marks(record)
    return (
        any(mark.is_of_the_document for mark in marks)
        and sum(mark.chunks for mark in marks) == chunks
        and sum(mark.extracted for mark in marks) == (chunks if flow.patterns else 0)
    )
