"""The source's record: the authority on a document, and the rules by which it changes.

Every method is pure. A change takes effect through one conditional write, in `library/records.py`.
docs/reliability.md explains why these rules are enough.
"""

from collections.abc import Mapping
from typing import Literal, Self

from docflow.model.manifest import Manifest, PageRange, Problem, Request, Revision, Value

Status = Literal["stored", "processing", "decoded", "rejected", "failed", "removed"]

KEPT_COPY = "kept"
"""The stamp of the copy that `keep-source` made."""
_OUTLASTING_AN_ATTEMPT = (
    *("readable_revision", "readable_owner", "kept", "unpublished"),
    *("publication", "stamp", "overrides"),
)


class Hold(Value):
    """The queue message whose deliveries will finish a revision, so its duplicates need not."""

    message_id: str
    until: int
    """When its invocation ends at the latest, in seconds since the epoch."""


class Chunked(Value):
    """The mark that one page or section has been through the chunker."""

    publication: int
    chunk_count: int
    parent_count: int
    """How many such marks the revision has once it is all chunked."""


class Owner(Value):
    user: str
    collection: str


class Record(Revision):
    """The inherited fields describe the latest attempt, whatever its status."""

    status: Status
    error: Problem | None = None

    readable_revision: int | None = None
    """The last good revision."""
    readable_owner: Owner | None = None
    kept: bool = False
    """That revision was decoded with `keep-source`."""
    unpublished: bool = False
    """Its manifest and events are still to go out."""
    unannounced: bool = False
    """The status's lifecycle event is still to go out."""

    publication: int = 0
    """Counts the requests to publish again, which a stage must not take for duplicates."""

    stamp: str | None = None
    """Of the upload last seen. A reprocess or a removal holds for as long as that is there."""
    overrides: Mapping[str, str] = {}
    """What a reprocess laid over that upload's metadata."""
    is_to_reprocess: bool = False

    request_fingerprint: str = ""
    rules_fingerprint: str = ""
    """Of the limits and the version: when they change, a rejected file gets another try."""
    etag: str | None = None
    hold: Hold | None = None
    ranges: tuple[PageRange, ...] = ()
    ranges_done: tuple[int, ...] = ()
    """First pages."""
    writes: int = 0
    """What every write is conditional on."""

    @classmethod
    def never_seen(cls, request: Request) -> Self:
        return cls.made_from(request, revision=0, status="removed")

    def claimed(self, request: Request, fingerprint: str, rules: str, hold: Hold | None) -> Self:
        """A new revision. The last good one stays readable."""
        return self.made_from(
            request,
            revision=self.revision + 1,
            status="processing",
            request_fingerprint=fingerprint,
            rules_fingerprint=rules,
            hold=hold,
            **{name: getattr(self, name) for name in _OUTLASTING_AN_ATTEMPT},
        )

    def stored(self, request: Request) -> Self:
        """Recorded, and left for a reprocess to decode."""
        if self.status == "stored" and self.request_fingerprint == self.stamp:
            return self
        return self.claimed(request, self.stamp or "", "", None).replace(status="stored")

    def seeing(self, stamp: str) -> Self:
        still_hold = self.stamp in (stamp, None)
        return self.replace(stamp=stamp, overrides=self.overrides if still_hold else {})

    def to_reprocess(self, changes: Mapping[str, str]) -> Self:
        overrides = {**self.overrides, **changes, "process": "true"}
        return self.replace(overrides=overrides, is_to_reprocess=True)

    def was_removed_at(self, stamp: str) -> bool:
        return self.status == "removed" and stamp == self.stamp and not self.is_to_reprocess

    @property
    def needs_kept_copy(self) -> bool:
        """Given that the upload is gone."""
        is_under_way = self.status == "processing" and self.stamp == KEPT_COPY
        return self.kept and (self.is_to_reprocess or is_under_way)

    @property
    def owner(self) -> Owner:
        """An attempt that gave nothing does not move what is readable to another collection."""
        return self.readable_owner or Owner.made_from(self)

    def covers(self, fingerprint: str, rules: str, hold: Hold | None) -> bool:
        """Whether the latest attempt answers this request, so that it needs no new revision."""
        if (
            self.status == "removed"
            or self.is_to_reprocess
            or self.request_fingerprint != fingerprint
        ):
            return False
        if self.status == "failed":  # Never counts as done, but for the message that failed.
            return self.is_held_by(hold)
        return self.status != "rejected" or self.rules_fingerprint == rules

    @property
    def was_unreadable(self) -> bool:
        """The decoder could not even look at the upload, so `stamp` is not that upload's."""
        return self.status == "failed" and self.etag is None and not self.source.size

    def is_processing(self, revision: int) -> bool:
        return self.status == "processing" and self.revision == revision

    def is_held_by(self, hold: Hold | None) -> bool:
        return bool(self.hold and hold and self.hold.message_id == hold.message_id)

    def is_busy_for(self, hold: Hold | None, now: float) -> bool:
        """Whether another message is seeing to this revision right now."""
        is_held = self.hold is not None and self.hold.until > now
        return self.status == "processing" and is_held and not self.is_held_by(hold)

    def with_range_done(self, pages: PageRange, hold: Hold | None, now: float) -> Self:
        """Whoever finishes the last range takes the hold, and with it the joining."""
        if pages[0] not in self.ranges_done:
            done = self.replace(ranges_done=(*self.ranges_done, pages[0]))
            return done if done.ranges_left else done.replace(hold=hold)
        return self if self.ranges_left or self.is_busy_for(hold, now) else self.replace(hold=hold)

    @property
    def ranges_left(self) -> list[PageRange]:
        done = set(self.ranges_done)
        return [pages for pages in self.ranges if pages[0] not in done]

    def committed(self, outcome: Manifest) -> Self:
        """The first outcome of the revision in progress wins. Any other changes nothing."""
        if not self.is_processing(outcome.revision):
            return self
        ended = self._ended(outcome.status, outcome.error)
        ended = ended.replace(kind=outcome.kind, options=outcome.options)
        if outcome.error:
            return ended
        return ended.replace(
            readable_revision=self.revision,
            readable_owner=Owner.made_from(self),
            kept=outcome.source_key is not None,
            unpublished=True,
        )

    def failed(self, error: Problem) -> Self:
        return self._ended("failed", error)

    def to_publish_again(self) -> Self:
        if self.status not in ("decoded", "rejected"):
            return self
        return self.replace(
            unpublished=self.readable_revision is not None,
            unannounced=True,
            publication=self.publication + 1,
        )

    def without_upload(self) -> Self:
        """Removed, unless the document was to be kept."""
        if not self.kept:
            return self.removed(stamp=None)
        if self.status in ("stored", "processing"):
            message = "The upload was deleted before it could be decoded. Upload it again."
            return self.failed(Problem(code="source-deleted", message=message))
        return self

    def removed(self, stamp: str | None) -> Self:
        """A tombstone, which keeps the revision counter. `stamp` is of an upload that stays."""
        ended = self if self.status == "removed" else self._ended("removed", None)
        return ended.replace(
            **self.owner.model_dump(),
            readable_revision=None,
            readable_owner=None,
            kept=False,
            unpublished=False,
            title=self.file_name,
            etag=None,
            stamp=stamp,
            overrides={},
            is_to_reprocess=False,
        )

    def _ended(self, status: Status, error: Problem | None) -> Self:
        return self.replace(status=status, error=error, unannounced=True, ranges=(), ranges_done=())

    @property
    def must_publish(self) -> bool:
        """After a failure the publishing waits for the next attempt: it may be what failed."""
        return self.unpublished and self.status in ("decoded", "rejected")

    def settled(self, seen: "Record") -> Self:
        """With nothing owed, if it still is what `seen` was when its events went out."""
        if not self.is_at(seen) or self.publication != seen.publication:
            return self
        return self.replace(
            unannounced=False, unpublished=self.unpublished and not seen.must_publish
        )

    def is_at(self, other: "Record") -> bool:
        return (self.revision, self.status) == (other.revision, other.status)

    def is_dead(self, revision: int) -> bool:
        """Whether a revision's content can never be read again. Once true, it stays true."""
        return any(revision in dead for dead in self.dead_revisions)

    @property
    def dead_revisions(self) -> list[range]:
        """All but the readable one and the one in progress."""
        readable, end = self.readable_revision or 0, self.revision + (self.status != "processing")
        return [dead for dead in (range(1, readable), range(readable + 1, end)) if dead]
