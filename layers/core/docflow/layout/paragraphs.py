"""Turn lines into paragraphs, list items and code blocks.

`group_lines` gathers the lines that stand one beneath the other, `split_paragraphs` cuts each group
where a paragraph ends, and `build_block` makes a block of each part. Once the blocks are in reading
order, `join_continuations`, `join_caption_labels` and `set_list_levels` finish them.
"""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from docflow.layout import lines
from docflow.layout.columns import ITEM_NUMBER
from docflow.layout.fonts import FontStyle
from docflow.layout.lines import Line
from docflow.layout.page import ENTRY, Block, BlockKind
from docflow.layout.params import PARAGRAPHS
from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.text import prose

BULLET = re.compile(
    r"[•◦▪▫●○■□█◆◇♦❖►▶▸➢➤‣⁃∙·\ue000-\uf8ff]\s*(?=\S)|[-–*] (?=[^\W\d])"
    r"|\ufffd (?=[^\W\d_a-z][\w ])"
)
"""A printed bullet. It allows more than `patterns.BULLET`, because a page has no list markup:
any dingbat, a dash, the whole private-use area, where symbol fonts put their bullets, and an
unknown glyph before a sentence."""
_CAPTION_LABEL = re.compile(
    r"(?:(?i:fig(ure|ura|\.)?|tab(le|la|elle|ell?a|leau|\.)|abb(ildung|\.)|algorithm|listing|exhibit"
    r"|chart|scheme|cuadro|gráfico|рис(унок|\.)|таблица|example(?= \d+-\d))"
    r"|[<\[]?(?:[表图圖図표]|그림))"
    r" ?([A-Z]{1,2}[.-]?)?[\dIVX]+[a-z]?([.-]\d+)*[>\]]?"
)
CAPTION = re.compile(rf"{_CAPTION_LABEL.pattern}($|[.:]|\s+[^a-zа-я])|(?i:sources?|table)[.:] ")
"""The start of a printed caption. It allows more than `patterns.CAPTION`, because in print the
label is often set off by its font alone, and a missed caption in bold would become a heading."""
DOT_LEADER = re.compile(r"(\. ?){4}")
"""The row of dots that leads to a page number in a table of contents."""

_SENTENCE_END = re.compile(r"[.!?:。！？：؟।][\"'”’»)\]⁰¹²³⁴-⁹]*$")
_ENDS_IN_HYPHEN = re.compile(r"[^\W_][-\xad]$")
CHECK_MARK = re.compile(r"[☐☑☒✓✔✗✘]\s*(?=\S)")
"""A box or a tick before an item. Unlike a bullet, it stays in the text."""
_SUBSECTION = re.compile(r"(\d{1,2}|[A-Z])(\.\d{1,2})+\.? +[A-Z]")
_ADDRESSES = re.compile(
    r"(?:\W?\d{0,3}|[⁰¹²³⁴-⁹]+) ?(?:(?:https?://|www\.|[\w.+-]{1,64}@)\S+(?: |$))+"
)
_COMMENT_STARTS = "#", "//", "/*", "--", '"""', "<!--"
_PROSE_WORD = re.compile(r"[^\W\d_]+([-'’][^\W\d_]*)?[.,;:!?]?")


def ends_sentence(text: str) -> bool:
    """Whether the text ends a sentence or a lead-in, even before a quote or a footnote mark."""
    return bool(_SENTENCE_END.search(text))


@dataclass(eq=False, slots=True)
class TextLine:
    """A line of runs, with its text and measurements worked out once."""

    runs: Line
    text: str
    box: Box
    size: float
    middle: float
    """The vertical centre of its longest run, which a superscript does not move."""
    font: FontStyle

    @classmethod
    def from_runs(cls, runs: Line) -> Self:
        """Measure a line whose runs are in reading order."""
        main = max(runs, key=lambda run: len(run.text)) if len(runs) > 1 else runs[0]
        middle = (main.box[1] + main.box[3]) / 2
        if len(runs) == 1:
            return cls(runs, main.text, main.box, main.size, middle, main.font)
        box, size = geometry.union([run.box for run in runs]), lines.dominant_size(runs)
        return cls(runs, lines.join_runs(runs), box, size, middle, lines.common_font(runs))


def group_lines(page_lines: list[Line]) -> list[list[TextLine]]:
    """Group the lines that stand one beneath the other and have about the same font size.

    A group ends at a line that has several lines directly beneath it, as above two columns, and
    before a line that has several directly above it.
    """
    ordered = sorted(map(TextLine.from_runs, page_lines), key=lambda line: line.middle)
    above = {line: _lines_above(ordered, index) for index, line in enumerate(ordered)}
    count_below = Counter(other for others in above.values() for other in others)
    groups: list[list[TextLine]] = []
    by_last_line: dict[TextLine, list[TextLine]] = {}
    for line, others in above.items():
        if len(others) == 1 and count_below[others[0]] == 1:
            group = by_last_line.pop(others[0])
        else:
            groups.append(group := [])
        group.append(line)
        by_last_line[line] = group
    return groups


def _lines_above(ordered: list[TextLine], index: int) -> list[TextLine]:
    """Return the lines of about its size that are directly above a line, with nothing between."""
    line = ordered[index]
    found: list[TextLine] = []
    for place in range(index - 1, -1, -1):
        other = ordered[place]
        if line.middle - other.middle > PARAGRAPHS.max_pitch_em * line.size:
            break
        if _overlaps_horizontally(line, other) and not any(
            _overlaps_horizontally(other, nearer) for nearer in found
        ):
            found.append(other)
    tolerance = PARAGRAPHS.group_size_tolerance_em * line.size
    return [other for other in found if abs(other.size - line.size) <= tolerance]


def _overlaps_horizontally(a: TextLine, b: TextLine) -> bool:
    return a.box[0] < b.box[2] and b.box[0] < a.box[2]


def split_paragraphs(group: list[TextLine]) -> Iterator[list[TextLine]]:
    """Split a group of lines wherever spacing, indents, fonts or wording start a new paragraph."""
    pitches = [below.middle - line.middle for line, below in pairwise(group)]
    paragraph = [group[0]]
    for index, line in enumerate(group[1:]):
        near = slice(max(0, index - PARAGRAPHS.context_lines), index + PARAGRAPHS.context_lines + 1)
        is_spaced = _has_space_above(paragraph[-1], line, pitches[near])
        is_entry = any(ENTRY in run.marks for run in paragraph[-1].runs + line.runs)
        if is_spaced or is_entry or _starts_paragraph(paragraph, line, group[near]):
            yield paragraph
            paragraph = []
        paragraph.append(line)
    yield paragraph


def has_tab(line: Line) -> bool:
    """Whether a line has a wide gap, as in a form, other than the one after a leading number."""
    first = line[0].text
    is_numbered = len(first) <= PARAGRAPHS.max_number_chars and not first[-1].isalpha()
    words = line[1:] if is_numbered else line
    return len(words) > 1 and len(lines.split_at_gaps(words, PARAGRAPHS.min_tab_em)) > 1


def _has_space_above(last: TextLine, line: TextLine, pitches: list[float]) -> bool:
    """Whether the space above `line` starts a paragraph, given the pitches of nearby lines."""
    pitch = line.middle - last.middle
    if line.text[0].islower() and not ends_sentence(last.text):
        return pitch > min(pitches) + PARAGRAPHS.min_extra_pitch_mid_sentence_em * line.size
    usual = sorted(pitches)[int(len(pitches) * PARAGRAPHS.usual_pitch_quantile)]
    if pitch > usual + PARAGRAPHS.min_extra_pitch_em * line.size:
        return True
    # Double-spaced text and spaced paragraphs of one line differ only in where sentences end.
    return pitch > PARAGRAPHS.min_loose_pitch_em * line.size and (
        len(pitches) == 1 or (ends_sentence(last.text) and ends_sentence(line.text))
    )


def _starts_paragraph(paragraph: list[TextLine], line: TextLine, near: list[TextLine]) -> bool:
    """Whether a line at the usual pitch starts a new paragraph. Stronger evidence comes first."""
    last = paragraph[-1]
    if last.runs[0].tagged_level != line.runs[0].tagged_level or DOT_LEADER.search(last.text):
        return True
    is_short, has_ended = _is_short(last, line, near), ends_sentence(last.text)
    if _has_marker(line.text) and (is_short or has_ended or _starts_item(paragraph, line)):
        return True
    if last.font.is_fixed_pitch and line.font.is_fixed_pitch and not last.text.endswith("."):
        return False
    is_numbered_heading = last.font.is_bold and last.text[0].isdigit() and len(paragraph) == 1
    if _changes_font(last, line) and (is_short or has_ended or is_numbered_heading):
        return True
    if line.text[0].islower() or _ENDS_IN_HYPHEN.search(last.text[-2:]):
        return False
    if abs(last.size - line.size) > PARAGRAPHS.size_tolerance_em * line.size or has_tab(last.runs):
        return True
    if _ends_hanging_indent(paragraph, line):
        return True
    if last.font.is_bold and line.font.is_bold:
        return bool(_SUBSECTION.match(line.text))
    if has_ended:
        return is_short or _changes_indent(paragraph, line)
    return is_short and not _is_centred(last, line)


def _has_marker(text: str) -> bool:
    """Whether the text starts with a bullet or an item's number."""
    first, _, rest = text.partition(" ")
    return bool(
        BULLET.match(text) or CHECK_MARK.match(text) or (rest and ITEM_NUMBER.fullmatch(first))
    )


def _starts_item(paragraph: list[TextLine], line: TextLine) -> bool:
    """Whether a marker after a full line starts an item, and is not a dash or number in prose."""
    if CHECK_MARK.match(line.text) or (BULLET.match(line.text) and line.text[0] not in "-–*"):
        return True
    first = paragraph[0]
    is_alike = _has_marker(first.text) and first.text[0].isalpha() == line.text[0].isalpha()
    side = 2 if lines.is_rtl(line.runs) else 0
    if is_alike and abs(first.box[side] - line.box[side]) < PARAGRAPHS.min_indent_em * line.size:
        return True
    is_outdented = line.box[0] < first.box[0] - PARAGRAPHS.min_indent_em * line.size
    is_sentence = line.text.partition(" ")[2][:1].isupper()
    if is_outdented and is_sentence and not side and _has_marker(first.text):  # Of an outer list.
        return True
    return paragraph[-1].text.endswith((";", "; and", "; or"))


def _changes_font(last: TextLine, line: TextLine) -> bool:
    old, new = last.font, line.font
    return old.is_bold != new.is_bold or old.is_fixed_pitch != new.is_fixed_pitch


def _is_short(last: TextLine, line: TextLine, near: list[TextLine]) -> bool:
    """Whether the first word of `line` would easily have fitted at the end of `last`."""
    letters = 1 if prose.UNSPACED_SCRIPT.match(line.text) else len(line.text.partition(" ")[0])
    word_width = letters / len(line.text) * (line.box[2] - line.box[0])
    if lines.is_rtl(last.runs):
        room = last.box[0] - min(other.box[0] for other in near)
    else:
        room = max(other.box[2] for other in near) - last.box[2]
    return room > word_width + PARAGRAPHS.min_spare_width_em * line.size


def _is_centred(last: TextLine, line: TextLine) -> bool:
    left, right = last.box[0] - line.box[0], line.box[2] - last.box[2]
    return abs(left) > line.size and abs(left - right) < line.size


def _changes_indent(paragraph: list[TextLine], line: TextLine) -> bool:
    """Whether a line is indented, or ends a hanging indent. A second line may start anywhere."""
    shift = abs(line.box[0] - paragraph[-1].box[0])
    return len(paragraph) > 1 and shift > PARAGRAPHS.min_indent_em * line.size


def _ends_hanging_indent(paragraph: list[TextLine], line: TextLine) -> bool:
    """Whether a line returns from the paragraph's indent to where its first line starts."""
    first, last, indent = paragraph[0], paragraph[-1], PARAGRAPHS.min_indent_em * line.size
    return (
        len(paragraph) > 1 + ends_sentence(first.text)  # Or the second line began a paragraph.
        and abs(line.box[0] - first.box[0]) < indent / 2
        and all(indent < each.box[0] - line.box[0] for each in paragraph[1:])
        and not (_is_centred(last, line) or lines.is_rtl(line.runs))
    )


def build_block(paragraph: list[TextLine], source_text: str) -> Block:
    """Return the lines as a paragraph, a list item or a code block."""
    runs = [run for line in paragraph for run in line.runs]
    text = prose.join_lines([line.text for line in paragraph], source_text)
    kind: BlockKind = "list_item" if _has_marker(text) else "paragraph"
    if lines.common_font(runs).is_fixed_pitch and not (
        _is_typewritten_prose(text) or all(_ADDRESSES.fullmatch(line.text) for line in paragraph)
    ):
        kind = "code"
    box, size = geometry.union([line.box for line in paragraph]), lines.dominant_size(runs)
    return Block(kind, box, runs, text=text, size=size, line_count=len(paragraph))


def _is_typewritten_prose(text: str) -> bool:
    words = text.split()
    count = sum(bool(_PROSE_WORD.fullmatch(word)) for word in words)
    is_long = len(text) > PARAGRAPHS.max_label_chars and not text.startswith(_COMMENT_STARTS)
    return is_long and count > PARAGRAPHS.min_prose_word_share * len(words)


def join_continuations(blocks: list[Block]) -> list[Block]:
    """Join each sentence that continues in the next column, past any notes, pictures and tables."""
    result: list[Block] = []
    for block in blocks:
        recent = reversed(result[-PARAGRAPHS.max_interrupting_blocks :])
        start = next((other for other in recent if other.size >= block.size), None)
        if start and _is_continued_by(start, block):
            start.absorb(block, prose.join_lines([start.text, block.text]))
        else:
            result.append(block)
    return result


def _is_continued_by(start: Block, rest: Block) -> bool:
    return (
        rest.kind == "paragraph"
        and start.kind in ("paragraph", "list_item")
        and start.size == rest.size
        and start.runs[-1].box[1] > rest.box[1]
        and start.is_long
        and not ends_sentence(start.text[-8:])
        and rest.text[0].islower()
    )


def join_caption_labels(blocks: list[Block]) -> list[Block]:
    """Join a label on a line of its own, such as "Table 1", to the caption's text beneath it."""
    result: list[Block] = []
    for block in blocks:
        if result and _is_label_of(label := result[-1], block):
            label.absorb(block, f"{label.text} {block.text}")
        else:
            result.append(block)
    return result


def _is_label_of(label: Block, block: Block) -> bool:
    return (
        label.kind == block.kind == "paragraph"
        and bool(_CAPTION_LABEL.fullmatch(label.text.rstrip(".:")))
        and abs(block.box[1] - label.box[3]) < PARAGRAPHS.max_caption_gap_em * label.size
        and not CAPTION.match(block.text)
    )


def set_list_levels(blocks: list[Block]) -> None:
    """Give each list item its level: one deeper than the last item that starts further left."""
    starred = [block for block in blocks if block.kind == "list_item" and block.text[0] == "*"]
    if len(starred) == 1:  # It is a note, whose mark stays.
        starred[0].kind = "paragraph"
    indents: list[float] = []
    last: Block | None = None
    for block in blocks:
        # Numbers of several digits are flush right, so they start up to an em further left.
        indents = [left for left in indents if left < block.box[0] - block.size]
        if block.kind == "list_item":
            is_new_column = last and block.box[1] < last.box[1]
            indents = [block.box[0]] if is_new_column else [*indents, block.box[0]]
            block.level, last = len(indents), block
