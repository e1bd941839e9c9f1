"""Bring a document's record into line with what its key holds now.

An event is only a hint. The record is read, then the key is looked at, then the record is written
on condition that nobody else has. Each write therefore rests on a later look than the one before,
so neither a late event nor a slow worker can win. That holds only if every look ends in a write,
even one that changes nothing.
"""

import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from docflow.model.errors import DecodeError, Failed, Rejected, retries_exhausted
from docflow.model.keys import derived_id
from docflow.model.manifest import Manifest, Request
from docflow.model.ownership import OwnerNames
from docflow.model.record import KEPT_COPY, Record
from docflow.model.uploads import Location, Upload
from docflow.model.version import __version__
from docflow.service.decoder.job import DecodeJob
from docflow.service.decoder.outbox import flush_outbox
from docflow.service.decoder.requests import (
    bare_request,
    request_of,
    request_of_copy,
    unread_request,
)


def claim(work: DecodeJob, location: Location, deleted_at: datetime | None) -> tuple[Record, bool]:
    """The record, and whether this worker is to decode it. If so, `work.file` holds the bytes."""
    download = _Download(work)
    while True:
        seen = work.records.get(location.document_id)
        if seen and seen.unannounced:  # A new revision must not bury this one's events.
            flush_outbox(work, seen)
            continue
        look = _ClaimAttempt(work, download, time.time(), deleted_at)
        with suppress(_Replaced):
            if record := work.records.replace(seen, look.at(location, seen)):
                return record, look.is_to_decode(record)


class _Replaced(Exception):
    """The key changed during this attempt, or the record has caught up with only a delete."""


@dataclass
class _Download:
    work: DecodeJob
    etag: str | None = None
    sha256: str | None = None

    def of(self, upload: Upload) -> str:
        if self.etag != upload.etag or self.sha256 is None:
            self.etag, self.sha256 = upload.etag, self.work.uploads.fetch(upload, self.work.file)
        if self.sha256 is None:
            raise _Replaced
        return self.sha256


@dataclass(frozen=True)
class _ClaimAttempt:
    work: DecodeJob
    download: _Download
    now: float
    deleted_at: datetime | None

    def at(self, location: Location, seen: Record | None) -> Record:
        bare = bare_request(location, seen, self.work.settings)
        record = seen or Record.initial(bare)
        try:
            if upload := self._upload_at(location):
                return self._with_upload(record, upload)
            return self._with_copy(record) if record.needs_kept_copy else record.without_upload()
        except Failed as unreadable:
            return self._answering(record, bare, unreadable, etag=None)

    def is_to_decode(self, record: Record) -> bool:
        is_busy = record.is_leased_to_other(self.work.invocation.hold, self.now)
        return record.status == "processing" and not is_busy

    def _upload_at(self, location: Location) -> Upload | None:
        try:
            return self.work.uploads.look(location)
        except Exception as error:
            if isinstance(error, Failed) or not self.work.invocation.is_dead_letter:
                raise
            raise retries_exhausted() from error

    def _with_upload(self, record: Record, upload: Upload) -> Record:
        if record.was_removed_at(upload.stamp):
            return record.removed(upload.stamp)
        if record.was_deleted_before(upload, self.deleted_at):
            self.work.records.replace(record, record.removed(stamp=None))
            raise _Replaced
        if record.has_rejected_stranger(upload.stamp):
            return record
        record, settings = record.with_upload_token(upload.stamp), self.work.settings
        try:
            record = record.uploaded_by(
                OwnerNames.from_upload(upload.location, upload.metadata, settings.stack.key_pattern)
            )
        except Rejected as not_theirs:
            request = unread_request(upload, record, settings)
            return self._answering(record, request, not_theirs, upload.etag)
        request, refusal, is_deferred = request_of(upload, record, settings, self.work.flows)
        if is_deferred:
            return record.stored(request)
        sha256 = record.source.sha256 if record.etag == upload.etag else None
        if not (sha256 or refusal or self.work.invocation.is_dead_letter):
            sha256 = self.download.of(upload)
        request = request.replace(source=request.source.replace(sha256=sha256))
        record = self._answering(record, request, refusal, upload.etag)
        if self.is_to_decode(record) and not record.ranges:
            self.download.of(upload)
        return record

    def _with_copy(self, record: Record) -> Record:
        kept = self.work.contents.manifest(record.id, record.readable_revision or 0)
        request, refusal, _ = request_of_copy(kept, record, self.work.settings, self.work.flows)
        record = self._answering(record.replace(stamp=KEPT_COPY), request, refusal, etag=None)
        if self.is_to_decode(record) and not record.ranges:
            self.work.objects.download(kept.source_key or "", self.work.file)
            self.download.etag = None  # The file no longer holds an upload.
        return record

    def _answering(
        self, record: Record, request: Request, refusal: DecodeError | None, etag: str | None
    ) -> Record:
        invocation = self.work.invocation
        rules = derived_id(__version__, self.work.settings.limits.model_dump_json())
        unread = "" if request.source.sha256 else etag or ""
        fingerprint = derived_id(request.fingerprint(), unread, refusal.message if refusal else "")
        if not record.covers(fingerprint, rules, invocation.hold):
            record = record.claimed(request, fingerprint, rules, invocation.hold)
        record = record.replace(etag=etag)
        if not self.is_to_decode(record):
            return record
        record = record.replace(hold=invocation.hold)
        if invocation.is_dead_letter:
            refusal = refusal or retries_exhausted()
        return record.committed(Manifest.undecoded(record, refusal)) if refusal else record
