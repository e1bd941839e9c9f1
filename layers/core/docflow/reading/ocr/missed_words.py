"""Read the print that Tesseract passed over. It takes a digit that stands alone for dirt.

What is left on the page once its words are painted out is read again, if it is of a word's size.
"""

from dataclasses import replace
from statistics import median

from PIL import Image

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ocr import crops
from docflow.reading.ocr.crops import Piece
from docflow.reading.ocr.words import Word, legible_share
from docflow.text import prose


def restored(words: list[Word], image: Image.Image, languages: str) -> list[Word]:
    heights = [word.height for word in words if word.is_legible]
    if not heights or legible_share(words) < 0.5:
        return words
    height = round(median(heights))
    guesses = {w for w in words if _is_guess(w, height)}
    kept = [w for w in words if w not in guesses]
    pieces = _unread(image, kept, height)
    strays = [
        Word(" ".join(word.text for word in found), piece, True, ("stray", str(piece)), "")
        for piece, found in zip(pieces, crops.read(image, pieces, languages), strict=True)
        if all(word.is_legible for word in found)
        and any(prose.alphanumerics(w.text) for w in found)
    ]
    strays = [stray for stray in strays if not any(_is_end_of(word, stray) for word in kept)]
    wrong = {
        guess for guess in guesses if any(geometry.intersects(guess.box, s.box) for s in strays)
    }
    words = [word for word in words if word not in wrong]
    for stray in strays:
        _insert(stray, words)
    return words


def _is_guess(word: Word, usual_height: int) -> bool:
    """A lone character that was read badly, or a column of them taken for a word on its side."""
    is_narrow = word.height > word.box[2] - word.box[0]
    is_odd = len(word.text) == 1 or not word.text.isalpha() or word.height > 1.5 * usual_height
    return is_narrow and is_odd and (not word.is_legible or word.text == "O")


def _is_end_of(word: Word, stray: Word) -> bool:
    """Tesseract's box can stop short of a letter that it has read."""
    x0, y0, x1, y1 = word.box
    is_touching = geometry.intersects(stray.box, (x0, y0, x1 + stray.height / 4, y1))
    return is_touching and word.text.endswith(stray.text)


def _unread(image: Image.Image, words: list[Word], height: int) -> list[Piece]:
    ink = crops.ink_of(image)
    for word in words:
        x0, y0, x1, y1 = map(round, word.box)
        ink.paste(0, (x0 - 2, y0 - 2, x1 + 2, y1 + 2))
    return [
        (x0, y0, x1, y1)
        for x0, y0, x1, y1 in crops.pieces(ink, (0, 0, *ink.size), height)
        if y1 - y0 < 2 * height and x1 - x0 > height / 5
    ]


def _insert(stray: Word, words: list[Word]) -> None:
    """Into the line that it is level with, or else as a paragraph after the last one above it."""
    x, y = geometry.centre(stray.box)
    if level := [i for i, word in enumerate(words) if word.box[1] <= y <= word.box[3]]:
        index = min(level, key=lambda i: _distance(words[i].box, x))
        beside = words[index]
        joined = replace(stray, paragraph=beside.paragraph, line=beside.line)
        words.insert(index + (beside.box[0] < x), joined)
    else:
        above = {word.paragraph for word in words if word.box[3] < y}
        ends = (i + 1 for i, word in enumerate(words) if word.paragraph in above)
        words.insert(max(ends, default=0), stray)


def _distance(box: Box, x: float) -> float:
    return max(box[0] - x, x - box[2])
