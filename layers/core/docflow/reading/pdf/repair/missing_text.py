"""Restore, from PDFium's characters, the text that liteparse leaves out.

liteparse drops lone numbers in the margins, words that touch a drop cap or a ligature, and thin
letters from rotated text.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import groupby

from docflow.layout.page import PageContent, Run
from docflow.model import geometry
from docflow.reading.pdf.chars import PageChars, estimate_font_size, nearest_angle

_LINE = re.compile(r"[^\r\n]+")
_TOKEN = re.compile(r"[^\s\x02\ufffe]+[\x02\ufffe]?")
_WORD = re.compile(r"[^\W_]+")
_STRIP_HEIGHT_PT = 20
_SHEAR_ANGLES = (15, 345)
"""The angles that liteparse gives to level text in an upright font that is sheared into italics."""


def repair(page: PageContent, chars: PageChars) -> None:
    """Add the missing text to the page's runs."""
    if any(run.angle for run in page.runs):
        _replace_rotated_runs(page, chars)
    spans: list[tuple[int, int]] = []
    missing = list(_find_missing_words(page, chars.text))
    strips = _runs_by_strip(page) if missing else {}
    for start, end in missing:
        head, tail = (_run_over(strips, chars, index) for index in (start, end - 1))
        if not (head or tail):
            is_next = spans and spans[-1][1] == start - 1 and _follows_a_space(chars, start)
            spans.append((spans.pop()[0] if is_next else start, end))
        elif not (head and tail):
            _complete_word(chars.text[start:end], head, tail)
    page.runs += [run for span in spans for run in _build_run(page, chars, *span)]


def _replace_rotated_runs(page: PageContent, chars: PageChars) -> None:
    rotated = list(_rotated_runs(page, chars))
    # Where PDFium cannot name a glyph, liteparse often can.
    legible = [run for run in rotated if run.raw_text.isprintable()]

    def is_kept(run: Run) -> bool:
        if run.angle in _SHEAR_ANGLES and not any(
            geometry.intersects(run.box, other.box) for other in rotated
        ):
            return False
        return not any(geometry.intersects(run.box, other.box) for other in legible)

    page.runs = [run for run in page.runs if not run.angle or is_kept(run)] + legible


def _rotated_runs(page: PageContent, chars: PageChars) -> Iterator[Run]:
    def angle_at(index: int) -> int:
        return nearest_angle(chars.angle(index))

    for line in _LINE.finditer(chars.text):
        ink = [index for index in range(*line.span()) if not chars.text[index].isspace()]
        if ink and any(map(angle_at, (ink[0], ink[len(ink) // 2], ink[-1]))):
            for angle, group in groupby(ink, angle_at):
                places = list(group)
                if angle:
                    yield from _build_run(page, chars, places[0], places[-1] + 1)


def _find_missing_words(page: PageContent, text: str) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each word that PDFium's text has more often than the runs."""
    # Lines that are alike are set aside first, which is far quicker than finding their words.
    surplus = Counter(map(str.strip, text.splitlines()))
    surplus.subtract([run.raw_text.strip() for run in page.runs])
    drawn, have = (Counter(_WORD.findall(" ".join(s.elements()))) for s in (+surplus, -surplus))
    if lacking := (drawn - have).keys():
        for ink in _TOKEN.finditer(text):
            if ink[0] in lacking or not (
                ink[0].isalnum() or lacking.isdisjoint(_WORD.findall(ink[0]))
            ):
                yield ink.span()


def _runs_by_strip(page: PageContent) -> dict[int, list[Run]]:
    """Index the runs by the horizontal strips that they reach into. A map has thousands."""
    strips = defaultdict(list)
    for run in page.runs:
        top, bottom = _strip_index(run.box[1] - 1), _strip_index(run.box[3] + 1)
        for strip in range(max(top, -1), min(bottom, _strip_index(page.size[1])) + 1):
            strips[strip].append(run)
    return strips


def _strip_index(y: float) -> int:
    return int(y // _STRIP_HEIGHT_PT)


def _run_over(strips: dict[int, list[Run]], chars: PageChars, index: int) -> Run | None:
    """Return the run over a character, ignoring far larger text that covers it by chance."""
    x, y = chars.centre(index)
    for run in strips.get(_strip_index(y), ()):
        is_over = run.box[1] - 1 <= y <= run.box[3] + 1 and run.box[0] <= x <= run.box[2]
        if is_over and (chars.text[index] in run.raw_text or run.size < 2 * chars.size(index)):
            return run
    return None


def _follows_a_space(chars: PageChars, start: int) -> bool:
    """Whether only an ordinary space separates this word from the one before."""
    before, own = chars.box(start - 2), chars.box(start)
    return abs(own[0] - before[2]) < chars.size(start) / 2 > abs(own[3] - before[3])


def _complete_word(word: str, head: Run | None, tail: Run | None) -> None:
    """Give the rest of the word to the run that has one end of it."""
    for cut in range(1, len(word) - 1):
        if tail and tail.text.startswith(word[cut:]) and word[:cut].isalpha():
            tail.raw_text = tail.text = word[:cut] + tail.text
            tail.words = ()
            return
        if head and head.text.endswith(word[:-cut]) and word[-cut:].isalpha():
            head.raw_text = head.text = head.text + word[-cut:]
            head.words = ()
            return


def _build_run(page: PageContent, chars: PageChars, start: int, end: int) -> Iterator[Run]:
    """Yield a run of these characters, unless they are off the page."""
    ink = [index for index in range(start, end) if not chars.text[index].isspace()]
    box = geometry.union(map(chars.box, ink))
    # The first letter may be a drop capital.
    middle = ink[len(ink) // 2]
    if not (angle := nearest_angle(chars.angle(middle))):
        _, top, _, bottom = chars.box(middle)
        box = box[0], top, box[2], bottom
    if geometry.contains((0, 0, *page.size), *geometry.centre(box)):
        # PDFium writes a hyphen at the end of a line as U+0002 or U+FFFE.
        text = re.sub("[ \t\xa0]+", " ", re.sub("[\x02\ufffe]", "-", chars.text[start:end]))
        size = estimate_font_size(chars.size(middle), box, angle)
        spaced = text + " " if chars.text[end : end + 1] == " " else text
        yield Run(spaced, text, box, size, angle, font=chars.font(middle))
