"""The runs of a page that no table has taken yet, found by place."""

from bisect import bisect_left
from collections.abc import Iterable

from docflow.layout.page import Run
from docflow.layout.tables.phrases import Line
from docflow.model import geometry
from docflow.model.geometry import Box


class RunIndex:
    def __init__(self, runs: Iterable[Run]) -> None:
        self.runs = sorted(runs, key=middle)
        self._middles = list(map(middle, self.runs))
        self._tables: list[Box] = []
        self._taken: set[Run] = set()

    def within(self, box: Box) -> list[Run]:
        """The runs whose centres are in the box, in order of height."""
        x0, y0, x1, y1 = box
        level = self.runs[bisect_left(self._middles, y0) : bisect_left(self._middles, y1)]
        return [run for run in level if x0 <= (run.box[0] + run.box[2]) / 2 <= x1]

    def take(self, runs: list[Run]) -> Box:
        self._taken.update(runs)
        self.runs = [run for run in self.runs if run not in self._taken]
        self._middles = list(map(middle, self.runs))
        self._tables.append(geometry.union(run.box for run in runs))
        return self._tables[-1]

    def is_free(self, lines: list[Line]) -> bool:
        return all(self._taken.isdisjoint(line.runs) for line in lines)

    def has_table(self, box: Box) -> bool:
        return any(geometry.contains(box, *geometry.centre(table)) for table in self._tables)


def middle(run: Run) -> float:
    return (run.box[1] + run.box[3]) / 2
