"""Find how deep a list item appears, which is often by its indent and not by its level.

Bullets under a numbered item are usually a list of their own, at its first level but further in.
"""

from typing import NamedTuple

from docflow.reading.word.numbering import ListPosition

_MIN_STEP_TWIPS = 140


class _Item(NamedTuple):
    position: ListPosition
    indent: int
    level: int


class ListNesting:
    """The list items that the next paragraph may be nested in, outermost first."""

    def __init__(self) -> None:
        self._open: list[_Item] = []

    def close(self) -> None:
        """Record a paragraph that is in no list."""
        self._open.clear()

    def level(self, position: ListPosition, indent: int) -> int:
        """Record an item, and return its level from 1."""
        level = position.depth + 1
        for outer in reversed(self._open):
            is_further_in = indent >= outer.indent + _MIN_STEP_TWIPS
            is_deeper = position.list_id == outer.position.list_id and position > outer.position
            if is_further_in or is_deeper:
                level = max(level, outer.level + 1)
                break
        self._open = [item for item in self._open if item.level < level]
        self._open.append(_Item(position, indent, level))
        return level
