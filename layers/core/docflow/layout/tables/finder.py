"""Find a page's tables, by trying each candidate region from the strongest evidence down."""

from collections.abc import Iterator
from typing import Literal, NamedTuple

from docflow.layout.page import Block, PageContent
from docflow.layout.tables import bounds, cells, columns, phrases, ruled, unruled, validation
from docflow.layout.tables.cells import TableGrid
from docflow.layout.tables.phrases import PhraseLine
from docflow.layout.tables.rules import Rules
from docflow.layout.tables.run_index import RunIndex
from docflow.model.geometry import Box


class TableCandidate(NamedTuple):
    """A region that may hold a table, and the evidence for it."""

    evidence: Literal["lattice", "stack", "alignment"]
    box: Box


def find_tables(page: PageContent) -> list[Block]:
    """Return a block for each table on the page. No run is in two of them."""
    return TableFinder(page).find()


class TableFinder:
    """The search for one page's tables. Its `rules` and `candidates` show what `find` tried."""

    def __init__(self, page: PageContent) -> None:
        self.rules = Rules.from_graphics(page.graphics)
        self.candidates: list[TableCandidate] = []
        self._curves = validation.find_curves(page.graphics)
        self._index = RunIndex(page.runs)

    def find(self) -> list[Block]:
        """Try every candidate, and return a block for each table."""
        tables = []
        for candidate in self._propose():
            self.candidates.append(candidate)
            read = self._read_ruled if candidate.evidence == "lattice" else self._read_unruled
            for grid in read(candidate.box):
                runs = [run for line in grid.lines for run in line.runs]
                tables.append(Block("table", self._index.take(runs), runs, table=grid.to_table()))
        return tables

    def _propose(self) -> Iterator[TableCandidate]:
        """Yield the candidates lazily, so that each is made of the text that is still free."""
        for box in ruled.find_lattices(self.rules):
            yield TableCandidate("lattice", unruled.include_row_labels(box, self._index))
        for box in ruled.find_stacks(self.rules, self._index):
            yield TableCandidate("stack", unruled.include_row_labels(box, self._index))
        for box in unruled.find_aligned_regions(self._index):
            yield TableCandidate("alignment", box)

    def _read_ruled(self, box: Box) -> Iterator[TableGrid]:
        if self._index.has_table(box) or validation.is_drawing(box, self._curves):
            return
        column_rules = ruled.select_column_rules(self.rules.within(box).vertical, box)
        lines = phrases.build_lines(self._index.within(box), column_rules)
        lines = bounds.trim_lattice(lines, column_rules, box)
        grid = self._build_grid(lines, box, is_ruled=True) if lines else None
        if grid and validation.is_ruled_table(grid):
            yield grid

    def _read_unruled(self, box: Box) -> Iterator[TableGrid]:
        runs = self._index.within(box)
        if not runs or validation.is_running_text(runs) or validation.is_drawing(box, self._curves):
            return
        rules = self.rules.within(box)
        every_line = phrases.build_lines(runs, rules.vertical)
        for lines in bounds.split_region(every_line, rules.horizontal, box):
            is_free = self._index.are_free(run for line in lines for run in line.runs)
            if is_free and not self._index.has_table(_fit_height(box, lines)):
                grid = self._build_grid(lines, box, is_ruled=False)
                if grid and validation.is_unruled_table(grid):
                    yield grid

    def _build_grid(self, lines: list[PhraseLine], box: Box, *, is_ruled: bool) -> TableGrid | None:
        rules = self.rules.within(_fit_height(box, lines))
        if not (separators := columns.find_separators(lines, rules.vertical)):
            return None
        extender = bounds.TableExtender(self._index, self.rules.horizontal, box, separators)
        if len(extended := extender.extend(lines)) > len(lines):
            rules = self.rules.within(_fit_height(box, extended))
            separators = columns.find_separators(extended, rules.vertical)
        if not separators or len(extended) < 2:
            return None
        return cells.build_grid(extended, separators, rules, is_ruled)


def _fit_height(box: Box, lines: list[PhraseLine]) -> Box:
    """Return the box with the top of the first line and the bottom of the last."""
    return box[0], lines[0].top, box[2], lines[-1].bottom
