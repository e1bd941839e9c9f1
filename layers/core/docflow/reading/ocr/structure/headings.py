"""Keep only those headings of a scanned page that head something, and give them their levels.

OCR also reads the large print in logos, photographs and drawings, and a till's large totals.
"""

import re
from collections.abc import Mapping, Sequence

from docflow.layout.headings import HEADING_NUMBER, estimate_level
from docflow.layout.page import Block
from docflow.layout.paragraphs import CAPTION
from docflow.model import geometry
from docflow.reading.ocr.words import MIN_CONFIDENCE, OcrWord, mean_confidence

_START = re.compile(r"[\w\"'“”„‘«¿¡(\[§#$€£]")
_RECEIPT_TITLE_BLOCKS = 2
"""A receipt's only heading is the shop's name, which is among this many first blocks."""
_MAX_STRAY_CHARS = 3
"""A block this short, between a heading and its text, is a speck or a part of a picture."""
_MIN_TEXT_CHARS = 15
"""A shorter block beneath a single word may be another label of a drawing."""
_MAX_INDENT_EM, _MAX_FLUSH_EM = 2.5, 0.5
"""How far apart the left edges or the centres of aligned blocks are, in ems of the body text."""


def settle_headings(
    blocks: Mapping[Block, Sequence[OcrWord]], body_size: float, is_receipt: bool
) -> None:
    """Give each heading its level, or make it a paragraph. The blocks are in reading order."""
    margins = [block.box[0] for block in blocks if _is_running_text(block)]
    after: Block | None = None
    for place, block in reversed(list(enumerate(blocks))):
        if block.kind == "heading":
            is_legible = mean_confidence(blocks[block]) >= MIN_CONFIDENCE and _START.match(
                block.text
            )
            is_flush = any(abs(block.box[0] - x) < _MAX_FLUSH_EM * body_size for x in margins)
            is_placed = (
                place < _RECEIPT_TITLE_BLOCKS
                if is_receipt
                else HEADING_NUMBER.match(block.text)
                or (is_flush and " " in block.text)
                or _heads(block, after, body_size, is_first=not place)
            )
            if is_legible and is_placed:
                block.level = estimate_level(block, body_size)
            else:
                block.kind = "paragraph"
        is_text = block.kind not in ("aside", "footer") and len(block.text) > _MAX_STRAY_CHARS
        after = block if is_text or block.table else after


def _is_running_text(block: Block) -> bool:
    return block.is_long and not CAPTION.match(block.text)


def _heads(heading: Block, after: Block | None, body_size: float, is_first: bool) -> bool:
    """Whether the next block is running text, or stands beneath the heading as its text would."""
    if after is None or _is_running_text(after):
        return is_first or after is not None
    (x, y), slack = geometry.centre(heading.box), _MAX_INDENT_EM * body_size
    is_aligned = abs(heading.box[0] - after.box[0]) < slack
    if CAPTION.match(after.text):
        return is_aligned and " " in heading.text
    is_substantial = after.kind in ("table", "heading") or len(after.text) >= _MIN_TEXT_CHARS
    is_aligned |= abs(x - geometry.centre(after.box)[0]) < slack
    is_aligned |= is_substantial and after.box[0] < x < after.box[2]
    return y < after.box[1] and is_aligned and (is_substantial or is_first or " " in heading.text)
