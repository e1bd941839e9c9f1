"""Try each place where a table may be, from the surest sign to the weakest."""

from collections.abc import Iterator

from docflow.layout.page import Block, Graphics, PageContent
from docflow.layout.tables import bounds, columns, grid, growth, phrases, ruled, unruled, validation
from docflow.layout.tables.grid import Grid
from docflow.layout.tables.phrases import Line
from docflow.layout.tables.rules import Rules
from docflow.layout.tables.run_index import RunIndex
from docflow.model.geometry import Box


def find_tables(page: PageContent) -> list[Block]:
    """Each table takes its runs from the sheet, so no later one can have them too."""
    sheet = RunIndex(page.runs)
    search = _Search(page.graphics, sheet)
    found: list[Block] = []
    for box in ruled.lattices(search.rules):
        found += search.boxed(unruled.with_labels(box, sheet))
    for box in ruled.stacks(search.rules, sheet):
        found += search.open(unruled.with_labels(box, sheet))
    for box in unruled.around_piles(sheet):
        found += search.open(box)
    return found


class _Search:
    def __init__(self, graphics: Graphics, sheet: RunIndex) -> None:
        self.curves = validation.curves(graphics)
        self.rules = Rules.drawn(graphics)
        self.sheet = sheet

    def boxed(self, box: Box) -> Iterator[Block]:
        if self.sheet.has_table(box) or validation.is_drawing(box, self.curves):
            return
        walls = ruled.inner_walls(self.rules.within(box).down, box)
        lines = bounds.boxed(phrases.lines_of(self.sheet.within(box), walls), walls, box)
        cells = self._grid(lines, box, is_boxed=True) if lines else None
        if cells and validation.is_boxed_table(cells):
            yield self._take(cells)

    def open(self, box: Box) -> Iterator[Block]:
        runs = self.sheet.within(box)
        if not runs or validation.is_running_text(runs) or validation.is_drawing(box, self.curves):
            return
        rules = self.rules.within(box)
        for lines in bounds.open_parts(phrases.lines_of(runs, rules.down), rules.across, box):
            if self.sheet.is_free(lines) and not self.sheet.has_table(_around(lines, box)):
                cells = self._grid(lines, box, is_boxed=False)
                if cells and validation.is_open_table(cells):
                    yield self._take(cells)

    def _grid(self, lines: list[Line], box: Box, *, is_boxed: bool) -> Grid | None:
        if not (cuts := columns.cuts(lines, self.rules.within(_around(lines, box)).down)):
            return None
        grown = growth.Surroundings(self.sheet, self.rules.across, box, cuts).with_fitting(lines)
        rules = self.rules.within(_around(grown, box))
        if len(grown) > len(lines):
            cuts = columns.cuts(grown, rules.down)
        return grid.of(grown, cuts, rules, is_boxed) if cuts and len(grown) > 1 else None

    def _take(self, cells: Grid) -> Block:
        runs = [run for line in cells.lines for run in line.runs]
        return Block("table", self.sheet.take(runs), runs, table=cells.table())


def _around(lines: list[Line], box: Box) -> Box:
    return box[0], lines[0].top, box[2], lines[-1].bottom
