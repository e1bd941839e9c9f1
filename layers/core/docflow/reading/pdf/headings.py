"""Which blocks are headings: those that the file declares, and those that look it.

One looks it when it is short, is no sentence, and stands out from the text that it heads.
"""

import re

from docflow.reading import boxes
from docflow.reading.pdf import breaks, faces, floats, lines
from docflow.reading.pdf.layer import Block
from docflow.reading.pdf.outline import NUMBER, Bookmarks

_LONGEST = 200
_SHORTEST_PROSE = 60
# Sizes are relative to that of the text.
_DISPLAY = 1.45
_LARGER = 1.12
_SMALLER = 0.88
_SMALL_PRINT = 0.75

_WORD = re.compile(r"[^\W\d_]{2}\w|[\u3040-\ud7a3]{2}")
_NOT_IN_HEADINGS = re.compile(r"(\. ?){4}|[@=]|://|www\.|[,;]$")


def marked(
    blocks: list[Block], page_number: int, body_size: float, bookmarks: Bookmarks
) -> list[Block]:
    largest = max((block.size for block in blocks if _WORD.search(block.text)), default=0)
    is_cover = not any(_is_content(block, body_size) for block in blocks)
    flow = [block for block in blocks if block.kind not in ("figure", "aside")]
    # From the foot of the page, since what follows a block decides what it is.
    for before, block, after in reversed(list(zip([None, *flow], flow, [*flow[1:], None]))):
        if not 0 < len(block.text) <= _LONGEST:
            continue
        if level := block.runs[0].tagged_level or bookmarks.level(block.text, page_number):
            block.kind, block.level = "heading", level
        elif _reads_as_heading(block) and (
            block.size == largest >= _DISPLAY * body_size
            or _heads(block, before, None if is_cover else after, body_size)
        ):
            block.kind, block.level = "heading", None
    return _with_labels(blocks)


def _reads_as_heading(block: Block) -> bool:
    text = block.text
    return bool(
        _WORD.search(text)
        and not (_NOT_IN_HEADINGS.search(text) or floats.CAPTION.match(text))
        and not breaks.BULLET.match(text)
        and not any(map(breaks.is_tabbed, lines.in_sequence(block.runs)))
    )


def _heads(block: Block, before: Block | None, after: Block | None, body_size: float) -> bool:
    """Whether the block stands out enough, given what is around it."""
    text = after if after and _is_prose(after, body_size) else None
    text_size = text.size if text else body_size
    text_face = lines.usual_face(text.runs) if text else faces.PLAIN
    size = block.size / max(text_size, body_size)
    face = lines.face(block.runs)
    is_bold, is_large = face.is_bold and not text_face.is_bold, size >= _LARGER
    number = NUMBER.match(block.text)
    words = block.text[number.end() if number else 0 :]
    if block.size < _SMALLER * text_size:
        return False
    if size < _DISPLAY and block.line_count > (3 if number or is_large else 2):
        return False
    if size < _DISPLAY and words[:1].islower() and not (is_bold and (is_large or number)):
        return False
    if (
        size < _DISPLAY
        and words.rstrip('"”’').endswith(".")
        and not (number and "." in number[0].strip(". "))
    ):
        return False
    if number and (is_bold or is_large):
        return True
    if after is None:
        return False
    if after.kind == "heading":
        is_marked = number and "." in number[0] and (face.is_italic or words.isupper())
        return (
            bool(is_marked or is_bold or size >= _DISPLAY) and block.size >= _SMALLER * after.size
        )
    if text is None:
        return (is_bold and (is_large or words.isupper())) or (
            (is_bold or is_large) and _is_content(after, body_size)
        )
    if is_bold or is_large:
        return True
    if face.is_fixed_pitch or text.text[0].islower() or text.text.isupper():
        return False
    is_apart = (
        before is None or before.kind != "paragraph" or breaks.SENTENCE_END.search(before.text)
    )
    is_other = face.name not in ("", text_face.name)
    if number and "." in number[0]:
        return is_other or words.isupper()
    is_short = block.line_count == 1 and len(words) < _SHORTEST_PROSE and not words.endswith(":")
    return is_short and (words.isupper() or bool(is_other and is_apart and words[:1].isupper()))


def _is_prose(block: Block, body_size: float) -> bool:
    is_long = len(block.text) > _SHORTEST_PROSE
    return is_long and block.kind != "heading" and block.size >= _SMALL_PRINT * body_size


def _is_content(block: Block, body_size: float) -> bool:
    """Unlike the lines of a cover or the labels of a drawing."""
    return (
        block.kind in ("table", "list_item", "code")
        or _is_prose(block, body_size)
        or bool(breaks.SENTENCE_END.search(block.text))
    )


def _with_labels(blocks: list[Block]) -> list[Block]:
    """Join "Chapter 4", on a line of its own, to the heading beneath."""
    result: list[Block] = []
    for block in blocks:
        if block.kind == "heading" and result and _is_label(result[-1], block):
            label = result.pop()
            block.text = f"{label.text} {block.text}"
            block.box = boxes.union([label.box, block.box])
        result.append(block)
    return result


def _is_label(block: Block, heading: Block) -> bool:
    is_bare = NUMBER.fullmatch(block.text) and not NUMBER.match(heading.text)
    return bool(is_bare) and (" " in block.text or block.size >= heading.size)
