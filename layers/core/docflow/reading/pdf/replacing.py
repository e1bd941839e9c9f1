"""Put runs that were set again in the place of liteparse's, wherever that loses nothing."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from math import inf

from docflow.layout.page import Run
from docflow.layout.tables.run_index import RunIndex, middle
from docflow.model import geometry
from docflow.reading.pdf.repair.graphemes import ACCENTS, DOTTED

LARGE = 1.8
"""Type so many times the size of other type is not on a line with it."""

_UNKNOWN_TO_LITEPARSE = re.compile("[\ud800-\udfff]")
_FORMULA_MARK = re.compile("[/^_⁰¹²³⁴-⁹₀-₉]")


class Replacing:
    def __init__(self, runs: list[Run]) -> None:
        self._runs = runs
        self._level = RunIndex(run for run in runs if not run.angle)
        self._stale: set[Run] = set()
        self._fresh: list[Run] = []

    def offer(self, is_misspelt: dict[Run, bool]) -> None:
        """The runs of one row. Those that liteparse joins to a misspelt one go in with that."""
        _, top, _, bottom = geometry.union(run.box for run in is_misspelt)
        near = self._level.within((-inf, 2 * top - bottom, inf, 2 * bottom - top))
        covered = {run: {old for old in near if _covers(run, old)} for run in is_misspelt}
        spoilt = {old for run, olds in covered.items() if is_misspelt[run] for old in olds}
        fresh = [
            run
            for run, olds in covered.items()
            if olds & spoilt or _UNKNOWN_TO_LITEPARSE.search(run.raw_text)
        ]
        stale = {old for run in fresh for old in covered[run]}
        if _is_no_worse(fresh, stale):
            for run in fresh:
                levels = filter(None, (old.tagged_level for old in covered[run]))
                run.tagged_level = min(levels, default=None)
            self._stale |= stale
            self._fresh += fresh

    def result(self) -> list[Run]:
        return [run for run in self._runs if run not in self._stale] + self._fresh


def _covers(run: Run, old: Run) -> bool:
    x0, top, x1, bottom = run.box
    reach = 0.3 * run.size if old.size < run.size or len(old.text) == 1 else 0
    is_level = top - reach < middle(old) < bottom + reach
    return is_level and old.size < LARGE * run.size and old.box[0] < x1 and x0 < old.box[2]


def _is_no_worse(fresh: Iterable[Run], stale: Iterable[Run]) -> bool:
    """liteparse knows a formula's shape better. That is given up only for letters that it lacks."""
    new, old = ("".join([run.text for run in runs]) for runs in (fresh, stale))
    if _substance(old) - _substance(new):
        return False
    flattened = Counter(_FORMULA_MARK.findall(old)) - Counter(_FORMULA_MARK.findall(new))
    return not flattened or _substance(new) != _substance(old)


def _substance(text: str) -> Counter[str]:
    """Its letters, digits and operators."""
    bare = "".join([sign for sign in text.translate(DOTTED) if sign not in ACCENTS])
    plain = unicodedata.normalize("NFKD", bare)
    return Counter(sign for sign in plain if sign.isalnum() or unicodedata.category(sign) == "Sm")
