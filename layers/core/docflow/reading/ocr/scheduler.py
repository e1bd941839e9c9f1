"""Finish drafted pages by OCR: one tesseract per core, in page order, a few pages in memory.

Drafts are made, and finished, on the caller's thread, since PDFium is not thread-safe. The pool's
threads only wait for tesseract.
"""

import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache

from PIL import Image

from docflow.model.elements import Element, Item, Page, ReadWarning
from docflow.model.errors import Failed
from docflow.model.options import Options
from docflow.reading.ocr import recognition, tesseract
from docflow.reading.programs import TESSERACT
from docflow.text import prose

PAGE_SECONDS = 2.5
"""A typical full page on one core."""

_MOST_PAGES_WAITING = 64

_SKIPPED = ReadWarning(
    "ocr-skipped", "This page needs OCR, which the fast strategy leaves out. Use auto to read it."
)
DOUBTFUL = ReadWarning(
    "ocr-doubtful",
    "Much of this page was hard to read, so its text may be wrong. "
    "Check the languages option, or upload a sharper scan.",
)


@dataclass(frozen=True)
class OcrTask:
    """What a page shows that only OCR can read."""

    render: Callable[[], Image.Image]
    """The page in shades of grey. Called before the next draft is asked for."""
    width: float
    """In points."""
    pictures: Callable[[], Iterable[Element | ReadWarning]]
    """What is stored when OCR gives no text, or doubtful text."""
    replaces_text: bool = False


@dataclass(frozen=True)
class PendingPage:
    number: int
    items: Sequence[Element | ReadWarning] = ()
    """What is known without OCR."""
    scan: OcrTask | None = None


_Outcome = Future[tuple[list[Element], bool]] | ReadWarning | None


def run_ocr(
    drafts: Iterable[PendingPage], options: Options, has_other_text: Callable[[], bool]
) -> Iterator[Item]:
    """`has_other_text` speaks for the whole document, so that every range of it ends alike."""
    if options.strategy == "ocr_only":
        TESSERACT.locate()
    obstacle = cache(lambda: _obstacle(options, has_other_text))
    cores = _cores()
    waiting: deque[tuple[PendingPage, _Outcome]] = deque()
    pool = ThreadPoolExecutor(cores)
    try:
        for draft in drafts:
            outcome: _Outcome = None
            if draft.scan and not (outcome := obstacle()):
                outcome = pool.submit(_read, draft.scan.render(), draft.scan.width, options)
            waiting.append((draft, outcome))
            while waiting and _is_due([outcome for _, outcome in waiting], cores):
                yield from _finish(*waiting.popleft())
        while waiting:
            yield from _finish(*waiting.popleft())
    finally:
        pool.shutdown(cancel_futures=True)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _obstacle(options: Options, has_other_text: Callable[[], bool]) -> ReadWarning | None:
    if options.strategy == "fast":
        return _SKIPPED
    try:
        TESSERACT.locate()
    except Failed as missing:
        if not has_other_text():
            raise
        return ReadWarning("ocr-unavailable", f"This page was not read by OCR. {missing}")
    tesseract.require(options.languages)
    return None


def _is_due(waiting: list[_Outcome], cores: int) -> bool:
    """Whether to finish the first page now. Spare scans keep the cores busy behind a slow one."""
    scans = sum(isinstance(outcome, Future) for outcome in waiting)
    is_full = scans > 2 * cores or len(waiting) > _MOST_PAGES_WAITING
    return is_full or not isinstance(waiting[0], Future)


def _read(image: Image.Image, width: float, options: Options) -> tuple[list[Element], bool]:
    recognised = recognition.recognise(image, options.languages)
    return recognised.elements(width), recognised.is_doubtful


def _finish(draft: PendingPage, outcome: _Outcome) -> Iterator[Item]:
    yield Page(draft.number)
    if isinstance(outcome, ReadWarning):
        yield outcome
    found, is_doubtful = outcome.result() if isinstance(outcome, Future) else ([], False)
    known = draft.items
    if found and draft.scan and draft.scan.replaces_text:
        known = [item for item in known if isinstance(item, ReadWarning) or item.picture]
    yield from _merged(known, found)
    if is_doubtful:
        yield DOUBTFUL
    if draft.scan and (is_doubtful or not found):
        yield from draft.scan.pictures()


def _merged(
    known: Sequence[Element | ReadWarning], found: list[Element]
) -> Iterator[Element | ReadWarning]:
    """What is known goes before or after the recognised text, which does not repeat it."""
    if not found:
        yield from known
        return
    said = {
        prose.alphanumerics(item.text) for item in known if isinstance(item, Element) and item.text
    }
    top = min(element.bbox[1] for element in found if element.bbox)
    above = [i for i in known if isinstance(i, Element) and i.bbox and i.bbox[1] <= top]
    yield from above
    yield from (element for element in found if prose.alphanumerics(element.text) not in said)
    yield from (item for item in known if item not in above)
