"""The pages that the `pages` option selects, such as `1-5,9`."""

import re
from dataclasses import dataclass
from typing import Self

_ALL = "all"
_LAST_PAGE = 10**9
_MAX_CHARS = 1000
_RANGE = re.compile(r"([1-9][0-9]{0,7})(-([1-9][0-9]{0,7})?)?")


@dataclass(frozen=True)
class PageSelection:
    """Ranges of page numbers, in order and apart from each other."""

    ranges: tuple[range, ...] = (range(1, _LAST_PAGE),)

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read pages and ranges in any order, or raise ValueError. `7-` runs to the end."""
        if text.strip().lower() == _ALL:
            return cls()
        if len(text) > _MAX_CHARS:
            raise ValueError(f"use at most {_MAX_CHARS:,} characters")
        parts = re.split(r"[\s,;]+", re.sub(r"\s*[-–]\s*", "-", text).strip(" ,;"))
        merged: list[range] = []
        for pages in sorted(map(_parse_range, parts), key=lambda pages: pages.start):
            if merged and pages.start <= merged[-1].stop:
                pages = range(merged[-1].start, max(merged.pop().stop, pages.stop))
            merged.append(pages)
        return cls(tuple(merged))

    def within(self, first: int, last: int) -> "PageSelection":
        """Return the selected pages from `first` to `last`."""
        cut = (range(max(r.start, first), min(r.stop, last + 1)) for r in self.ranges)
        return PageSelection(tuple(filter(None, cut)))

    def __contains__(self, number: object) -> bool:
        return any(number in pages for pages in self.ranges)

    def __str__(self) -> str:
        return _ALL if self == PageSelection() else ",".join(map(_format_range, self.ranges))


def _parse_range(text: str) -> range:
    if found := _RANGE.fullmatch(text):
        first, dash, last = found.groups()
        if pages := range(int(first), _LAST_PAGE if dash and not last else int(last or first) + 1):
            return pages
    raise ValueError("use page numbers from 1 and rising ranges, such as 1-5,9")


def _format_range(pages: range) -> str:
    last = "" if pages.stop == _LAST_PAGE else pages[-1]
    return f"{pages.start}-{last}" if len(pages) > 1 else str(pages.start)
