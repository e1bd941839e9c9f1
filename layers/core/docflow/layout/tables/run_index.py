"""A spatial index of a page's runs, which also records what the tables found so far have taken."""

from bisect import bisect_left
from collections.abc import Iterable

from docflow.layout.page import Run
from docflow.model import geometry
from docflow.model.geometry import Box


class RunIndex:
    """The runs that no table has taken yet, from top to bottom."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self.runs = sorted(runs, key=middle)
        self._middles = list(map(middle, self.runs))
        self._tables: list[Box] = []
        self._taken: set[Run] = set()

    def within(self, box: Box) -> list[Run]:
        """Return the runs whose centres are in the box, from top to bottom."""
        x0, y0, x1, y1 = box
        band = self.runs[bisect_left(self._middles, y0) : bisect_left(self._middles, y1)]
        return [run for run in band if x0 <= (run.box[0] + run.box[2]) / 2 <= x1]

    def take(self, runs: list[Run]) -> Box:
        """Remove a table's runs from the index, and return the table's box."""
        self._taken.update(runs)
        self.runs = [run for run in self.runs if run not in self._taken]
        self._middles = list(map(middle, self.runs))
        self._tables.append(geometry.union(run.box for run in runs))
        return self._tables[-1]

    def are_free(self, runs: Iterable[Run]) -> bool:
        """Whether no table has taken any of the runs."""
        return self._taken.isdisjoint(runs)

    def has_table(self, box: Box) -> bool:
        """Whether the centre of a table that was already found is in the box."""
        return any(geometry.contains(box, *geometry.centre(table)) for table in self._tables)


def middle(run: Run) -> float:
    """Return the y of the run's centre."""
    return (run.box[1] + run.box[3]) / 2
