"""OCR one greyscale image, whichever way up it was scanned and whatever its script.

Tesseract first reads the page as it is, in the languages asked for. Other rotations, other scripts
and PP-OCR are tried only where confidence is low, so a clean page costs one pass.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from statistics import median
from typing import NamedTuple

from PIL import Image

from docflow.model.elements import Element, ReadWarning
from docflow.model.geometry import Size
from docflow.reading.ocr.imaging import background, rules, shading
from docflow.reading.ocr.imaging.deskew import Orientation
from docflow.reading.ocr.page import OcrPage
from docflow.reading.ocr.recognizers import (
    legibility,
    libtesseract,
    lookalikes,
    scripts,
    table_text,
)
from docflow.reading.ocr.recognizers.libtesseract import Detection
from docflow.reading.ocr.recognizers.recognizer import Recognizer
from docflow.reading.ocr.structure.page_layout import lay_out
from docflow.reading.ocr.words import (
    confident_share,
    count_chars,
    count_confident_chars,
    split_lines,
)

_MAX_PIXELS = 36_000_000
"""This bounds one page's time and memory. It is about A2 at 300 dots an inch."""
_MAX_SIDE_PX = 32_000
"""Tesseract's coordinates are signed 16-bit numbers."""
_MIN_CHARS = 2
_MIN_CHARS_IF_UNSURE = 8
"""Tesseract sees characters in a photograph's grain, so fewer confident ones are no text."""
_MIN_ROTATION_CONFIDENCE = 3
"""Orientation detection is less sure only of little text, where trying each rotation is cheap."""
_ROTATIONS: Sequence[int] = 90, 270, 180
_MAX_SHARE_IF_TURNED = 0.3
"""No more of a page that is sideways or upside down reads with confidence."""
_MIN_CHARS_TO_TELL_ROTATION = 20
_MIN_CHARS_TO_TELL_DIRECTION, _MAX_SIDEWAYS_SHARE = 300, 0.02
_MIN_SHARE_IN_OTHER_SCRIPT = 0.7
"""A page that was taken for another script has no model, unless this much reads with confidence."""
_MIN_WORD_HEIGHT_PX = 13
"""Tesseract misreads smaller text, such as a screenshot's."""
_TARGET_WORD_HEIGHT_PX = 26
"""Small text is enlarged towards this height, which Tesseract reads well."""
_MAX_ZOOM = 3
"""Enlarging further costs time and adds no detail."""

_LOW_CONFIDENCE = ReadWarning(
    "ocr-doubtful",
    "Many words on this page were hard to read, and may be wrong. "
    "Upload a sharper scan, or check the languages option and that ocr-models are installed.",
)
_UNREAD = ReadWarning(
    "ocr-unread",
    "Some print on this page could not be read, and is left out. Upload a sharper scan.",
)


class OcrText(NamedTuple):
    """What OCR gives for one image."""

    elements: list[Element]
    warnings: list[ReadWarning]
    is_low_confidence: bool
    """Whether much of the image was hard to read, so that it is worth keeping as a picture."""

    @classmethod
    def from_page(cls, page: OcrPage, width: float) -> "OcrText":
        """Lay the page out, with boxes on a page that is `width` points wide."""
        is_unsure = page.is_low_confidence
        needed = _MIN_CHARS_IF_UNSURE if is_unsure else _MIN_CHARS
        has_text = count_confident_chars(page.words) >= needed
        warnings = [_LOW_CONFIDENCE] * page.is_doubtful
        if page.unread_script:
            warnings.append(scripts.warn_of_missing(page.unread_script))
        elif page.unread:
            warnings.append(_UNREAD)
        is_much_unread = bool(page.unread_script) or len(page.unread) > len(split_lines(page.words))
        return cls(lay_out(page, width) if has_text else [], warnings, is_unsure or is_much_unread)


def read_image(image: Image.Image, width: float, recognizer: Recognizer) -> OcrText:
    """Read a greyscale image into elements, with boxes on a page that is `width` points wide."""
    return OcrText.from_page(recognize(image, recognizer), width)


def recognize(image: Image.Image, recognizer: Recognizer) -> OcrPage:
    """OCR the image, in the orientation and the script that give the most confident text."""
    page = recognize_oriented(image, Orientation.estimate(image, 0), recognizer)
    script, rotations = None, _ROTATIONS
    if page.is_low_confidence:
        if detected := libtesseract.detect(page.image):
            script, rotations = scripts.get_other_script(detected), _list_rotations(detected, page)
        page = _choose_page(page, _read_alternatives(image, rotations, script, recognizer))
    is_unfitted = script and page.is_low_confidence
    revised = _revise(page, recognizer)
    if count_confident_chars(page.words) < _MIN_CHARS_TO_TELL_ROTATION:
        # Tesseract sees next to nothing in some photographs, so PP-OCR must find their rotation.
        turned = (_prepare(image, Orientation.estimate(image, turn)) for turn in rotations if turn)
        revised = _choose_page(revised, (_revise(other, recognizer) for other in turned))
    if is_unfitted and confident_share(revised.words) < _MIN_SHARE_IN_OTHER_SCRIPT:
        lines = filter(scripts.is_sure, split_lines(revised.words))
        return replace(revised, words=list(chain(*lines)), unread_script=script)
    words, unread = legibility.separate(revised)
    return recognizer.recover(replace(revised, words=lookalikes.settle(words), unread=unread))


def _list_rotations(detected: Detection, page: OcrPage) -> Sequence[int]:
    """Return the rotations that the page may have, the likeliest first."""
    is_borne_out = not detected.rotation and confident_share(page.words) > _MAX_SHARE_IF_TURNED
    is_clear = is_borne_out or detected.rotation_confidence >= _MIN_ROTATION_CONFIDENCE
    others = () if is_clear else (180,) if _has_level_lines(page) else _ROTATIONS
    return list(dict.fromkeys([detected.rotation, *others]))


def _has_level_lines(page: OcrPage) -> bool:
    """Whether so many words run across the page that it cannot be on its side."""
    sideways = count_chars(word for word in page.words if word.is_sideways)
    total = count_chars(page.words)
    return total >= _MIN_CHARS_TO_TELL_DIRECTION and sideways < _MAX_SIDEWAYS_SHARE * total


def _read_alternatives(
    image: Image.Image, rotations: Sequence[int], script: str | None, recognizer: Recognizer
) -> Iterator[OcrPage]:
    """Read the page in its detected script, and in the other rotations that it may have."""
    for languages in scripts.list_languages(script, recognizer.languages) if script else ():
        fitted = replace(recognizer, languages=languages)
        yield recognize_oriented(image, Orientation.estimate(image, rotations[0]), fitted)
    for turn in filter(None, rotations):
        yield recognize_oriented(image, Orientation.estimate(image, turn), recognizer)


def _choose_page(first: OcrPage, others: Iterable[OcrPage]) -> OcrPage:
    """Return the first reading that is good enough, or else one that is clearly the best."""
    best, remaining = first, iter(others)
    while best.is_low_confidence and (other := next(remaining, None)):
        own, rival = count_confident_chars(best.words), count_confident_chars(other.words)
        # Among poor readings, one has a few more confident characters by chance.
        if rival > own + _MIN_CHARS_TO_TELL_ROTATION * other.is_low_confidence:
            best = other
    return best


def _revise(page: OcrPage, recognizer: Recognizer) -> OcrPage:
    words = recognizer.revise_page(page.words, page.image, page.original)
    return replace(page, words=words)


def recognize_oriented(
    image: Image.Image, orientation: Orientation, recognizer: Recognizer
) -> OcrPage:
    """OCR the image in a known orientation.

    Small text is read again enlarged, and the result's orientation then has the enlarged size.
    """
    first = _recognize_once(image, orientation, recognizer)
    heights = [word.height for word in first.words if word.is_confident]
    height = median(heights or [_TARGET_WORD_HEIGHT_PX])
    zoom = int(fitting_scale(image.size, min(_MAX_ZOOM, _TARGET_WORD_HEIGHT_PX / height)))
    if height >= _MIN_WORD_HEIGHT_PX or zoom <= 1:
        return first
    enlarged = image.resize((image.width * zoom, image.height * zoom), Image.Resampling.LANCZOS)
    return _recognize_once(enlarged, Orientation(enlarged.size, orientation.degrees), recognizer)


def fitting_scale(size: Size, wanted: float) -> float:
    """Return the largest scale, up to `wanted`, at which a page is small enough for Tesseract."""
    width, height = size
    return min(wanted, float((_MAX_PIXELS / (width * height)) ** 0.5), _MAX_SIDE_PX / max(size))


def _recognize_once(
    image: Image.Image, orientation: Orientation, recognizer: Recognizer
) -> OcrPage:
    """Read the text of tables cell by cell, and then the rest."""
    page = _prepare(image, orientation)
    in_tables, rest = table_text.read(page.image, page.rules, recognizer)
    return replace(page, words=recognizer.read_page(rest) + in_tables)


def _prepare(image: Image.Image, orientation: Orientation) -> OcrPage:
    """Deskew the page, normalise its background, and erase its rules."""
    upright = orientation.make_upright(image)
    paper = background.estimate(upright)
    edges = shading.find_edges(upright, paper)
    clean, page_rules = rules.remove(background.normalize(upright, paper), edges)
    return OcrPage(orientation, clean, page_rules, upright)
