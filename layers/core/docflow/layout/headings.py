"""Decide which blocks are headings, and what level each has.

A block is a heading if the file's tags or bookmarks say so, or if it looks like one: it is short,
it is not a sentence, and it stands out from the text beneath it.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import NamedTuple, Self

from docflow.layout import fonts, lines
from docflow.layout.fonts import FontStyle
from docflow.layout.page import Block
from docflow.layout.paragraphs import BULLET, CAPTION, DOT_LEADER, ends_sentence, has_tab
from docflow.layout.params import HEADINGS
from docflow.model import geometry

HEADING_NUMBER = re.compile(
    r"(?:(?i:chapter|section|part|appendix|annex|article) (?:\d+|[IVXL]+|[A-Z])\b[.:]?"
    r"|(?:\d{1,2}|[A-Z])(?:\.\d{1,2})+\.?|\d{1,2}\.?|[IVX]+\.|[A-Z]\.)(?: |$)"
)
"""The number that a heading may start with, such as `4.1`, `IV.` or `Chapter 4`."""

BookmarkLevel = Callable[[str], int | None]
"""Returns the level of the bookmark that has a given title and leads to this page, if any."""

_WORD = re.compile(r"[^\W\d_]{2}\w|[\u3040-\ud7a3]{2}")
_NOT_IN_HEADINGS = re.compile(r"[@=]|://|www\.|[,;，；]$")
# Narrower than `patterns.ends_sentence`, because a heading may be a question or an exclamation.
_FULL_STOP = re.compile(r"[.。।][\"”’]?$")


@dataclass(frozen=True)
class HeadingFeatures:
    """How a block differs from the prose beneath it, or from the body text if there is none."""

    number: str
    """The heading's number, such as `4.1`, or an empty string."""
    words: str
    """The text after the number."""
    font: FontStyle
    size_ratio: float
    """The block's font size divided by that of the prose or the body text, whichever is larger."""
    is_bolder: bool
    is_other_font: bool

    @classmethod
    def from_block(cls, block: Block, prose: Block | None, body_size: float) -> Self:
        """Compare a block with the prose beneath it."""
        number = found[0] if (found := HEADING_NUMBER.match(block.text)) else ""
        font = lines.common_font(block.runs)
        prose_font = lines.dominant_font(prose.runs) if prose else fonts.PLAIN
        return cls(
            number.strip(),
            block.text[len(number) :],
            font,
            block.size / (max(prose.size if prose else 0, body_size) or block.size),
            font.is_bold and not prose_font.is_bold,
            font.name not in ("", prose_font.name),
        )

    @property
    def is_large(self) -> bool:
        return self.size_ratio >= HEADINGS.min_large_size_ratio

    @property
    def is_display_size(self) -> bool:
        return self.size_ratio >= HEADINGS.min_display_size_ratio


def mark_headings(
    blocks: list[Block], body_size: float, bookmark_level: BookmarkLevel | None
) -> list[Block]:
    """Return a page's blocks, given in reading order, with the headings among them marked."""
    largest = max((block.size for block in blocks if _WORD.search(block.text)), default=0)
    is_cover_page = not any(_is_content(block, body_size) for block in blocks)
    flow = [block for block in blocks if block.kind not in ("figure", "aside", "footer")]
    neighbours = zip([None, *flow], flow, [*flow[1:], None], strict=False)
    # Work backwards, because whether a block is a heading depends on the kind of the next one.
    for before, block, after in reversed(list(neighbours)):
        if not 0 < len(block.text) <= HEADINGS.max_chars:
            continue
        is_title = block.size == largest >= HEADINGS.min_display_size_ratio * body_size
        if level := block.runs[0].tagged_level or (bookmark_level and bookmark_level(block.text)):
            block.kind, block.level = "heading", level
        elif (
            is_title or is_heading(block, before, None if is_cover_page else after, body_size)
        ) and is_heading_text(block):
            block.kind, block.level = "heading", None
    return _join_number_lines(blocks)


def is_heading_text(block: Block) -> bool:
    """Whether the wording could be a heading's: not an address, caption, bullet or index entry."""
    text = block.text
    return bool(
        _WORD.search(text)
        and not (_NOT_IN_HEADINGS.search(text) or DOT_LEADER.search(text))
        and not (CAPTION.match(text) or BULLET.match(text))
        and not any(map(has_tab, lines.split_into_lines(block.runs)))
    )


def is_heading(block: Block, before: Block | None, after: Block | None, body_size: float) -> bool:
    """Whether the block is styled as a heading. It needs stronger styling when no prose follows."""
    prose = after if after and _is_prose(after, body_size) else None
    features = HeadingFeatures.from_block(block, prose, body_size)
    is_small = block.size < HEADINGS.min_size_ratio * (prose.size if prose else body_size)
    if is_small or _is_sentence(block, features):
        return False
    is_strong = features.is_bolder or features.is_large
    if is_strong and (features.number or prose):
        return True
    if prose:
        return _is_plain_heading(block, features, before, prose)
    if after is None:
        return False
    is_capitals = features.words.isupper()
    if after.kind == "heading":
        is_subsection = "." in features.number and (features.font.is_italic or is_capitals)
        stands_out = is_subsection or features.is_bolder or features.is_display_size
        return stands_out and block.size >= HEADINGS.min_size_ratio * after.size
    is_very_strong = features.is_bolder and (features.is_large or is_capitals)
    return is_very_strong or (is_strong and _is_content(after, body_size))


def _is_content(block: Block, body_size: float) -> bool:
    """Whether a block is content, unlike the lines of a cover or the labels of a drawing."""
    return (
        block.kind in ("table", "list_item", "code")
        or _is_prose(block, body_size)
        or ends_sentence(block.text)
    )


def _is_prose(block: Block, body_size: float) -> bool:
    is_small_print = block.size < HEADINGS.min_prose_size_ratio * body_size
    return block.is_long and block.kind != "heading" and not is_small_print


def _is_sentence(block: Block, features: HeadingFeatures) -> bool:
    """Whether the block reads as prose: it has many lines, a lower-case start or a full stop."""
    if features.is_display_size:
        return False
    is_prominent = bool(features.number) or features.is_large
    is_subsection = "." in features.number.rstrip(".")
    return (
        block.line_count > (HEADINGS.max_prominent_lines if is_prominent else HEADINGS.max_lines)
        or (features.words[:1].islower() and not (features.is_bolder and is_prominent))
        or (bool(_FULL_STOP.search(features.words)) and not is_subsection)
    )


def _is_plain_heading(
    block: Block, features: HeadingFeatures, before: Block | None, prose: Block
) -> bool:
    """Whether a block that is neither bold nor large is a heading by its capitals or its font."""
    words = features.words
    if features.font.is_fixed_pitch or prose.text[0].islower() or prose.text.isupper():
        return False
    if "." in features.number:
        return features.is_other_font or words.isupper()
    if block.line_count > 1 or block.is_long or words.endswith((":", "：")):
        return False
    # An author's name is in a font of its own too, but follows no sentence.
    is_apart = not before or before.kind != "paragraph" or ends_sentence(before.text)
    return words.isupper() or (features.is_other_font and is_apart and words[:1].isupper())


def _join_number_lines(blocks: list[Block]) -> list[Block]:
    """Join a number on a line of its own, such as "Chapter 4", to the heading beneath it."""
    result: list[Block] = []
    for block in blocks:
        if block.kind == "heading" and result and _is_number_of(result[-1], block):
            number = result.pop()
            block.text, block.number_runs = f"{number.text} {block.text}", number.runs
            block.box = geometry.union([number.box, block.box])
        result.append(block)
    return result


def _is_number_of(block: Block, heading: Block) -> bool:
    is_number = HEADING_NUMBER.fullmatch(block.text) and not HEADING_NUMBER.match(heading.text)
    return bool(is_number) and (" " in block.text or block.size >= heading.size)


def estimate_level(heading: Block, body_size: float) -> int:
    """Return a heading's level by its number and size, for a page that is analysed alone."""
    depth = _HeadingStyle.from_block(heading).number_depth
    if depth == 1 and heading.size >= HEADINGS.min_title_size_ratio * body_size:
        return 1
    if HEADING_NUMBER.match(heading.text):
        return depth + 1
    return 2 if heading.size >= HEADINGS.min_large_size_ratio * body_size else 3


class _HeadingStyle(NamedTuple):
    """The features that decide a heading's level. A more prominent style sorts first."""

    negated_size: int
    is_regular_weight: bool
    number_depth: int
    """How many parts its number has: 2 for 4.1."""

    @classmethod
    def from_block(cls, block: Block) -> Self:
        number = HEADING_NUMBER.match(block.text)
        depth = number[0].strip(". ").count(".") + 1 if number else 1
        return cls(-round(block.size), not lines.common_font(block.runs).is_bold, depth)


@dataclass(frozen=True)
class HeadingLevels:
    """The level of each heading style in a document, so that it is the same on every page."""

    by_style: Mapping[_HeadingStyle, int]

    @classmethod
    def from_pages(cls, pages: Iterable[list[Block]]) -> Self:
        """Rank the heading styles of analysed pages. A level stated in the file comes first."""
        stated: dict[_HeadingStyle, Counter[int]] = defaultdict(Counter)
        # A style scores one for each page that has it, and one more if it is numbered or stated.
        scores: Counter[_HeadingStyle] = Counter()
        for blocks in pages:
            headings = [(_HeadingStyle.from_block(b), b) for b in blocks if b.kind == "heading"]
            for style, heading in headings:
                stated[style].update([heading.level] if heading.level else [])
            scores.update({style for style, _ in headings})
            scores.update(
                {style for style, h in headings if h.level or HEADING_NUMBER.match(h.text)}
            )
        styles = sorted(stated)
        if len(styles) >= HEADINGS.max_level:
            # Covers have many styles of their own, which would push every other heading down.
            styles[1:] = [style for style in styles[1:] if scores[style] > 1]
        by_style, level = {}, 0
        for style in styles:
            level = stated[style].most_common(1)[0][0] if stated[style] else level + 1
            by_style[style] = level
        return cls(by_style)

    def get(self, heading: Block) -> int:
        """Return a heading's level. An unknown style goes under the next larger one."""
        own = _HeadingStyle.from_block(heading)
        above = max((level for style, level in self.by_style.items() if style < own), default=0)
        return min(heading.level or self.by_style.get(own, above + 1), HEADINGS.max_level)
