"""Reprocess, republish, remove and redrive.

The client changes the record and sends the decoder on an errand. So it takes the right to write to
the table to do any of this, and no message can.
"""

from collections.abc import Callable, Iterator, Mapping

from docflow.client.lookup import StillQueued, get_record
from docflow.client.stack import LibraryError, Stack
from docflow.model.errors import Failed, Rejected
from docflow.model.manifest import Request
from docflow.model.options import Options
from docflow.model.ownership import OwnerNames, owner_for_new_document
from docflow.model.record import Record, has_events
from docflow.model.text import sanitize_text
from docflow.model.uploads import Location, ReconcileRequest, Upload
from docflow.publishing.queues import Queue

_BACKUP_DELAY_SECONDS = 120
_DEAD_LETTER_CODES = ("retries-exhausted", "publish-failed")


def reprocess(
    stack: Stack, record: Record, changes: Mapping[str, str], collection: str | None, restore: bool
) -> None:
    if collection and "{collection}" in stack.key_pattern:
        raise LibraryError(
            "Here a document's key names its collection. Upload it to the other one."
        )

    def request_reprocess_of(current: Record) -> Record:
        if current.status == "removed" and not restore:
            raise LibraryError(f"{record.source.key} has been removed.")
        stamp, upload = _head_upload(stack, current)
        if stamp is None and not current.kept and not current.was_unreadable:
            raise LibraryError(f"The upload {record.source.key} is gone. Upload it again.")
        seen = current.with_upload_token(stamp) if stamp else current
        asked = seen.request_reprocess(changes, collection and sanitize_text(collection))
        if collection and _names_other_owner(stack, asked, upload):
            raise LibraryError(
                f"{record.source.key} was not moved: its key holds another owner's upload. "
                "Upload the document again, and then move it."
            )
        return asked

    _update_record(stack, record, request_reprocess_of)


def republish(stack: Stack, record: Record) -> None:
    if not has_events(record.status, record.readable_revision):
        advice = "Wait for it." if record.status == "processing" else "Reprocess it."
        raise LibraryError(
            f"{record.source.key} is {record.status}, with no events to send. {advice}"
        )
    _update_record(stack, record, Record.request_republish)


def remove(stack: Stack, name: str, delete_upload: bool) -> None:
    try:
        record = get_record(stack, name)
    except StillQueued as queued:
        record = Record.initial(_first_request(stack, queued.upload))
    first_request = Request.from_model(record)

    def remove_from(current: Record) -> Record:
        if not current.revision:  # A tombstone with no revision would pass for no document.
            current = current.claim_revision(first_request, "", "", None)
        stamp, upload = _head_upload(stack, current)
        seen = current.with_upload_token(stamp) if stamp else current
        if _names_other_owner(stack, seen, upload):
            seen = seen.without_owner()
        return seen.remove(stamp)

    location = Location.from_source(record.id, record.source)
    if location.is_inline:  # Its rank stays, to hold off a duplicate of its message.
        stack.objects.empty(location.key)
    elif delete_upload:
        stack.aws.s3.delete_object(Bucket=location.bucket, Key=location.key)
    _update_record(stack, record, remove_from)


def _first_request(stack: Stack, upload: Upload) -> Request:
    owner = owner_for_new_document(upload.location, upload.metadata, stack.key_pattern)
    return upload.location.request(Options()).replace(**owner.model_dump())


def redrive(stack: Stack) -> Iterator[str]:
    """Yields, for each dead letter, the name of the queue that it went back to."""
    ingest = stack.description["IngestQueueUrl"].rpartition("/")[2]
    for record in stack.records.with_status("failed"):
        if record.error and record.error.code in _DEAD_LETTER_CODES:
            _update_record(stack, record, _reprocess_if_failed)
            yield ingest
    urls = stack.description["Redrives"].split()
    for dead_letters, origin in zip(urls[::2], urls[1::2], strict=True):
        moved = _move_messages(Queue(stack.aws.sqs, dead_letters), Queue(stack.aws.sqs, origin))
        yield from [origin.rpartition("/")[2]] * moved


def _move_messages(dead_letters: Queue, origin: Queue) -> int:
    """About as many as there are now: one that fails again must not go round for ever."""
    depth, moved = dead_letters.depth(), 0
    for bodies in dead_letters.receive_batches(seconds_to_wait=1) if depth else ():
        if moved >= depth:
            break
        origin.send(bodies)
        moved += len(bodies)
    return moved


def _reprocess_if_failed(record: Record) -> Record:
    return record.request_reprocess({}) if record.status == "failed" else record


def _update_record(stack: Stack, record: Record, change: Callable[[Record], Record]) -> None:
    request = ReconcileRequest(attend_to=record.id).model_dump_json()
    stack.ingest_queue.send([request], _BACKUP_DELAY_SECONDS)  # In case this stops after the write.
    stack.records.update(record, change)
    stack.ingest_queue.send([request])


def _head_upload(stack: Stack, record: Record) -> tuple[str | None, Upload | None]:
    """Return the token of the key's upload, and that upload if this user may look at it."""
    try:
        upload = stack.uploads.head(Location.from_source(record.id, record.source))
    except Failed:  # The decoder may be allowed what this user is not.
        return record.stamp, None
    return (upload.stamp if upload else None), upload


def _names_other_owner(stack: Stack, record: Record, upload: Upload | None) -> bool:
    """Whether the upload names another owner than the document has."""
    try:
        if upload:
            record.accept_upload(
                OwnerNames.from_upload(upload.location, upload.metadata, stack.key_pattern)
            )
    except Rejected:
        return True
    return False
