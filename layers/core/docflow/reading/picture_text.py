"""Follow each picture of text in a document by the elements that OCR reads in it.

`print_check` turns photographs, logos and charts away first, and OCR is imported only for a picture
that passes. No picture fails its document. A repeated picture is looked at and read once.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from hashlib import sha256
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from docflow.model.elements import Element, Item, Page, ReadWarning
from docflow.model.errors import DecodeError, Failed
from docflow.reading import print_check
from docflow.reading.hidden import left_out
from docflow.reading.pending_pictures import Cover, PendingPicture, pending_picture, unmark
from docflow.reading.pictures import open_bitmap
from docflow.reading.programs import TESSERACT
from docflow.reading.source import Source

if TYPE_CHECKING:
    from docflow.reading.ocr.picture import PictureText

_MAX_SECONDS = 300
"""The estimated work on one core for a file that is read whole. A Lambda has 900 seconds."""
_SECONDS_PER_PICTURE, _SECONDS_PER_LETTER = 0.3, 0.0006
_SECONDS_PER_PIXEL_READ, _SECONDS_PER_PIXEL_CHECKED = 1e-7, 1e-8
_MAX_QUEUED_ITEMS = 500
"""This bounds the memory of the items that wait behind a picture."""


def _unread(message: str) -> ReadWarning:
    return ReadWarning("picture-unread", message)


_SKIPPED = _unread("A picture seems to hold text, which the fast strategy leaves out. Use auto.")
_ILLEGIBLE = _unread("A picture holds print that could not be read, or not all of it.")
_TOO_LARGE = _unread("A picture has more than max-pixels, so any text in it is not read.")
_TOO_MANY = _unread(
    "The file has more pictures of text than there is time for, so the later pictures are not "
    "read. Split the file, or save it as a PDF."
)
_COVERED = left_out("A picture's text that is covered or off the slide", "hidden-content")


class _View(NamedTuple):
    """A bitmap as one of its uses shows it."""

    digest: bytes
    covers: tuple[Cover, ...]


class _Look(NamedTuple):
    """What a bitmap was found to be without OCR."""

    pixels: int = 0
    found: print_check.Print | None = None

    @property
    def ocr_seconds(self) -> float:
        """The estimated time of its OCR, if its print is clear."""
        by_letters = self.found.letters * _SECONDS_PER_LETTER if self.found else 0
        return _SECONDS_PER_PICTURE + by_letters + self.pixels * _SECONDS_PER_PIXEL_READ


class _Allowance:
    """The estimated work that is left. It is spent in reading order, so any machine stops alike."""

    def __init__(self) -> None:
        self._seconds = float(_MAX_SECONDS)
        self._spent: dict[_View, float] = {}

    def has_time_for(self, view: _View) -> bool:
        """Whether there is time for this bitmap. There always is for one that was seen before."""
        return self._seconds > 0 or view in self._spent

    def spend(self, view: _View, seconds: float) -> None:
        """Count what a bitmap has cost in all."""
        spent = self._spent.get(view, 0)
        self._spent[view] = max(spent, seconds)
        self._seconds -= self._spent[view] - spent


class _Plan(NamedTuple):
    """What is to follow a picture: the text that OCR reads in it, a warning, or nothing."""

    view: _View
    allowance: _Allowance
    is_read: bool = False
    warning: ReadWarning | None = None


_Entry = tuple[Item, _Plan | None]
_Job = Callable[[], "PictureText | None"]


def read(items: Iterable[Item], source: Source, *, is_split: bool) -> Iterator[Item]:
    """Yield the items, and after each marked picture its text or a warning.

    If the file `is_split` into page ranges when it is long, the work is bounded page by page.
    """
    reader = _PictureReader(source)

    def with_jobs() -> Iterator[tuple[_Entry, _Job | None]]:
        allowance = _Allowance()
        for item in items:
            if is_split and isinstance(item, Page):
                allowance = _Allowance()
            plan, job = reader.plan(item, allowance) if isinstance(item, Element) else (None, None)
            yield (item, plan), job

    for (item, plan), text in _run_jobs(with_jobs()):
        if plan and isinstance(item, Element):
            yield unmark(item)
            yield from reader.finish(item, plan, text)
        else:
            yield item


def _run_jobs(
    entries: Iterator[tuple[_Entry, _Job | None]],
) -> Iterator[tuple[_Entry, "PictureText | None"]]:
    """Yield each entry with its job's result. The thread pool is slow to import, so that waits."""
    for entry, job in entries:
        if job:
            from docflow.reading.parallel import run_in_order

            yield from run_in_order(chain([(entry, job)], entries), _MAX_QUEUED_ITEMS)
        else:
            yield entry, None


class _PictureReader:
    """Decides which pictures of one file get OCR, and remembers what each gave."""

    def __init__(self, source: Source) -> None:
        self._source = source
        self._looks: dict[bytes, _Look] = {}
        self._texts: dict[_View, PictureText | None] = {}

    def plan(self, element: Element, allowance: _Allowance) -> tuple[_Plan | None, _Job | None]:
        """Return the plan for a marked picture, and the OCR to run if it is a new one."""
        if not (picture := pending_picture(element)):
            return None, None
        digest = sha256(picture.shown).digest()
        plan = _Plan(view := _View(digest, picture.covers), allowance)
        if not allowance.has_time_for(view):
            return plan, None
        if digest not in self._looks:
            self._looks[digest] = self._look_at(picture.shown)
        pixels, found = self._looks[digest]
        side_px = max(picture.width or 0, picture.height or 0)
        least = print_check.least_letters(side_px, picture.box, is_margin=element.is_margin)
        if pixels > self._source.limits.max_pixels:
            return plan._replace(warning=_TOO_LARGE), None
        if not found or found.letters < least:
            return plan, None
        if self._reason_to_skip:
            return plan._replace(warning=self._reason_to_skip), None
        job = None if view in self._texts else partial(self._recognize, picture, found)
        self._texts.setdefault(view)
        return plan._replace(is_read=True), job

    def finish(self, element: Element, plan: _Plan, text: "PictureText | None") -> Iterator[Item]:
        """Yield what follows a picture. `text` is the result of its job, if it had one."""
        if text:
            self._texts[plan.view] = text
        if not plan.allowance.has_time_for(plan.view):
            yield _TOO_MANY
            return
        look = self._looks[plan.view.digest]
        plan.allowance.spend(plan.view, look.pixels * _SECONDS_PER_PIXEL_CHECKED)
        if plan.warning:
            yield plan.warning
        elif plan.is_read:
            text = self._texts[plan.view]
            plan.allowance.spend(plan.view, look.ocr_seconds * (text.effort if text else 1))
            yield from text.placed_at(element) if text else ()
            yield from [_ILLEGIBLE] * (not text or text.is_incomplete)
            yield from [_COVERED] * bool(text and text.has_hidden_print)

    def _look_at(self, data: bytes) -> _Look:
        try:
            with open_bitmap(data) as file:
                pixels = file.width * file.height
            is_allowed = pixels <= self._source.limits.max_pixels
            preview = print_check.preview(data) if is_allowed else None
        except DecodeError:
            return _Look()
        return _Look(pixels, print_check.find_print(preview) if preview else None)

    def _recognize(self, picture: PendingPicture, found: print_check.Print) -> "PictureText | None":
        from docflow.reading.ocr.picture import read_picture

        try:
            return read_picture(picture.shown, picture.covers, found, self._source)
        except DecodeError:
            return None

    @cached_property
    def _reason_to_skip(self) -> ReadWarning | None:
        if self._source.options.strategy == "fast":
            return _SKIPPED
        from docflow.reading.ocr import picture

        try:
            TESSERACT.locate()
            picture.require_models(self._source)
        except Failed as missing:
            return ReadWarning("ocr-unavailable", f"A picture of text was not read. {missing}")
        return None
