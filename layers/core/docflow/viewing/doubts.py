"""Find the words that OCR doubted in an element's text, and mark them.

`elements.jsonl` gives such a word's spelling and box, but no offset. Where the spelling occurs more
than once, the box says which is meant.
"""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import accumulate

from markupsafe import Markup, escape

from docflow.model.elements import DoubtfulWord, ElementRecord
from docflow.model.geometry import Box

_TAG = re.compile("(<[^>]*>)")
_MARK = Markup('<mark title="OCR is unsure of this word">{}</mark>')

_Range = tuple[int, int]


def mark_doubtful_words(pieces: Sequence[str], element: ElementRecord) -> list[Markup]:
    """Return the pieces of an element, each text or markup, as HTML with the words in `mark`."""
    split = [_TAG.split(escape(piece)) for piece in pieces]
    # A tag counts as a space, which keeps a table's cells apart.
    texts = [" " if _TAG.match(part) else html.unescape(part) for parts in split for part in parts]
    found = sorted(_find_words("".join(texts), element))
    placed = zip(texts, accumulate(map(len, texts), initial=0), strict=False)
    return [
        Markup().join(
            Markup(part) if _TAG.match(part) else _mark(text, offset, found)
            for part, (text, offset) in zip(parts, placed, strict=False)
        )
        for parts in split
    ]


def _mark(text: str, offset: int, ranges: Sequence[_Range]) -> Markup:
    """Escape the text at `offset` in its element, and mark what it has of the sorted ranges."""
    parts, done = [], 0
    for start, end in ranges:
        start, end = max(start - offset, done), min(end - offset, len(text))
        if start < end:
            parts += [text[done:start], _MARK.format(text[start:end])]
            done = end
    return Markup().join([*parts, text[done:]])


def _find_words(text: str, element: ElementRecord) -> set[_Range]:
    """Return the range of each doubtful word that the text has.

    A whole word is preferred, then one after the last found, then the one nearest to its box.
    """
    found: set[_Range] = set()
    last = 0
    for word in element.doubtful_words:
        expected = last
        if word.bbox and element.bbox:
            expected = round(len(text) * _estimate_progress(word.bbox, element.bbox))
        ranked = [
            (not is_whole, start < last, abs(start - expected), start, end)
            for start, end, is_whole in _find_spelling(text, word)
            if (start, end) not in found
        ]
        if ranked:
            *_, start, last = min(ranked)
            found.add((start, last))
    return found


def _find_spelling(text: str, word: DoubtfulWord) -> Iterator[tuple[int, int, bool]]:
    """Yield the start and end of each occurrence, and whether it stands between spaces.

    Markdown may have escaped its characters, and layout may have joined it across a line's end.
    """
    spelling = word.text.removesuffix("-") or word.text
    pattern = "".join(rf"\\?{re.escape(character)}" for character in spelling)
    for match in re.finditer(pattern + "-?" * (spelling != word.text), text):
        start, end = match.span()
        is_whole = not (text[start - 1 : start] + text[end : end + 1]).strip()
        # A stray letter that layout dropped would otherwise be found inside some other word.
        if is_whole or not (len(spelling) == 1 and spelling.isascii() and spelling.isalnum()):
            yield start, end, is_whole


def _estimate_progress(word: Box, element: Box) -> float:
    """Return about how far into its element's text a word starts, from 0 to 1."""
    across = (word[0] - element[0]) / max(element[2] - element[0], 1)
    return (word[1] - element[1] + across * (word[3] - word[1])) / max(element[3] - element[1], 1)
