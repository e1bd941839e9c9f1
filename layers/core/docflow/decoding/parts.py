"""Plan the page ranges of a long document, and save and load what was read from each."""

import json
from collections.abc import Container, Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from docflow.model.elements import Item
from docflow.model.outcome import PageRange

if TYPE_CHECKING:
    from pydantic import TypeAdapter

MAX_RANGES = 2000
"""All of a document's ranges are listed in its record, which holds 400 KB."""
_PAGES_AFTER_TIMEOUT = 8
"""Each then has 90 seconds of an invocation. OCR of an illegible page takes about 25 on a core."""


def plan_ranges(page_seconds: Sequence[float], seconds_each: float) -> tuple[PageRange, ...]:
    """Return consecutive ranges that each take at most about `seconds_each`, or hold one page."""
    seconds_each = max(seconds_each, 2 * sum(page_seconds) / (MAX_RANGES - 1))
    ranges, first, seconds = [], 1, 0.0
    for number, cost in enumerate(page_seconds, 1):
        if seconds and cost and seconds + cost > seconds_each:
            ranges.append((first, number - 1))
            first, seconds = number, 0.0
        seconds += cost
    return (*ranges, (first, len(page_seconds)))


def divide_range(pages: PageRange, selected: Container[int]) -> tuple[PageRange, ...]:
    """Divide a range that ran out of time into ones that are short enough for the slowest pages."""
    first, last = pages
    counts = [number in selected for number in range(first, last + 1)]
    return tuple(
        (first + start - 1, first + end - 1)
        for start, end in plan_ranges(counts, _PAGES_AFTER_TIMEOUT)
    )


def save(items: Iterable[Item], part: Path) -> None:
    """Write the items as JSON Lines. pydantic's own JSON would refuse a lone surrogate."""
    adapter = _item_adapter()
    with part.open("w", encoding="ascii") as file:
        file.writelines(json.dumps(adapter.dump_python(item, mode="json")) + "\n" for item in items)


def load(parts: Iterable[Path]) -> Iterator[Item]:
    """Yield the items that `save` wrote to each file, in order."""
    adapter = _item_adapter()
    for part in parts:
        with part.open("rb") as file:
            yield from (adapter.validate_python(json.loads(line)) for line in file)


def _item_adapter() -> "TypeAdapter[Item]":
    from pydantic import TypeAdapter

    return TypeAdapter(Item, config={"ser_json_bytes": "base64", "val_json_bytes": "base64"})
