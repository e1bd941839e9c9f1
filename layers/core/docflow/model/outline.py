"""The headings that a point in a document stands under."""

from docflow.model.text import short_title

Outline = tuple[tuple[int, str], ...]
"""The level and the title of each heading that is open, outermost first."""


def push_heading(outline: Outline, level: int | None, heading: str) -> Outline:
    level = level or 1
    return (*(each for each in outline if each[0] < level), (level, short_title(heading)))
