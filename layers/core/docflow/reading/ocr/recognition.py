"""The words on one grey image, whichever way up it was scanned.

A page is read as it lies. Only when that reads badly are other turns tried, and the best is kept.
"""

from dataclasses import dataclass, field
from itertools import groupby
from statistics import median

from PIL import Image

from docflow.model import geometry
from docflow.model.elements import Element, table_elements
from docflow.model.geometry import Box, Size
from docflow.reading.ocr import background, missed_words, ruled_tables, tesseract
from docflow.reading.ocr.deskew import Orientation
from docflow.reading.ocr.ruled_tables import RuledTable
from docflow.reading.ocr.rules import Rules
from docflow.reading.ocr.words import Word, as_text, legible_letters, legible_share
from docflow.text.classify import classify

_MOST_PIXELS = 36_000_000
_LONGEST_SIDE = 32_000
_WORDS_TO_DETECT_A_TURN = 60
_SMALL_PRINT = 13
_EASY_PRINT = 26
"""Heights of a word, in pixels."""


@dataclass(frozen=True, slots=True)
class Recognition:
    """Boxes are on the upright page."""

    pose: Orientation
    running_text: list[Word] = field(default_factory=list)
    tables: list[RuledTable] = field(default_factory=list)

    @property
    def words(self) -> list[Word]:
        return self.running_text + [word for table in self.tables for word in table.words]

    @property
    def is_doubtful(self) -> bool:
        return legible_share(self.words) < 0.7

    def elements(self, width: float) -> list[Element]:
        """What is on a page so many points wide; nothing for the grain of a photograph."""
        if legible_letters(self.words) < (8 if self.is_doubtful else 2):
            return []

        def shown(*parts: Box) -> Box:
            pixels = geometry.union(map(self.pose.as_shown, parts))
            return geometry.rounded(geometry.scaled(pixels, width / self.pose.size[0]))

        placed: list[tuple[Box, list[Element]]] = []
        for _, group in groupby(self.running_text, lambda word: word.paragraph):
            words = list(group)
            parts = [word.box for word in words]
            placed.append((geometry.union(parts), [classify(as_text(words), shown(*parts))]))
        for table in self.tables:
            ends = (i + 1 for i, (box, _) in enumerate(placed) if _comes_before(box, table.box))
            elements = list(table_elements(table.rows, bbox=shown(table.box)))
            placed.insert(max(ends, default=0), (table.box, elements))
        return [element for _, elements in placed for element in elements]


def recognise(image: Image.Image, languages: str) -> Recognition:
    best = in_pose(image, Orientation.of(image, 0), languages)
    if best.is_doubtful:
        for turn in _likely_turns(image, len(best.words)):
            other = in_pose(image, Orientation.of(image, turn), languages)
            if legible_letters(other.words) > legible_letters(best.words):
                best = other
                if not best.is_doubtful:
                    break
    return best


def in_pose(image: Image.Image, pose: Orientation, languages: str) -> Recognition:
    """Small print is read again enlarged, and the result's pose then has that size."""
    first = _read(image, pose, languages)
    height = median([word.height for word in first.words if word.is_legible] or [_EASY_PRINT])
    zoom = int(fitting_scale(image.size, min(3, _EASY_PRINT / height)))
    if height >= _SMALL_PRINT or zoom < 2:
        return first
    enlarged = image.resize((image.width * zoom, image.height * zoom), Image.Resampling.LANCZOS)
    return _read(enlarged, Orientation(enlarged.size, pose.degrees), languages)


def fitting_scale(size: Size, wanted: float) -> float:
    """The scale nearest to `wanted` at which a page stays within what Tesseract handles well."""
    width, height = size
    return min(wanted, float((_MOST_PIXELS / (width * height)) ** 0.5), _LONGEST_SIDE / max(size))


def _likely_turns(image: Image.Image, word_count: int) -> list[int]:
    """Orientation detection needs much text, and with little it is cheap to try every turn."""
    turn = tesseract.turn(image) if word_count >= _WORDS_TO_DETECT_A_TURN else None
    if turn is None:
        return [90, 270, 180]
    return [turn] if turn else []


def _read(image: Image.Image, pose: Orientation, languages: str) -> Recognition:
    upright = pose.upright(image)
    clean = background.levelled(upright).copy()
    rules = Rules.on(clean)
    clean.paste(255, mask=rules.both)
    tables = ruled_tables.tables(upright, clean, rules, languages)
    for table in tables:
        x0, y0, x1, y1 = map(round, table.box)
        clean.paste(255, (x0, y0, x1, y1))
    words = missed_words.restored(tesseract.words(clean, languages), clean, languages)
    return Recognition(pose, words, tables)


def _comes_before(box: Box, table: Box) -> bool:
    """It begins higher up, and not in a column further right."""
    return box[1] < table[1] and box[0] < table[2]
