"""Where, in a stack of lines, one paragraph ends and the next begins."""

import re
from collections.abc import Iterator
from itertools import pairwise

from docflow.layout import lines
from docflow.layout.columns import MARKER
from docflow.layout.stacks import Placed
from docflow.text import prose

BULLET = re.compile(r"[•◦▪▫●○■□█◆◇♦❖►▶▸➢➤‣⁃∙·\ue000-\uf8ff]\s*(?=\S)|[-–*] (?=[^\W\d])")
"""Symbol fonts put their bullets in the private-use area."""
SENTENCE_END = re.compile(r"[.!?:。！？：؟।][\"'”’»)\]⁰¹²³⁴-⁹]*$")
_SUBSECTION = re.compile(r"(\d{1,2}|[A-Z])(\.\d{1,2})+\.? +[A-Z]")
LEADER = re.compile(r"(\. ?){4}")
"""The dots that lead to a page number."""

# Lengths are in ems.
_ADDED_SPACE = 0.25
_LOOSE_PITCH = 1.75
_INDENT = 0.6
_TAB = 4
_SIZE_STEP = 0.07

_NEIGHBOURS = 3
_LONGEST_NUMBER = 8


def paragraphs(stack: list[Placed]) -> Iterator[list[Placed]]:
    pitches = [below.middle - line.middle for line, below in pairwise(stack)]
    paragraph = [stack[0]]
    for index, line in enumerate(stack[1:]):
        near = slice(max(0, index - _NEIGHBOURS), index + _NEIGHBOURS + 1)
        is_spaced = _is_spaced(paragraph[-1], line, pitches[near])
        if is_spaced or _starts_anew(paragraph, line, stack[near]):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph


def is_item(text: str) -> bool:
    mark, _, rest = text.partition(" ")
    return bool(BULLET.match(text) or (rest and MARKER.fullmatch(mark)))


def is_tabbed(runs: lines.Line) -> bool:
    """Like an entry of a table of contents or a form. The gap after a number does not count."""
    first = runs[0].text
    worded = runs[1:] if len(first) <= _LONGEST_NUMBER and not first[-1].isalpha() else runs
    return len(worded) > 1 and len(lines.split_at_gaps(worded, _TAB)) > 1


def _is_spaced(last: Placed, line: Placed, pitches: list[float]) -> bool:
    pitch = line.middle - last.middle
    if line.text[0].islower() and not SENTENCE_END.search(last.text):
        # A formula or a raised mark may push the lines of one sentence apart.
        return pitch > min(pitches) + 3 * _ADDED_SPACE * line.size
    usual = sorted(pitches)[len(pitches) // 4]
    if pitch > usual + _ADDED_SPACE * line.size:
        return True
    # Double-spaced text and spaced paragraphs of one line differ only in where sentences end.
    are_sentences = all(SENTENCE_END.search(each.text) for each in (last, line))
    return pitch > _LOOSE_PITCH * line.size and (len(pitches) == 1 or are_sentences)


def _starts_anew(paragraph: list[Placed], line: Placed, near: list[Placed]) -> bool:
    last = paragraph[-1]
    if last.runs[0].tagged_level != line.runs[0].tagged_level or LEADER.search(last.text):
        return True
    is_short = _has_room(last, line, near)
    has_ended = bool(SENTENCE_END.search(last.text))
    if is_item(line.text) and _starts_item(paragraph, line, is_short or has_ended):
        return True
    if last.font.is_fixed_pitch and line.font.is_fixed_pitch and not last.text.endswith("."):
        return False
    is_numbered_heading = last.font.is_bold and last.text[0].isdigit() and len(paragraph) == 1
    if _changes_face(last, line) and (is_short or has_ended or is_numbered_heading):
        return True
    if line.text[0].islower():
        return False
    if abs(last.size - line.size) > _SIZE_STEP * line.size or is_tabbed(last.runs):
        return True
    if last.font.is_bold and line.font.is_bold:
        return bool(_SUBSECTION.match(line.text))
    if has_ended:
        return is_short or _is_shifted(paragraph, line)
    return is_short and not _is_centred(last, line)


def _changes_face(last: Placed, line: Placed) -> bool:
    old, new = last.font, line.font
    return old.is_bold != new.is_bold or old.is_fixed_pitch != new.is_fixed_pitch


def _starts_item(paragraph: list[Placed], line: Placed, may_end: bool) -> bool:
    """A line of prose can start with a dash or a number too."""
    if may_end or (BULLET.match(line.text) and line.text[0] not in "-–*"):
        return True
    first = paragraph[0]
    is_alike = is_item(first.text) and first.text[0].isalpha() == line.text[0].isalpha()
    side = 2 if lines.is_rtl(line.runs) else 0
    if is_alike and abs(first.box[side] - line.box[side]) < _INDENT * line.size:
        return True
    return paragraph[-1].text.endswith((";", "; and", "; or"))


def _has_room(last: Placed, line: Placed, near: list[Placed]) -> bool:
    """Whether the line's first word would have fitted, with ease, on the line before."""
    letters = 1 if prose.UNSPACED_SCRIPT.match(line.text) else len(line.text.partition(" ")[0])
    word = letters / len(line.text) * (line.box[2] - line.box[0])
    if lines.is_rtl(last.runs):
        room = last.box[0] - min(other.box[0] for other in near)
    else:
        room = max(other.box[2] for other in near) - last.box[2]
    return room > word + 2 * line.size


def _is_centred(last: Placed, line: Placed) -> bool:
    left, right = last.box[0] - line.box[0], line.box[2] - last.box[2]
    return abs(left) > line.size and abs(left - right) < line.size


def _is_shifted(paragraph: list[Placed], line: Placed) -> bool:
    """Indented, or back out from a hanging indent. A second line may start anywhere."""
    shift = abs(line.box[0] - paragraph[-1].box[0])
    return len(paragraph) > 1 and shift > _INDENT * line.size
