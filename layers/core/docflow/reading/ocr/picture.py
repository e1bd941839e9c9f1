"""OCR a picture within a document, and fit its elements into that document."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from PIL import Image, ImageOps

from docflow.model import geometry
from docflow.model.elements import Category, DoubtfulWord, Element
from docflow.model.geometry import Box, Size
from docflow.reading import bitmaps
from docflow.reading.ocr.imaging import panels
from docflow.reading.ocr.imaging.covers import visible_part
from docflow.reading.ocr.recognition import fitting_scale, read_image
from docflow.reading.ocr.recognizers import tesseract
from docflow.reading.ocr.recognizers.recognizer import Recognizer
from docflow.reading.ocr.words import MIN_CONFIDENCE
from docflow.reading.pending_pictures import Cover, pending_picture
from docflow.reading.pictures import open_bitmap
from docflow.reading.print_check import Print
from docflow.reading.source import Source
from docflow.text import prose
from docflow.text.symbol_fonts import UNKNOWN_SYMBOL

_MIN_LETTER_PX, _MAX_LETTER_PX = 20, 40
"""The picture is scaled so that its small letters are about as high as those of a scan."""
_MAX_ZOOM = 4
_BORDER_PX = 30
"""Tesseract misses text that touches the edge of its image."""
_POINTS_PER_PX = 72 / 300
_MIN_CHARS = 2
"""An element with fewer letters and digits is an icon or a tick on an axis."""
_MAX_LOST_SHARE = 0.25
"""Icons and frames are taken for letters too, so a picture may lose this much with no warning."""
_MIN_READ_SHARE = 0.4
"""The same for the letters that `print_check` estimates, which it does roughly."""
_MAX_STRAY_SHARE = 0.4
"""Among a figure's labels, an element with this share of doubtful words and signs is its marks."""
_DOUBTFUL_EFFORT, _ILLEGIBLE_EFFORT = 3, 12
"""Doubtful words are read again by a slower model, and illegible print in other rotations too."""
_MIN_REPEATED_SHARE = 0.8
_STRUCTURE = (Category.TITLE, Category.HEADER, Category.FOOTER, Category.PAGE_NUMBER)
_WORD = re.compile(r"\w+")
_WORD_OR_DIGIT = re.compile(r"\w\w|\d")


@dataclass(frozen=True)
class PictureText:
    """The elements in a picture."""

    elements: list[Element]
    frame: Box
    """Where the picture is, in the coordinates of their boxes."""
    is_incomplete: bool
    """Whether the picture is print, of which much could not be read."""
    effort: int
    """About how many times longer it took than clear print does."""
    has_hidden_print: bool = False

    def placed_at(self, host: Element) -> Iterator[Element]:
        """Yield the elements as they follow this picture, but for those that its page has too."""
        picture = pending_picture(host)
        box, overlaid = (picture.box, picture.overlaid) if picture else (None, ())
        for element in self.elements:
            element = _with_boxes(element, self.frame, box)
            if not _repeats(element, overlaid):
                yield replace(
                    element if host.bbox else _with_boxes(element, self.frame, None),
                    quote_depth=host.quote_depth,
                    list_depth=host.list_depth,
                    is_earlier_mail=host.is_earlier_mail,
                    is_margin=host.is_margin,
                )


def require_models(source: Source) -> None:
    """Raise `missing-program` unless the languages that the options name are installed."""
    tesseract.require(source.options.languages)


def read_picture(data: bytes, covers: Sequence[Cover], found: Print, source: Source) -> PictureText:
    """Read what shows of a bitmap in which `print_check` has found this print."""
    with open_bitmap(data) as file:
        image, has_hidden_print = bitmaps.to_grey(bitmaps.upright(file)), False
        if covers:
            visible = visible_part(image, file, covers, source.limits.max_pixels)
            image, has_hidden_print = visible.image, visible.hidden_letters > 0
            if not visible.letters and has_hidden_print:
                return PictureText([], (0, 0, 0, 0), False, 1, has_hidden_print)
            found = found._replace(letters=min(found.letters, visible.letters))
        image = _prepare(image, found)
    return replace(_read(image, found, source), has_hidden_print=has_hidden_print)


def _read(image: Image.Image, found: Print, source: Source) -> PictureText:
    size: Size = image.width * _POINTS_PER_PX, image.height * _POINTS_PER_PX
    text = read_image(image, size[0], Recognizer.from_source(source))
    kept = [_as_body_text(element) for element in text.elements if _is_legible(element, found)]
    read, all_read = _count_chars(kept), _count_chars(text.elements)
    is_short = read < max((1 - _MAX_LOST_SHARE) * all_read, _MIN_READ_SHARE * found.letters)
    border = _BORDER_PX * _POINTS_PER_PX
    frame = border, border, size[0] - border, size[1] - border
    has_gap = any(UNKNOWN_SYMBOL in element.text for element in kept)
    is_incomplete = has_gap or (found.is_prose and (is_short or bool(text.warnings)))
    if text.is_low_confidence or is_short:
        return PictureText(kept, frame, is_incomplete, _ILLEGIBLE_EFFORT)
    has_doubt = any(element.doubtful_words for element in text.elements)
    return PictureText(kept, frame, is_incomplete, _DOUBTFUL_EFFORT if has_doubt else 1)


def _prepare(image: Image.Image, found: Print) -> Image.Image:
    """Return the picture black on white, at the scale of a scan and with a border."""
    letter_px = found.letter_size * max(image.size)
    wanted = min(_MAX_ZOOM, min(max(letter_px, _MIN_LETTER_PX), _MAX_LETTER_PX) / letter_px)
    zoom = fitting_scale(image.size, wanted)
    size = max(1, round(image.width * zoom)), max(1, round(image.height * zoom))
    # The panels are found at whichever size is the smaller.
    image = image.resize(min(size, image.size), Image.Resampling.LANCZOS)
    image = panels.to_black_on_white(image, letter_px * min(zoom, 1))
    image = image.resize(size, Image.Resampling.LANCZOS)
    return ImageOps.expand(image, _BORDER_PX, "white")


def _is_legible(element: Element, found: Print) -> bool:
    if (element.confidence or 0) < MIN_CONFIDENCE or _count_chars([element]) < _MIN_CHARS:
        return False
    if found.is_prose or element.category is Category.TABLE:
        return True
    words, doubtful = element.text.split(), {word.text for word in element.doubtful_words}
    strays = sum(word in doubtful or not _WORD_OR_DIGIT.search(word) for word in words)
    return strays < _MAX_STRAY_SHARE * len(words)


def _count_chars(elements: list[Element]) -> int:
    return sum(len(prose.alphanumerics(element.text)) for element in elements)


def _as_body_text(element: Element) -> Element:
    """Make a heading or a margin a paragraph, since it is neither to the picture's document."""
    if element.category not in _STRUCTURE:
        return element
    return replace(element, category=Category.UNCATEGORIZED_TEXT, level=None)


def _with_boxes(element: Element, frame: Box, place: Box | None) -> Element:
    """Move the element's boxes from the frame to the picture's place, or remove them."""

    def moved(box: Box | None) -> Box | None:
        if not (box and place):
            return None
        return geometry.rounded(geometry.intersection((_mapped(box, frame, place), place)))

    doubtful = tuple(DoubtfulWord(word.text, moved(word.bbox)) for word in element.doubtful_words)
    return replace(element, bbox=moved(element.bbox), doubtful_words=doubtful)


def _mapped(box: Box, frame: Box, place: Box) -> Box:
    def along(axis: int, value: float) -> float:
        share = (value - frame[axis]) / (frame[axis + 2] - frame[axis])
        return place[axis] + share * (place[axis + 2] - place[axis])

    return along(0, box[0]), along(1, box[1]), along(0, box[2]), along(1, box[3])


def _repeats(element: Element, overlaid: tuple[Element, ...]) -> bool:
    """Whether the page has the same words in the same place, as text of its own."""
    box = element.bbox
    near = (own.text for own in overlaid if box and own.bbox and geometry.intersects(own.bbox, box))
    own_words = set(_WORD.findall(" ".join(near).casefold()))
    words = _WORD.findall(element.text.casefold())
    return sum(word in own_words for word in words) > _MIN_REPEATED_SHARE * len(words)
