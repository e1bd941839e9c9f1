"""Turn measured phrases into the runs of text that layout analysis takes."""

from collections.abc import Iterator
from itertools import groupby, pairwise
from statistics import median

from docflow.layout.fonts import FontStyle
from docflow.layout.page import ASCENT_EM, DESCENT_EM, SAME_LINE, Run, WordBox
from docflow.layout.params import COLUMNS
from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.reading.ocr.structure.typography import Phrase, gap_between, split_at_gaps
from docflow.reading.ocr.words import OcrWord
from docflow.text.bidi import RTL

_SIDE_BEARING_EM = 0.04
"""A word's box in a PDF is wider than its ink by about this much on each side."""
_MAX_SPACE_RATIO = 1.4
"""A gap up to this many of the page's usual spaces is a space, as a typewriter's wide ones are."""
_MAX_SPACE_EM = 1.2
_SPECKS = "°|_‘’'`·~"
"""What a recogniser makes of dirt, or of the remains of a rule."""


def build_runs(phrases: list[Phrase], scale: float) -> dict[Run, list[OcrWord]]:
    """Return the runs, each with its words. `scale` is the points in a pixel."""
    spaces = [gap_between(*pair) / p.size for p in phrases for pair in pairwise(p.words)]
    usual = min(_MAX_SPACE_RATIO * median(spaces or [0]), _MAX_SPACE_EM)
    max_space_em = max(COLUMNS.max_space_em + 2 * _SIDE_BEARING_EM, usual)
    runs = dict(pair for phrase in phrases for pair in _split(phrase, max_space_em, scale))
    for (_, before), (run, words) in pairwise(runs.items()):
        if before[0].line == words[0].line:
            run.marks = frozenset([SAME_LINE])
    return runs


def _split(
    phrase: Phrase, max_space_em: float, scale: float
) -> Iterator[tuple[Run, list[OcrWord]]]:
    size = max(round(phrase.size * scale, 1), 1)
    if phrase.is_sideways:
        reads_down = phrase.words[0].box[1] < phrase.words[-1].box[1]
        box = geometry.scaled(phrase.box, scale)
        yield Run(_join(phrase.words), box, size, 90 if reads_down else 270), phrase.words
        return
    parts = split_at_gaps(phrase.words, max_space_em * phrase.size)
    # A speck is a run of its own, so that it does not hide a gutter that it lies in.
    for words in (list(group) for part in parts for _, group in groupby(part, _is_speck)):
        boxes = [WordBox(w.text, geometry.scaled(_type_box(w, phrase), scale)) for w in words]
        text, box = _join(words), geometry.union(word.box for word in boxes)
        font = FontStyle(is_bold=phrase.is_bold)
        yield Run(text, box, size, words=() if RTL.search(text) else boxes, font=font), words


def _is_speck(word: OcrWord) -> bool:
    return not word.text.strip(_SPECKS)


def _type_box(word: OcrWord, phrase: Phrase) -> Box:
    """Return the box that a PDF would give the word, which does not depend on its letters."""
    bearing = _SIDE_BEARING_EM * phrase.size
    top, bottom = (phrase.baseline + em * phrase.size for em in (-ASCENT_EM, DESCENT_EM))
    return word.box[0] - bearing, top, word.box[2] + bearing, bottom


def _join(words: list[OcrWord]) -> str:
    return " ".join(word.text for word in words)
