"""`Document` messages: bytes sent inline, or the id of a source in the library. And errands."""

import base64
from collections.abc import Mapping
from functools import partial

from docflow.library.uploads import metadata_value
from docflow.model import keys
from docflow.model.errors import Rejected
from docflow.model.manifest import Manifest, Origin, Revision
from docflow.model.ownership import Owner, OwnerNames, owner_of_new
from docflow.model.record import Record
from docflow.model.uploads import Location, ReconcileRequest
from docflow.service.decoder.job import DecodeJob
from docflow.service.decoder.outbox import flush_outbox
from docflow.service.decoder.pipeline import process_upload
from docflow.service.decoder.requests import INLINE_NAME, bare_request
from docflow.service.decoder.triggers import ById, Inline
from docflow.service.runtime import observability

_LONGEST_NAMES = 1024
"""S3 holds 2 KB of metadata, and encoding the names takes a third more."""


def process_inline(work: DecodeJob, message: Inline) -> Record | Manifest:
    """Store the bytes in the library, and go on as if they had been uploaded there."""
    try:
        data, names = _accepted(work, message)
    except Rejected as refusal:
        return _refuse(work, message.document_id, refusal)
    key = keys.inline_key(message.document_id)
    location = Location(message.document_id, work.objects.bucket, key)
    metadata = {name: metadata_value(value) for name, value in names.items()}
    try:
        work.objects.put_if_newer(
            key,
            data,
            "application/octet-stream",
            work.invocation.sent_at,
            metadata,
            check=partial(_check_owner, work, location, names),
        )
    except Rejected as conflict:
        owner = owner_of_new(location, names, "")
        return _reject(work, location, conflict) or _refuse(
            work, location.document_id, conflict, owner
        )
    return process_upload(work, location)


def process_by_id(work: DecodeJob, message: ById) -> Record | Manifest:
    """Decode the source if it is not up to date. If it is, send its events again."""
    before = work.records.get(message.document_id)
    if before is None or before.source.bucket is None or before.status == "removed":
        advice = "The library has no source with this id. Use the id in a manifest or an event."
        return _refuse(work, message.document_id, Rejected("not-found", advice))
    if before.status == "stored":
        work.records.update(before, lambda r: r.to_reprocess({}) if r.is_at(before) else r)
    record = process_upload(work, Location.of_source(before.id, before.source))
    if record.is_at(before) and not before.unannounced:
        return flush_outbox(work, work.records.update(record, Record.to_publish_again))
    return record


def reconcile(work: DecodeJob, errand: ReconcileRequest) -> Record | None:
    record = work.records.get(errand.document_id)
    if record and (record.is_to_reprocess or record.status == "processing"):
        return process_upload(work, Location.of_source(record.id, record.source))
    return record and flush_outbox(work, record)


def _accepted(work: DecodeJob, message: Inline) -> tuple[bytes, dict[str, str]]:
    if work.settings.stack.key_pattern:
        advice = "Inline data is refused when a key-pattern is set. Upload the file to the bucket."
        raise Rejected("bad-option", advice)
    names = {INLINE_NAME: message.name, "user": message.user}
    if message.metadata.collection:
        names["collection"] = message.metadata.collection
    if len("".join(names.values()).encode()) > _LONGEST_NAMES:
        advice = f"Keep id, user and collection within {_LONGEST_NAMES} bytes in all."
        raise Rejected("bad-option", advice)
    try:
        return base64.b64decode("".join(message.data.split()), validate=True), names
    except ValueError:
        raise Rejected("corrupt", "The message's data is not base64. Encode it so.") from None


def _check_owner(work: DecodeJob, location: Location, names: Mapping[str, str]) -> None:
    """Raise `owner-conflict` before a message overwrites the only copy of another's bytes."""
    stored = work.uploads.look(location)
    if stored is None or "user" not in stored.metadata:  # There is none, or it was removed.
        return
    record = work.records.get(location.document_id)
    record = (record or Record.initial(location.request(work.settings.options))).with_upload_token(
        stored.stamp
    )
    if record.first_owner is None:  # The message that stored them has not got to the record yet.
        record = record.uploaded_by(OwnerNames.from_upload(location, stored.metadata, ""))
    record.uploaded_by(OwnerNames.from_upload(location, names, ""))


def _reject(work: DecodeJob, location: Location, conflict: Rejected) -> Record | None:
    """Record a message as a rejected attempt, unless that would bury a later or unfinished one."""
    sent_at, stored = work.invocation.sent_at, work.uploads.look(location)
    record = work.records.get(location.document_id)
    attempt = keys.derived_id(conflict.code, sent_at)
    if record and record.request_fingerprint == attempt:
        return flush_outbox(work, record)
    is_latest = (work.objects.rank(location.key) or 0) <= sent_at
    if (
        record
        and stored
        and is_latest
        and record.stamp == stored.stamp
        and not record.has_work_pending
    ):
        request = bare_request(location, record, work.settings, record.file_name)
        claimed = record.claimed(request, attempt, "", None)
        rejected = claimed.committed(Manifest.undecoded(claimed, conflict))
        if written := work.records.replace(record, rejected):
            return flush_outbox(work, written)
    return None


def _refuse(
    work: DecodeJob, document_id: str, refusal: Rejected, sender: Owner | None = None
) -> Manifest:
    """Say so in an event, with revision 0. No record is touched: the sender may not own it."""
    nothing = Revision(
        id=document_id,
        revision=0,
        file_name="",
        title="",
        options=work.settings.options,
        source=Origin(bucket=None, key="", size=0),
        **(sender.model_dump() if sender else {}),
    )
    outcome = Manifest.undecoded(nothing, refusal)
    work.publisher.put_lifecycle_event(outcome, publication=0)
    observability.outcome(outcome)
    return outcome
