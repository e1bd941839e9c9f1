"""A long document: its page ranges go out over a queue, and the last to finish joins them.

All ranges are sent at once, since Lambda stops a chain of messages after about 16 hops.
"""

import time

from docflow.aws.batches import RetryLater
from docflow.decoding.tasks import Split
from docflow.library.revisions import WorkFiles
from docflow.model.errors import retries_exhausted
from docflow.model.manifest import Manifest, PageRange
from docflow.model.record import Record
from docflow.service.decoder.job import DecodeJob
from docflow.service.decoder.outbox import flush_outbox
from docflow.service.decoder.triggers import RangeToRead

_TRIES_FOR_A_STEP = 3


def fan_out(work: DecodeJob, record: Record, split: Split) -> Record:
    revision = record.revision
    if not record.ranges:
        WorkFiles(work.objects, record).put_source(work.file)
        record = work.update(record, revision, lambda r: r.replace(ranges=r.ranges or split.ranges))
    if not record.is_processing(revision):
        return record
    work.range_queue.send(
        RangeToRead(range_of=record.id, revision=revision, pages=pages).model_dump_json()
        for pages in record.ranges_left
    )
    return _join_if_due(work, record, revision)


def process_range(work: DecodeJob, asked: RangeToRead) -> Record | None:
    if (record := work.records.get(asked.range_of)) is None:
        return None
    is_to_read = record.is_processing(asked.revision) and asked.pages in record.ranges_left
    if is_to_read and (failure := _read(work, record, asked.pages)):
        return flush_outbox(work, work.commit(record, failure))
    hold = work.invocation.hold
    record = work.update(
        record, asked.revision, lambda r: r.with_range_done(asked.pages, hold, time.time())
    )
    return flush_outbox(work, _join_if_due(work, record, asked.revision))


def _read(work: DecodeJob, record: Record, pages: PageRange) -> Manifest | None:
    """Store what the pages hold, or return the manifest of why the document must end here."""
    if work.invocation.is_dead_letter:
        return Manifest.undecoded(record, retries_exhausted())
    files = WorkFiles(work.objects, record)
    files.get_source(work.file)
    result = work.read_range(record, pages)
    if not isinstance(result, Manifest):
        files.put_part(pages, result)
        return None
    return _final(work, result, f"reading pages {pages[0]} to {pages[1]}")


def _join_if_due(work: DecodeJob, record: Record, revision: int) -> Record:
    is_complete = record.is_processing(revision) and not record.ranges_left
    if not is_complete or record.is_leased_to_other(work.invocation.hold, time.time()):
        return record
    if work.invocation.is_dead_letter:
        return work.commit(record, Manifest.undecoded(record, retries_exhausted()))
    files = WorkFiles(work.objects, record)
    files.get_source(work.file)
    outcome = work.decode(record, files.get_parts(record.ranges, work.folder))
    assert isinstance(outcome, Manifest)
    return work.commit(record, _final(work, outcome, "joining the ranges"))


def _final(work: DecodeJob, outcome: Manifest, step: str) -> Manifest:
    """A failure would throw away every range's work, so the step first gets new invocations."""
    if outcome.status == "failed" and work.invocation.deliveries < _TRIES_FOR_A_STEP:
        raise RetryLater(f"{step} failed")
    return outcome
