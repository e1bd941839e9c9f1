"""Decode a long document in page ranges. The invocation that finishes the last one joins them.

All ranges are queued at once, because Lambda stops a chain of messages after about 16 hops.
A range that runs out of time is replaced by shorter ones.
"""

import time
from collections.abc import Iterable
from pathlib import Path

from docflow.aws.batches import RetryLater
from docflow.decoding.tasks import Split
from docflow.library.revisions import WorkFiles
from docflow.model.errors import retries_exhausted
from docflow.model.manifest import Manifest
from docflow.model.outcome import PageRange
from docflow.model.record import Record
from docflow.service.decoder.job import DecodeJob
from docflow.service.decoder.outbox import flush_outbox
from docflow.service.decoder.triggers import RangeTask

_MAX_TRIES = 3


def fan_out(job: DecodeJob, record: Record, split: Split) -> Record:
    """Record the page ranges, and queue those that have not been read."""
    revision = record.revision
    if not record.ranges:
        WorkFiles(job.objects, record).put_source(job.file)
        record = job.update(record, revision, lambda r: r.replace(ranges=r.ranges or split.ranges))
    if not record.is_processing(revision):
        return record
    _queue(job, record, record.ranges_left)
    return _join_if_complete(job, record, revision)


def process_range(job: DecodeJob, task: RangeTask) -> Record | None:
    """Read one page range, mark it done, and join the ranges if it was the last."""
    if (record := job.records.get(task.range_of)) is None:
        return None
    is_to_read = record.is_processing(task.revision) and task.pages in record.ranges_left
    result = _read(job, record, task.pages) if is_to_read else None
    if isinstance(result, Manifest):
        return flush_outbox(job, job.commit(record, result))

    def change(current: Record) -> Record:
        if result:
            return current.with_range_divided(task.pages, result.ranges)
        return current.with_range_done(task.pages, job.invocation.lease, time.time())

    record = job.update(record, task.revision, change)
    if record.is_processing(task.revision) and task.pages not in record.ranges:
        # It has been divided, perhaps by a delivery that was killed before it could queue.
        first, last = task.pages
        _queue(job, record, (each for each in record.ranges_left if first <= each[0] <= last))
        return record
    return flush_outbox(job, _join_if_complete(job, record, task.revision))


def _queue(job: DecodeJob, record: Record, ranges: Iterable[PageRange]) -> None:
    job.range_queue.send(
        RangeTask(range_of=record.id, revision=record.revision, pages=pages).model_dump_json()
        for pages in ranges
    )


def _read(job: DecodeJob, record: Record, pages: PageRange) -> Manifest | Split | None:
    """Store the pages' items. Or return shorter ranges, or a manifest that ends the revision."""
    if job.invocation.is_dead_letter:
        return Manifest.from_error(record, retries_exhausted())
    files = WorkFiles(job.objects, record)
    files.get_source(job.file)
    result = job.read_range(record, pages)
    if isinstance(result, Path):
        files.put_part(pages, result)
        return None
    if isinstance(result, Split):
        return result
    return _retry_if_failed(job, result, f"reading pages {pages[0]} to {pages[1]}")


def _join_if_complete(job: DecodeJob, record: Record, revision: int) -> Record:
    is_complete = record.is_processing(revision) and not record.ranges_left
    if not is_complete or record.is_leased_to_other(job.invocation.lease, time.time()):
        return record
    if job.invocation.is_dead_letter:
        return job.commit(record, Manifest.from_error(record, retries_exhausted()))
    files = WorkFiles(job.objects, record)
    files.get_source(job.file)
    outcome = job.decode(record, files.get_parts(record.ranges, job.folder))
    assert isinstance(outcome, Manifest)
    return job.commit(record, _retry_if_failed(job, outcome, "joining the ranges"))


def _retry_if_failed(job: DecodeJob, outcome: Manifest, step: str) -> Manifest:
    """Retry a failed step a few times, because a failure discards every range's work."""
    if outcome.status == "failed" and job.invocation.deliveries < _MAX_TRIES:
        raise RetryLater(f"{step} failed")
    return outcome
