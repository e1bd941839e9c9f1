"""Text blocks and their elements: paragraphs, list items and code."""

import re
from collections.abc import Iterator

from docflow.layout import breaks, floats, lines
from docflow.layout.page import MAX_LABEL_CHARS, Block
from docflow.layout.stacks import Placed
from docflow.model import geometry
from docflow.model.elements import Category, Element
from docflow.text import prose
from docflow.text.classify import classify

_LETTERS = re.compile(r"[^\W\d_]+")
_PLAIN_WORD = re.compile(r"[^\W\d_]+([-'’][^\W\d_]*)?[.,;:!?]?")
_PLAIN_SHARE = 0.85
_MOST_INTERRUPTIONS = 8


def block(paragraph: list[Placed], page_text: str) -> Block:
    runs = [run for line in paragraph for run in line.runs]
    text = _unwrapped([line.text for line in paragraph], page_text)
    kind = "list_item" if breaks.is_item(text) else "paragraph"
    if lines.common_font(runs).is_fixed_pitch and not _is_typewritten(text):
        kind = "code"
    box = geometry.union([line.box for line in paragraph])
    return Block(
        kind, box, runs, text=text, size=lines.dominant_size(runs), line_count=len(paragraph)
    )


def nest(blocks: list[Block]) -> None:
    """Give each list item its level: one deeper than the last item that starts further left."""
    margins: list[float] = []
    last: Block | None = None
    for block in blocks:
        if block.kind != "list_item":
            margins = [left for left in margins if left < block.box[0] - block.size]
            continue
        if last and block.box[1] < last.box[1]:
            margins = []
        # Numbers of several digits are flush right, so they start a little further left.
        margins = [left for left in margins if left < block.box[0] - block.size] + [block.box[0]]
        block.level, last = len(margins), block


def continued(blocks: list[Block]) -> list[Block]:
    """Join a sentence that runs on in the next column, past any notes, pictures and tables."""
    result: list[Block] = []
    for block in blocks:
        recent = reversed(result[-_MOST_INTERRUPTIONS:])
        start = next((other for other in recent if other.size >= block.size), None)
        if start and _runs_on(start, block):
            start.text = prose.join_lines([start.text, block.text])
            start.runs += block.runs
            start.line_count += block.line_count
        else:
            result.append(block)
    return result


def _unwrapped(texts: list[str], page_text: str) -> str:
    """A hyphen at the end of a line stays if the page has the same compound within a line."""
    joined = texts[:1]
    for text in texts[1:]:
        end = joined[-1].rpartition(" ")[2]
        if end.endswith("-") and (rest := _LETTERS.match(text)) and end + rest[0] in page_text:
            joined[-1] += text
        else:
            joined.append(text)
    return prose.join_lines(joined)


def _is_typewritten(text: str) -> bool:
    words = text.split()
    plain = sum(bool(_PLAIN_WORD.fullmatch(word)) for word in words)
    return len(text) > MAX_LABEL_CHARS and plain > _PLAIN_SHARE * len(words)


def _runs_on(start: Block, rest: Block) -> bool:
    return (
        rest.kind == "paragraph"
        and start.kind in ("paragraph", "list_item")
        and start.size == rest.size
        and start.runs[-1].box[1] > rest.box[1]
        and start.is_long
        and not breaks.SENTENCE_END.search(start.text[-8:])
        and rest.text[0].islower()
    )


def element(block: Block) -> Element:
    if block.kind == "code":
        return Element(Category.CODE_SNIPPET, "\n".join(_indented(block)), bbox=block.box)
    if block.kind == "list_item":
        bullet = breaks.BULLET.match(block.text)
        text = block.text[bullet.end() if bullet else 0 :]
        return Element(Category.LIST_ITEM, text, block.level or 1, block.box)
    if floats.CAPTION.match(block.text):
        return Element(Category.FIGURE_CAPTION, block.text, bbox=block.box)
    return classify(block.text or lines.join_as_paragraph(block.runs), block.box)


def _indented(block: Block) -> Iterator[str]:
    for line in lines.split_into_lines(block.runs):
        x0, _, x1, _ = line[0].box
        pitch = max((x1 - x0) / len(line[0].text), 1)
        yield " " * round((x0 - block.box[0]) / pitch) + lines.join_runs(line)
