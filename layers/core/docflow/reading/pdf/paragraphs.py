"""Text blocks as elements: paragraphs, list items and code."""

import re
from collections.abc import Iterator

from docflow.model.elements import Category, Element
from docflow.reading import prose
from docflow.reading.pdf import lines
from docflow.reading.pdf.layer import Block
from docflow.reading.pdf.lines import Line

_CLAUSE_NUMBER = re.compile(r"\(?(\d{1,3}(\.\d+)*|[a-zA-Z]|[ivx]{2,4})[.)]|\d{1,3}(\.\d+)+")


def regrouped(blocks: list[Block]) -> list[Block]:
    """Start an item at each number in the margin, and give it the lines that hang beneath."""
    result: list[Block] = []
    for block in blocks:
        if block.kind != "paragraph":
            result.append(block)
            continue
        rest = None
        for line in lines.in_sequence(block.runs):
            if _is_numbered(line):
                rest = None
                result.append(Block("clause", block.box, [*line]))
            elif result and result[-1].kind == "clause" and _hangs_under(line, result[-1]):
                result[-1].runs += line
            elif rest:
                rest.runs += line
            else:
                result.append(rest := Block("paragraph", block.box, [*line], block.proposal))
    for block in result:
        if block.runs and block.kind != "table":
            block.box = lines.box(block.runs)
    return result


def element(block: Block) -> Element:
    if block.kind == "code":
        return Element(Category.CODE_SNIPPET, "\n".join(_indented(block)), bbox=block.box)
    if block.kind == "grid_fallback":
        text = "\n".join(map(lines.text, lines.in_sequence(block.runs)))
        return Element(Category.UNCATEGORIZED_TEXT, text, bbox=block.box)
    text = lines.running_text(block.runs)
    if block.kind == "clause":
        return Element(Category.LIST_ITEM, text, 1, block.box)
    if block.kind == "list_item" and (item := block.proposal):
        if not item.ordered and not text[:1].isalnum():
            text = text[1:].lstrip() or text
        return Element(Category.LIST_ITEM, text, (item.level or 0) + 1, block.box)
    return prose.paragraph(text, block.box)


def _is_numbered(line: Line) -> bool:
    if len(line) < 2 or not _CLAUSE_NUMBER.fullmatch(line[0].shown):
        return False
    return line[1].box[0] - line[0].box[2] > line[0].size / 2 and line[1].shown[0].isalpha()


def _hangs_under(line: Line, clause: Block) -> bool:
    first, last = line[0], clause.runs[-1]
    is_aligned = abs(first.box[0] - clause.runs[1].box[0]) < first.size / 2
    return is_aligned and 0 < first.box[1] - last.box[1] < 1.7 * first.size


def _indented(block: Block) -> Iterator[str]:
    for line in lines.in_sequence(block.runs):
        x0, _, x1, _ = line[0].box
        pitch = max((x1 - x0) / len(line[0].shown), 1)
        yield " " * round((x0 - block.box[0]) / pitch) + lines.text(line)
