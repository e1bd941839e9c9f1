"""Reprocess, republish, remove and redrive.

The client changes the record and sends the decoder on an errand. So it takes the right to write to
the table to do any of this, and no message can.
"""

from collections.abc import Callable, Iterator, Mapping

from docflow.client.lookup import StillQueued, record_of
from docflow.client.stack import LibraryError, Stack
from docflow.model.errors import Failed, Rejected
from docflow.model.manifest import Request
from docflow.model.options import Options
from docflow.model.ownership import OwnerNames, owner_of_new
from docflow.model.record import Record, has_events
from docflow.model.text import sanitize_text
from docflow.model.uploads import Location, ReconcileRequest, Upload
from docflow.publishing.queues import Queue

_SPARE_ERRAND_SECONDS = 120
_DEAD_LETTER_CODES = ("retries-exhausted", "publish-failed")


def reprocess(
    stack: Stack, record: Record, changes: Mapping[str, str], collection: str | None, restore: bool
) -> None:
    if collection and "{collection}" in stack.key_pattern:
        raise LibraryError(
            "Here a document's key names its collection. Upload it to the other one."
        )

    def ordered(current: Record) -> Record:
        if current.status == "removed" and not restore:
            raise LibraryError(f"{record.source.key} has been removed.")
        stamp, upload = _look(stack, current)
        if stamp is None and not current.kept and not current.was_unreadable:
            raise LibraryError(f"The upload {record.source.key} is gone. Upload it again.")
        seen = current.with_upload_token(stamp) if stamp else current
        asked = seen.to_reprocess(changes, collection and sanitize_text(collection))
        if collection and _is_a_strangers(stack, asked, upload):
            raise LibraryError(
                f"{record.source.key} was not moved: its key holds another owner's upload. "
                "Upload the document again, and then move it."
            )
        return asked

    _change(stack, record, ordered)


def republish(stack: Stack, record: Record) -> None:
    if not has_events(record.status, record.readable_revision):
        advice = "Wait for it." if record.status == "processing" else "Reprocess it."
        raise LibraryError(
            f"{record.source.key} is {record.status}, with no events to send. {advice}"
        )
    _change(stack, record, Record.to_publish_again)


def remove(stack: Stack, name: str, delete_upload: bool) -> None:
    try:
        record = record_of(stack, name)
    except StillQueued as queued:
        record = Record.initial(_request_of(stack, queued.upload))
    first_request = Request.from_model(record)

    def removed(current: Record) -> Record:
        if not current.revision:  # A tombstone with no revision would pass for no document.
            current = current.claimed(first_request, "", "", None)
        stamp, upload = _look(stack, current)
        seen = current.with_upload_token(stamp) if stamp else current
        if _is_a_strangers(stack, seen, upload):
            seen = seen.without_owner()
        return seen.removed(stamp)

    location = Location.of_source(record.id, record.source)
    if location.is_inline:  # Its rank stays, to hold off a duplicate of its message.
        stack.objects.empty(location.key)
    elif delete_upload:
        stack.aws.s3.delete_object(Bucket=location.bucket, Key=location.key)
    _change(stack, record, removed)


def _request_of(stack: Stack, upload: Upload) -> Request:
    owner = owner_of_new(upload.location, upload.metadata, stack.key_pattern)
    return upload.location.request(Options()).replace(**owner.model_dump())


def redrive(stack: Stack) -> Iterator[str]:
    """Yields, for each dead letter, the name of the queue that it went back to."""
    ingest = stack.described["IngestQueueUrl"].rpartition("/")[2]
    for record in stack.records.with_status("failed"):
        if record.error and record.error.code in _DEAD_LETTER_CODES:
            _change(stack, record, _again_if_failed)
            yield ingest
    urls = stack.described["Redrives"].split()
    for dead_letters, origin in zip(urls[::2], urls[1::2], strict=True):
        moved = _moved(Queue(stack.aws.sqs, dead_letters), Queue(stack.aws.sqs, origin))
        yield from [origin.rpartition("/")[2]] * moved


def _moved(dead_letters: Queue, origin: Queue) -> int:
    """About as many as there are now: one that fails again must not go round for ever."""
    depth, moved = dead_letters.depth(), 0
    for bodies in dead_letters.receive_batches(seconds_to_wait=1) if depth else ():
        if moved >= depth:
            break
        origin.send(bodies)
        moved += len(bodies)
    return moved


def _again_if_failed(record: Record) -> Record:
    return record.to_reprocess({}) if record.status == "failed" else record


def _change(stack: Stack, record: Record, change: Callable[[Record], Record]) -> None:
    errand = ReconcileRequest(attend_to=record.id).model_dump_json()
    stack.ingest_queue.send([errand], _SPARE_ERRAND_SECONDS)  # In case this stops after the write.
    stack.records.update(record, change)
    stack.ingest_queue.send([errand])


def _look(stack: Stack, record: Record) -> tuple[str | None, Upload | None]:
    """Return the token of the key's upload, and that upload if this user may look at it."""
    try:
        upload = stack.uploads.look(Location.of_source(record.id, record.source))
    except Failed:  # The decoder may be allowed what this user is not.
        return record.stamp, None
    return (upload.stamp if upload else None), upload


def _is_a_strangers(stack: Stack, record: Record, upload: Upload | None) -> bool:
    """Whether the upload names another owner than the document has."""
    try:
        if upload:
            record.uploaded_by(
                OwnerNames.from_upload(upload.location, upload.metadata, stack.key_pattern)
            )
    except Rejected:
        return True
    return False
