"""The words on one grey image, whichever way up it was scanned.

A page is read as it lies. Only when that reads badly are other turns tried, and the best is kept.
"""

from dataclasses import dataclass, replace
from itertools import groupby
from statistics import median

from PIL import Image

from docflow.model.elements import Element
from docflow.reading import boxes, prose
from docflow.reading.boxes import Size
from docflow.reading.ocr import rules, shading, strays, tesseract
from docflow.reading.ocr.pose import Pose
from docflow.reading.ocr.tesseract import Word

_MOST_PIXELS = 36_000_000
_LONGEST_SIDE = 32_000
_WORDS_TO_DETECT_A_TURN = 60
_SMALL_PRINT = 13
_EASY_PRINT = 26
"""Heights of a word, in pixels."""


@dataclass(frozen=True, slots=True)
class Recognition:
    words: list[Word]
    """Their boxes are on the upright page."""
    pose: Pose

    @property
    def legible_letters(self) -> int:
        return sum(len(prose.letters(word.text)) for word in self.words if word.is_legible)

    @property
    def is_doubtful(self) -> bool:
        return self.legible_letters < 0.7 * sum(len(prose.letters(w.text)) for w in self.words)

    def elements(self, width: float) -> list[Element]:
        """The paragraphs on a page so many points wide; none for the grain of a photograph."""
        if self.legible_letters < (8 if self.is_doubtful else 2):
            return []
        paragraphs = (list(words) for _, words in groupby(self.words, lambda w: w.paragraph))
        return [self._paragraph(words, width / self.pose.size[0]) for words in paragraphs]

    def _paragraph(self, words: list[Word], points_per_pixel: float) -> Element:
        lines = (" ".join(w.text for w in line) for _, line in groupby(words, lambda w: w.line))
        pixels = boxes.union(self.pose.as_shown(word.box) for word in words)
        box = boxes.rounded(boxes.scaled(pixels, points_per_pixel))
        return prose.paragraph(prose.unwrapped(lines), box)


def recognise(image: Image.Image, languages: str) -> Recognition:
    best = _turned(image, 0, languages)
    if best.is_doubtful:
        for turn in _likely_turns(image, len(best.words)):
            other = _turned(image, turn, languages)
            if other.legible_letters > best.legible_letters:
                best = other
                if not best.is_doubtful:
                    break
    return best


def upright_words(image: Image.Image, languages: str) -> list[Word]:
    """The words on an image whose lines run level."""
    words = _words(image, languages)
    height = median(word.height for word in words) if words else _EASY_PRINT
    zoom = int(fitting_scale(image.size, min(3, _EASY_PRINT / max(height, 1))))
    if height >= _SMALL_PRINT or zoom < 2:
        return words
    enlarged = image.resize((image.width * zoom, image.height * zoom), Image.Resampling.LANCZOS)
    return [replace(w, box=boxes.scaled(w.box, 1 / zoom)) for w in _words(enlarged, languages)]


def fitting_scale(size: Size, wanted: float) -> float:
    """The scale nearest to `wanted` at which a page stays within what Tesseract handles well."""
    width, height = size
    return min(wanted, float((_MOST_PIXELS / (width * height)) ** 0.5), _LONGEST_SIDE / max(size))


def _turned(image: Image.Image, turn: int, languages: str) -> Recognition:
    pose = Pose.of(image, turn)
    return Recognition(upright_words(pose.upright(image), languages), pose)


def _likely_turns(image: Image.Image, word_count: int) -> list[int]:
    """Orientation detection needs much text, and with little it is cheap to try every turn."""
    turn = tesseract.turn(image) if word_count >= _WORDS_TO_DETECT_A_TURN else None
    if turn is None:
        return [90, 270, 180]
    return [turn] if turn else []


def _words(image: Image.Image, languages: str) -> list[Word]:
    clean = rules.erased(shading.levelled(image))
    return strays.restored(tesseract.words(clean, languages), clean, languages)
