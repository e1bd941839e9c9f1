"""Text blocks and their elements: paragraphs, list items and code."""

from collections.abc import Iterator

from docflow.model.elements import Category, Element
from docflow.reading import boxes, prose
from docflow.reading.pdf import breaks, lines
from docflow.reading.pdf.layer import Block
from docflow.reading.pdf.stacks import Placed

_MOST_INTERRUPTIONS = 8
_SHORTEST_OPENING = 60
"""Characters. Anything shorter that lacks a full stop is more likely a label."""


def block(paragraph: list[Placed]) -> Block:
    runs = [run for line in paragraph for run in line.runs]
    text = prose.unwrapped(line.text for line in paragraph)
    kind = "list_item" if breaks.is_item(text) else "paragraph"
    if lines.face(runs).is_fixed_pitch:
        kind = "code"
    box = boxes.rounded(boxes.union([line.box for line in paragraph]))
    return Block(kind, box, runs, text=text, size=lines.usual_size(runs), line_count=len(paragraph))


def continued(blocks: list[Block]) -> list[Block]:
    """Join a sentence that runs on in the next column, past any notes, pictures and tables."""
    result: list[Block] = []
    for block in blocks:
        recent = reversed(result[-_MOST_INTERRUPTIONS:])
        start = next((other for other in recent if other.size >= block.size), None)
        if start and _runs_on(start, block):
            start.text = prose.unwrapped([start.text, block.text])
            start.box = boxes.union([start.box, block.box])
            start.runs += block.runs
            start.line_count += block.line_count
        else:
            result.append(block)
    return result


def _runs_on(start: Block, rest: Block) -> bool:
    return (
        rest.kind == "paragraph"
        and start.kind in ("paragraph", "list_item")
        and start.size == rest.size
        and start.runs[-1].box[1] > rest.box[1]
        and len(start.text) > _SHORTEST_OPENING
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
    return prose.paragraph(block.text or lines.running_text(block.runs), block.box)


def _indented(block: Block) -> Iterator[str]:
    for line in lines.in_sequence(block.runs):
        x0, _, x1, _ = line[0].box
        pitch = max((x1 - x0) / len(line[0].shown), 1)
        yield " " * round((x0 - block.box[0]) / pitch) + lines.text(line)
