"""Find a page's tables, by trying each candidate region from the strongest evidence down."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import takewhile
from typing import Literal, NamedTuple

from docflow.layout.page import Block, Graphics, PageContent, Run, VectorLine
from docflow.layout.tables import (
    bounds,
    cells,
    columns,
    itemized,
    phrases,
    ruled,
    unruled,
    validation,
)
from docflow.layout.tables.cells import TableGrid
from docflow.layout.tables.params import ITEMIZED, VALIDATION
from docflow.layout.tables.phrases import PhraseLine
from docflow.layout.tables.rules import Rules
from docflow.layout.tables.run_index import RunIndex
from docflow.model import geometry
from docflow.model.geometry import Box

_Evidence = Literal["lattice", "header", "stack", "alignment"]


class TableCandidate(NamedTuple):
    """A region that may hold a table, and the evidence for it."""

    evidence: _Evidence
    box: Box


def find_tables(page: PageContent) -> list[Block]:
    """Return a block for each table on the page. No run is in two of them."""
    tables: list[Block] = []
    for angle in (90, 270):
        sideways = [run for run in page.runs if run.angle == angle]
        if len(sideways) >= VALIDATION.min_sideways_runs:
            tables += _find_sideways_tables(page, sideways)
    if taken := {run for table in tables for run in table.runs}:
        page = replace(page, runs=[run for run in page.runs if run not in taken])
    return tables + TableFinder(page).find()


def _find_sideways_tables(page: PageContent, runs: list[Run]) -> Iterator[Block]:
    """Search a copy of the page that is turned so that these runs, of one angle, are level."""

    def turn(box: Box) -> Box:
        return geometry.rotate(box, -runs[0].angle, page.size)

    originals = {
        replace(
            run, box=turn(run.box), angle=0, words=[w._replace(box=turn(w.box)) for w in run.words]
        ): run
        for run in runs
    }
    shapes = [shape._replace(box=turn(shape.box)) for shape in page.graphics.shapes]
    lines = [VectorLine(*turn(line[:4]), *line[4:]) for line in page.graphics.lines]
    turned = PageContent(
        page.number, page.size[::-1], list(originals), graphics=Graphics(shapes, lines)
    )
    for block in TableFinder(turned).find():
        own = [originals[run] for run in block.runs]
        box = geometry.union(run.box for run in own)
        # With level text among them, they are only the headings of a table that is not sideways.
        if not any(
            geometry.contains(box, *geometry.centre(r.box)) for r in page.runs if not r.angle
        ):
            yield Block("table", box, own, table=block.table)


class TableFinder:
    """The search for one page's tables. Its `rules` and `candidates` show what `find` tried."""

    def __init__(self, page: PageContent) -> None:
        self.rules = Rules.from_graphics(page.graphics)
        self.candidates: list[TableCandidate] = []
        self._curves = validation.find_curves(page.graphics)
        self._index = RunIndex(page.runs)

    def find(self) -> list[Block]:
        """Try every candidate, and return a block for each table."""
        return [
            Block("table", self._index.take(runs), runs, None, grid.to_table(), grid.column_extents)
            for grid in self._search()
            for runs in [[run for line in grid.lines for run in line.runs]]
        ]

    def _search(self) -> Iterator[TableGrid]:
        """Yield the tables lazily, so that each is made of the text that is still free."""
        for box in ruled.find_lattices(self.rules):
            yield from self._read_ruled(
                self._note("lattice", unruled.include_row_labels(box, self._index))
            )
        for region in itemized.find_itemized_regions(self._index):
            self._note("header", region.box)
            yield from self._read_itemized(region)
        for box in ruled.find_stacks(self.rules, self._index):
            yield from self._read_unruled(
                self._note("stack", unruled.include_row_labels(box, self._index))
            )
        for box in unruled.find_aligned_regions(self._index):
            yield from self._read_unruled(self._note("alignment", box))

    def _note(self, evidence: _Evidence, box: Box) -> Box:
        self.candidates.append(TableCandidate(evidence, box))
        return box

    def _read_itemized(self, region: itemized.ItemizedRegion) -> Iterator[TableGrid]:
        box, lines, header_lines = region
        rules = self.rules.within(box)
        separators = columns.drop_empty_columns(
            columns.find_separators(lines, rules.vertical), lines
        )
        if len(separators) + 1 >= ITEMIZED.min_columns and not self._index.has_table(box):
            extender = bounds.TableExtender(self._index, self.rules.horizontal, box, separators)
            below = extender.rows_below(lines)
            lines = [
                *lines,
                *takewhile(lambda total: total.phrases[-1].right > separators[-1], below),
            ]
            rules = self.rules.within(_fit_height(box, lines))
            yield cells.build_grid(lines, separators, rules, False, header_lines)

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
        if len(extended := extender.extend(lines, is_framed=is_ruled)) > len(lines):
            phrases.split_tight_columns(extended)
            rules = self.rules.within(_fit_height(box, extended))
            separators = columns.find_separators(extended, rules.vertical)
        if not separators or len(extended) < 2:
            return None
        if not is_ruled:
            separators = columns.drop_empty_columns(separators, extended)
        return cells.build_grid(extended, separators, rules, is_ruled)


def _fit_height(box: Box, lines: list[PhraseLine]) -> Box:
    """Return the box with the top of the first line and the bottom of the last."""
    return box[0], lines[0].top, box[2], lines[-1].bottom
