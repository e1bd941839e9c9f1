"""Restore what liteparse flattens to ASCII: dashes, curly quotes, superscripts and subscripts.

PDFium's text has them. Each run that lies over such a character is looked up there.
"""

import re
from collections.abc import Iterator

from docflow.layout.page import PageContent, Run
from docflow.model import geometry
from docflow.reading.pdf.chars import PageChars
from docflow.reading.pdf.repair import graphemes
from docflow.text import superscripts

_TYPOGRAPHIC = "‘’‚‛′“”„‟″‐‑‒–—―−"
# PDFium writes a hyphen at the end of a line as U+0002 or U+FFFE.
_FLATTENED = dict(zip(_TYPOGRAPHIC + "\x02\ufffe", "'''''\"\"\"\"\"---------", strict=True))
_TO_FLATTEN = re.compile(f"[{''.join(_FLATTENED)}]")
_LOST = re.compile(f"[{_TYPOGRAPHIC}]")
_TOKEN = re.compile(r"\S+")
_NUMBER = re.compile(r"[-−+0-9][0-9]*(?<=[0-9])")
_UNMAPPED = re.compile(r"[\x00-\x08\x0e-\x1f]")


def find_spellings(chars: PageChars) -> dict[int, str]:
    """Return the right spelling of each such character, by its index in PDFium's text."""
    text = chars.text
    spellings = {found.start(): found[0] for found in _LOST.finditer(text)}
    spellings.update(_shifted_digits(chars))
    unmapped = (found.start() for found in _UNMAPPED.finditer(text) if found[0] != "\x02")
    spellings.update((index, "−") for index in unmapped if _is_minus_sign(chars, index))
    return spellings


def repair(page: PageContent, chars: PageChars, spellings: dict[int, str]) -> None:
    """Copy the spellings into the runs, expand ligatures, and mark unmapped characters."""
    flat = _flatten(chars.text)
    waiting = list(page.runs)
    for index in spellings:
        x, y = chars.centre(index)
        for run in waiting:
            if geometry.contains(run.box, x, y) and _respell(run, flat, index, spellings):
                waiting.remove(run)
                break
    for run in page.runs:
        if not (run.text.isascii() and run.text.isprintable()):
            run.text = _UNMAPPED.sub("\ufffd", graphemes.to_plain_letters(run.text))


def _flatten(text: str) -> str:
    return _TO_FLATTEN.sub(lambda match: _FLATTENED[match[0]], text)


def _respell(run: Run, flat: str, index: int, spellings: dict[int, str]) -> bool:
    """Find the run in the text around `index`, however spaced, and copy the spellings into it."""
    size, alike = len(run.text), _flatten(run.text)
    if (found := flat.find(alike, max(0, index - size + 1), index + size)) >= 0:
        run.text = "".join(map(spellings.get, range(found, found + size), run.text))
        return True
    reach = 2 * size
    start = max(0, index - reach)
    window = _TOKEN.finditer(flat, start, index + reach)
    places = [place for word in window for place in range(*word.span())]
    wanted = "".join(alike.split())
    at = places.index(index)
    ink = "".join(flat[start : index + reach].split())
    found = ink.find(wanted, max(0, at - len(wanted) + 1), at + len(wanted))
    if found < 0:
        return False
    own = iter(places[found:])
    run.text = "".join([c if c.isspace() else spellings.get(next(own), c) for c in run.text])
    return True


def _is_minus_sign(chars: PageChars, index: int) -> bool:
    """Whether an unmapped glyph is a flat bar. Mathematical fonts often leave minus unmapped."""
    left, top, right, bottom = chars.ink_box(index)
    return right - left > 4 * (bottom - top) > 0 and bottom < chars.baseline(index)


def _shifted_digits(chars: PageChars) -> Iterator[tuple[int, str]]:
    text = chars.text
    for number in _NUMBER.finditer(text):
        start, end = number.span()
        # PDFium may break the line before a raised character.
        base = start - 3 if text.endswith("\r\n", 0, start) else start - 1
        if base < 0 or text[base].isspace() or not _is_beside(chars, base, start):
            base = start
        if base == end - 1 or chars.baseline(base) == chars.baseline(end - 1):
            continue
        for index in range(start, end):
            if shift := _shift(chars, base, index):
                write = superscripts.superscript if shift > 0 else superscripts.subscript
                yield index, write(text[index])


def _is_beside(chars: PageChars, base: int, index: int) -> bool:
    _, top, right, bottom = chars.box(base)
    return abs(chars.box(index)[0] - right) < (bottom - top) / 3


def _shift(chars: PageChars, base: int, index: int) -> int:
    """Return 1 for a superscript of the character at `base`, -1 for a subscript, or else 0."""
    size, own = chars.size(base), chars.size(index)
    rise = chars.baseline(base) - chars.baseline(index)
    is_level = chars.angle(index) % 360 == 0
    if is_level and own < 0.85 * size and 0.08 * size < abs(rise) < 0.7 * size:
        return 1 if rise > 0 else -1
    return 0
