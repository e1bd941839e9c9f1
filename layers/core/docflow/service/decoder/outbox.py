"""Do what a record says is still owed: the manifest, the events, and the sweeping.

Any worker may do it, any number of times, so it does not matter where one was killed.
"""

from functools import partial

from docflow.model.manifest import Manifest
from docflow.model.record import Record
from docflow.service.decoder.job import DecodeJob
from docflow.service.runtime import observability


def flush_outbox(work: DecodeJob, record: Record) -> Record:
    while record.unannounced:
        try:
            _send_what_is_owed(work, record)
        except Exception:
            if not (work.invocation.is_dead_letter and record.must_publish):
                raise
            record = work.records.update(record, partial(_given_up, seen=record))
            continue
        seen, record = record, work.records.update(record, partial(Record.settled, seen=record))
        if record.is_at(seen):
            return record
    if not record.unpublished:
        work.contents.delete_superseded(record)
    return record


def _given_up(record: Record, seen: Record) -> Record:
    is_stuck = record.is_at(seen) and record.must_publish
    return record.with_publishing_failed() if is_stuck else record


def _send_what_is_owed(work: DecodeJob, record: Record) -> None:
    outcomes: list[Manifest | Record] = [_publish(work, record)] if record.must_publish else []
    if record.status in ("rejected", "failed", "removed"):
        outcomes.append(record)
    if record.error and record.readable_revision is None:
        work.contents.make_current(Manifest.from_model(record))
    if record.must_publish or not record.unpublished:
        work.contents.delete_superseded(record)
    for outcome in outcomes:
        work.publisher.put_lifecycle_event(outcome, record.publication)
        observability.outcome(outcome)


def _publish(work: DecodeJob, record: Record) -> Manifest:
    manifest = work.contents.manifest(record.id, record.readable_revision or 0)
    work.contents.make_current(manifest)
    work.publisher.publish(manifest, work.file_of, record.publication)
    return manifest
