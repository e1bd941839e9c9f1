"""Reprocess, republish, remove and redrive.

The client changes the record and sends the decoder on an errand. So it takes the right to write to
the table to do any of this, and no message can.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress

from docflow.client.stack import LibraryError, Stack
from docflow.model.errors import Failed
from docflow.model.record import Record
from docflow.model.uploads import Location, Upload
from docflow.publishing.queues import Queue

_DEAD_LETTER_CODES = ("retries-exhausted", "publish-failed")


def reprocess(stack: Stack, record: Record, changes: Mapping[str, str]) -> None:
    if "collection" in changes and "{collection}" in stack.key_pattern:
        raise LibraryError(
            "Here a document's key names its collection. Upload it to the other one."
        )
    with suppress(Failed):  # The decoder may be allowed what this user is not.
        if not (record.kept or _upload_of(stack, record)):
            raise LibraryError(f"The upload {record.source.key} is gone. Upload it again.")
    stack.records.update(record, lambda current: current.to_reprocess(changes))
    stack.send_errand(record.id)


def republish(stack: Stack, record: Record) -> None:
    if record.status not in ("decoded", "rejected"):
        advice = "Wait for it." if record.status == "processing" else "Reprocess it."
        raise LibraryError(
            f"{record.source.key} is {record.status}, with no events to send. {advice}"
        )
    stack.records.update(record, Record.to_publish_again)
    stack.send_errand(record.id)


def remove(stack: Stack, record: Record, delete_upload: bool) -> None:
    location, stamp = Location.of_source(record.id, record.source), record.stamp
    if delete_upload or location.is_inline:  # Inline data lies in the library.
        stack.aws.s3.delete_object(Bucket=location.bucket, Key=location.key)
    with suppress(Failed):
        stamp = upload.stamp if (upload := _upload_of(stack, record)) else None
    stack.records.update(record, lambda current: current.removed(stamp))
    stack.send_errand(record.id)


def redrive(stack: Stack) -> Iterator[str]:
    """Yields, for each dead letter, the name of the queue that it went back to."""
    ingest = stack.described["IngestQueueUrl"].rpartition("/")[2]
    for record in stack.records.with_status("failed"):
        if record.error and record.error.code in _DEAD_LETTER_CODES:
            stack.records.update(record, _again_if_failed)
            stack.send_errand(record.id)
            yield ingest
    urls = stack.described["Redrives"].split()
    for dead_letters, origin in zip(urls[::2], urls[1::2], strict=True):
        moved = _moved(Queue(stack.aws.sqs, dead_letters), Queue(stack.aws.sqs, origin))
        yield from [origin.rpartition("/")[2]] * moved


def _moved(dead_letters: Queue, origin: Queue) -> int:
    """About as many as there are now: one that fails again must not go round for ever."""
    depth, moved = dead_letters.depth(), 0
    for bodies in dead_letters.taken(seconds_to_wait=1) if depth else ():
        if moved >= depth:
            break
        origin.send(bodies)
        moved += len(bodies)
    return moved


def _again_if_failed(record: Record) -> Record:
    return record.to_reprocess({}) if record.status == "failed" else record


def _upload_of(stack: Stack, record: Record) -> Upload | None:
    return stack.uploads.look(Location.of_source(record.id, record.source))
