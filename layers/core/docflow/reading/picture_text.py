"""Follow each picture of text in a document by the elements that OCR reads in it.

`print_check` turns photographs, logos and charts away first, and OCR is imported only for a picture
that passes. No picture fails its document. A repeated picture is looked at and read once.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import cached_property, partial
from hashlib import sha256
from typing import TYPE_CHECKING, NamedTuple

from docflow.model.elements import Element, Item, Page, ReadWarning
from docflow.model.errors import DecodeError, Failed
from docflow.reading import print_check
from docflow.reading.parallel import run_in_order
from docflow.reading.pending_pictures import PendingPicture, pending_picture, unmark
from docflow.reading.pictures import open_bitmap
from docflow.reading.programs import TESSERACT
from docflow.reading.source import Source

if TYPE_CHECKING:
    from docflow.reading.ocr.picture import PictureText

_MAX_SECONDS = 200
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


_Plan = bytes | ReadWarning | None
"""What follows a picture: what OCR read in the bitmap with this digest, a warning, or nothing."""
_Job = Callable[[], "PictureText | ReadWarning"]


def read(items: Iterable[Item], source: Source, *, is_split: bool) -> Iterator[Item]:
    """Yield the items, and after each marked picture its text or a warning.

    If the file `is_split` into page ranges when it is long, the work is bounded page by page.
    """
    reader = _PictureReader(source)

    def with_job(item: Item) -> tuple[tuple[Item, _Plan], _Job | None]:
        if is_split and isinstance(item, Page):
            reader.renew_allowance()
        if not (isinstance(item, Element) and (picture := pending_picture(item))):
            return (item, None), None
        plan, job = reader.plan(picture, item.is_margin)
        return (item, plan), job

    for (item, plan), result in run_in_order(map(with_job, items), _MAX_QUEUED_ITEMS):
        if not isinstance(item, Element):
            yield item
            continue
        yield unmark(item)
        if isinstance(plan, bytes) and result:
            reader.outcomes[plan] = result
        found = reader.outcomes[plan] if isinstance(plan, bytes) else plan
        if isinstance(found, ReadWarning):
            yield found
        elif found:
            yield from found.placed_at(item)
            yield from [_ILLEGIBLE] * found.is_incomplete


class _Look(NamedTuple):
    """What a picture was found to be without OCR."""

    pixels: int = 0
    found: print_check.Print | None = None


class _PictureReader:
    """Decides which pictures of one file get OCR, and remembers what each gave."""

    def __init__(self, source: Source) -> None:
        self.outcomes: dict[bytes, PictureText | ReadWarning] = {}
        self._source = source
        self._looks: dict[bytes, _Look] = {}
        self._started: set[bytes] = set()
        self.renew_allowance()

    def renew_allowance(self) -> None:
        """Start to count the work again, as if no picture had been seen."""
        self._seconds_left = float(_MAX_SECONDS)
        self._paid: set[tuple[bytes, str]] = set()

    def plan(self, picture: PendingPicture, is_margin: bool) -> tuple[_Plan, _Job | None]:
        """Return what is to follow the picture, and the OCR to run if it is a new one."""
        digest = sha256(picture.shown).digest()
        if self._seconds_left <= 0 and (digest, "check") not in self._paid:
            return _TOO_MANY, None
        pixels, found = self._looks[digest] = self._looks.get(digest) or self._look_at(
            picture.shown
        )
        if pixels > self._source.limits.max_pixels:
            return _TOO_LARGE, None
        self._pay(digest, "check", pixels * _SECONDS_PER_PIXEL_CHECKED)
        side_px = max(picture.width or 0, picture.height or 0)
        least = print_check.least_letters(side_px, picture.box, is_margin=is_margin)
        if not found or found.letters < least:
            return None, None
        if self._reason_to_skip:
            return self._reason_to_skip, None
        seconds = found.letters * _SECONDS_PER_LETTER + pixels * _SECONDS_PER_PIXEL_READ
        self._pay(digest, "ocr", _SECONDS_PER_PICTURE + seconds)
        if digest in self._started:
            return digest, None
        self._started.add(digest)
        return digest, partial(_recognize, picture.shown, found, self._source)

    def _pay(self, digest: bytes, step: str, seconds: float) -> None:
        if (digest, step) not in self._paid:
            self._paid.add((digest, step))
            self._seconds_left -= seconds

    def _look_at(self, data: bytes) -> _Look:
        try:
            with open_bitmap(data) as file:
                pixels = file.width * file.height
            preview = (
                print_check.preview(data) if pixels <= self._source.limits.max_pixels else None
            )
        except DecodeError:
            return _Look()
        return _Look(pixels, print_check.find_print(preview) if preview else None)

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


def _recognize(
    data: bytes, found: print_check.Print, source: Source
) -> "PictureText | ReadWarning":
    from docflow.reading.ocr.picture import read_picture

    try:
        return read_picture(data, found, source)
    except DecodeError:
        return _ILLEGIBLE
