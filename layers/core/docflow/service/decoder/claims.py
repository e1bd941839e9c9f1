"""Claim a revision: update a document's record to match the object that its key holds now.

An S3 event is only a hint. A claim reads the record, sends a HEAD request for the key, and writes
the record on condition that nobody else has written it. Each write is therefore based on a later
HEAD than the write before it, so neither a late event nor a slow worker can win. This holds only if
every attempt ends in a write, even one that changes nothing.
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
    parse_request,
    parse_request_for_copy,
    request_from_key,
    unlabelled_request,
)


def claim(job: DecodeJob, location: Location, deleted_at: datetime | None) -> tuple[Record, bool]:
    """Return the record, and whether this worker must decode it. If so, `job.file` has it."""
    download = _Download(job)
    while True:
        seen = job.records.get(location.document_id)
        if seen and seen.unannounced:  # A new revision would discard the pending events.
            flush_outbox(job, seen)
            continue
        attempt = _ClaimAttempt(job, download, time.time(), deleted_at)
        with suppress(_RestartClaim):
            if record := job.records.replace(seen, attempt.next_record(location, seen)):
                return record, attempt.must_decode(record)


class _RestartClaim(Exception):
    """The attempt must start again: the key changed meanwhile, or a missed delete was recorded."""


@dataclass
class _Download:
    """The upload in `job.file`, remembered so that a second attempt need not download it again."""

    job: DecodeJob
    etag: str | None = None
    sha256: str | None = None

    def fetch(self, upload: Upload) -> str:
        """Download the upload unless it is there already, and return its SHA-256."""
        if self.etag != upload.etag or self.sha256 is None:
            self.etag, self.sha256 = upload.etag, self.job.uploads.fetch(upload, self.job.file)
        if self.sha256 is None:
            raise _RestartClaim
        return self.sha256


@dataclass(frozen=True)
class _ClaimAttempt:
    """One attempt at a claim, which works out the record to write."""

    job: DecodeJob
    download: _Download
    now: float
    deleted_at: datetime | None

    def next_record(self, location: Location, seen: Record | None) -> Record:
        """Return what the record `seen` must become, given the key's present state."""
        from_key = request_from_key(location, seen, self.job.settings)
        record = seen or Record.initial(from_key)
        try:
            if upload := self._head(location):
                return self._with_upload(record, upload)
            return (
                self._with_kept_copy(record) if record.needs_kept_copy else record.without_upload()
            )
        except Failed as unreadable:
            return self._claim_if_outdated(record, from_key, unreadable, etag=None)

    def must_decode(self, record: Record) -> bool:
        is_busy = record.is_leased_to_other(self.job.invocation.lease, self.now)
        return record.status == "processing" and not is_busy

    def _head(self, location: Location) -> Upload | None:
        try:
            return self.job.uploads.head(location)
        except Exception as error:
            if isinstance(error, Failed) or not self.job.invocation.is_dead_letter:
                raise
            raise retries_exhausted() from error

    def _with_upload(self, record: Record, upload: Upload) -> Record:
        if record.was_removed_at(upload.stamp):
            return record.remove(upload.stamp)
        if record.was_deleted_before(upload, self.deleted_at):
            self.job.records.replace(record, record.remove(stamp=None))
            raise _RestartClaim
        if record.is_in_conflict_at(upload.stamp):
            return record
        record, settings = record.with_upload_token(upload.stamp), self.job.settings
        try:
            record = record.accept_upload(
                OwnerNames.from_upload(upload.location, upload.metadata, settings.stack.key_pattern)
            )
        except Rejected as rejection:
            request = unlabelled_request(upload, record, settings)
            return self._claim_if_outdated(record, request, rejection, upload.etag)
        request, refusal, is_deferred = parse_request(upload, record, settings, self.job.flows)
        if is_deferred:
            return record.store_only(request)
        sha256 = record.source.sha256 if record.etag == upload.etag else None
        if not (sha256 or refusal or self.job.invocation.is_dead_letter):
            sha256 = self.download.fetch(upload)
        request = request.replace(source=request.source.replace(sha256=sha256))
        record = self._claim_if_outdated(record, request, refusal, upload.etag)
        if self.must_decode(record) and not record.ranges:
            self.download.fetch(upload)
        return record

    def _with_kept_copy(self, record: Record) -> Record:
        """Claim a reprocess of the copy that `keep-source` made, since the upload is gone."""
        kept = self.job.revisions.manifest(record.id, record.readable_revision or 0)
        request, refusal, _ = parse_request_for_copy(
            kept, record, self.job.settings, self.job.flows
        )
        record = self._claim_if_outdated(
            record.replace(stamp=KEPT_COPY), request, refusal, etag=None
        )
        if self.must_decode(record) and not record.ranges:
            self.job.objects.download(kept.source_key or "", self.job.file)
            self.download.etag = None  # The file no longer holds an upload.
        return record

    def _claim_if_outdated(
        self, record: Record, request: Request, refusal: DecodeError | None, etag: str | None
    ) -> Record:
        """Start a revision unless the latest one answers the request. A refusal ends it at once."""
        invocation = self.job.invocation
        rules = derived_id(__version__, self.job.settings.limits.model_dump_json())
        unread = "" if request.source.sha256 else etag or ""
        fingerprint = derived_id(request.fingerprint(), unread, refusal.message if refusal else "")
        if not record.is_up_to_date(fingerprint, rules, invocation.lease):
            record = record.claim_revision(request, fingerprint, rules, invocation.lease)
        record = record.replace(etag=etag)
        if not self.must_decode(record):
            return record
        record = record.replace(hold=invocation.lease)
        if invocation.is_dead_letter:
            refusal = refusal or retries_exhausted()
        return record.commit(Manifest.from_error(record, refusal)) if refusal else record
