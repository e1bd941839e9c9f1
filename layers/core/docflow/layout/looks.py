"""Whether a block looks like a heading: short, no sentence, and unlike the text that it heads."""

import re
from dataclasses import dataclass
from typing import Self

from docflow.layout import breaks, floats, fonts, lines
from docflow.layout.fonts import FontStyle
from docflow.layout.page import Block

# Sizes are relative to that of the text.
DISPLAY = 1.45
_LARGER = 1.12
_SMALLER = 0.88
_SMALL_PRINT = 0.75

NUMBER = re.compile(
    r"(?:(?i:chapter|section|part|appendix|annex|article) (?:\d+|[IVXL]+|[A-Z])\b[.:]?"
    r"|(?:\d{1,2}|[A-Z])(?:\.\d{1,2})+\.?|\d{1,2}\.?|[IVX]+\.|[A-Z]\.)(?: |$)"
)
"""What a heading may start with."""
WORD = re.compile(r"[^\W\d_]{2}\w|[\u3040-\ud7a3]{2}")
_NOT_IN_HEADINGS = re.compile(r"[@=]|://|www\.|[,;，；]$")
_FULL_STOP = re.compile(r"[.。।][\"”’]?$")


@dataclass(frozen=True)
class _Look:
    """A block as against the text beneath it."""

    number: str
    words: str
    font: FontStyle
    size: float
    is_bold: bool
    is_other_font: bool

    @classmethod
    def of(cls, block: Block, text: Block | None, body_size: float) -> Self:
        number = found[0] if (found := NUMBER.match(block.text)) else ""
        face = lines.common_font(block.runs)
        usual = lines.dominant_font(text.runs) if text else fonts.PLAIN
        return cls(
            number.strip(),
            block.text[len(number) :],
            face,
            block.size / max(text.size if text else 0, body_size),
            face.is_bold and not usual.is_bold,
            face.name not in ("", usual.name),
        )

    @property
    def is_large(self) -> bool:
        return self.size >= _LARGER

    @property
    def is_strong(self) -> bool:
        return self.is_bold or self.is_large


def could_head(block: Block) -> bool:
    """By its wording alone."""
    text = block.text
    return bool(
        WORD.search(text)
        and not (_NOT_IN_HEADINGS.search(text) or breaks.LEADER.search(text))
        and not (floats.CAPTION.match(text) or breaks.BULLET.match(text))
        and not any(map(breaks.is_tabbed, lines.split_into_lines(block.runs)))
    )


def heads(block: Block, before: Block | None, after: Block | None, body_size: float) -> bool:
    """The less there is beneath it that needs a heading, the more it must stand out."""
    text = after if after and _is_prose(after, body_size) else None
    look = _Look.of(block, text, body_size)
    if block.size < _SMALLER * (text.size if text else body_size) or _is_sentence(block, look):
        return False
    if look.is_strong and (look.number or text):
        return True
    if text:
        return _is_quiet_heading(block, look, before, text)
    if after is None:
        return False
    if after.kind == "heading":
        is_marked = "." in look.number and (look.font.is_italic or look.words.isupper())
        stands_out = is_marked or look.is_bold or look.size >= DISPLAY
        return stands_out and block.size >= _SMALLER * after.size
    is_loud = look.is_bold and (look.is_large or look.words.isupper())
    return is_loud or (look.is_strong and is_content(after, body_size))


def is_content(block: Block, body_size: float) -> bool:
    """Unlike the lines of a cover or the labels of a drawing."""
    return (
        block.kind in ("table", "list_item", "code")
        or _is_prose(block, body_size)
        or bool(breaks.SENTENCE_END.search(block.text))
    )


def _is_prose(block: Block, body_size: float) -> bool:
    return block.is_long and block.kind != "heading" and block.size >= _SMALL_PRINT * body_size


def _is_sentence(block: Block, look: _Look) -> bool:
    if look.size >= DISPLAY:
        return False
    is_backed = bool(look.number) or look.is_large
    is_subsection = "." in look.number.rstrip(".")
    return (
        block.line_count > (3 if is_backed else 2)
        or (look.words[:1].islower() and not (look.is_bold and is_backed))
        or (bool(_FULL_STOP.search(look.words)) and not is_subsection)
    )


def _is_quiet_heading(block: Block, look: _Look, before: Block | None, text: Block) -> bool:
    """Neither bold nor large, but in capitals or in a font of its own."""
    if look.font.is_fixed_pitch or text.text[0].islower() or text.text.isupper():
        return False
    if "." in look.number:
        return look.is_other_font or look.words.isupper()
    if block.line_count > 1 or block.is_long or look.words.endswith((":", "：")):
        return False
    # An author's name is in a font of its own too, but follows no sentence.
    is_apart = not before or before.kind != "paragraph" or breaks.SENTENCE_END.search(before.text)
    return look.words.isupper() or bool(
        look.is_other_font and is_apart and look.words[:1].isupper()
    )
