"""What the columns of a table with few rules hold, which may show it to be something else."""

from itertools import pairwise

from docflow.layout.tables import wording
from docflow.layout.tables.grid import Grid

Column = list[str]

_FEWEST_STEPS = 2


def are_tabular(grid: Grid) -> bool:
    every = [[e.cells[c].text for e in grid.entries if c in e.cells] for c in range(grid.width)]
    columns = [column for column in every if column]
    if _is_axis(columns[0]) or _is_contents_page(grid, columns) or _starts_in_prose(grid):
        return False
    if not grid.is_headed:
        rows = len(grid.rows) - grid.header_rows
        columns = [own for own in columns if 2 * len(own) >= rows and not _are_markers(own)]
    if any(map(_are_figures, columns[1:])):
        return True
    return len(columns) > 1 and not _is_prose(columns) and not _is_code(grid)


def _are_figures(column: Column) -> bool:
    return wording.mostly(map(wording.FIGURE.fullmatch, column))


def _are_markers(column: Column) -> bool:
    """Bullets and signs, or the numbers of items, lines or equations."""
    is_count = _steps(column) == {1} and not wording.YEAR.match(column[0])
    return is_count or wording.mostly(map(wording.MARKER.fullmatch, column))


def _is_axis(column: Column) -> bool:
    """Figures that fall by equal steps."""
    figures = list(filter(wording.FIGURE.fullmatch, column))
    steps = _steps(figures)
    is_even = len(figures) > max(_FEWEST_STEPS, len(column) / 2) and len(steps) == 1
    return is_even and min(steps) < 0 and not wording.YEAR.match(figures[0])


def _is_contents_page(grid: Grid, columns: list[Column]) -> bool:
    """Titles, then whole numbers that never fall, under no heading of their own."""
    ends = [line.text.split()[-1].strip(".") for line in grid.lines]
    pages = list(filter(str.isdecimal, ends))
    if (
        not ends[0].isdecimal()
        or wording.YEAR.match(ends[0])
        or any(map(_are_figures, columns[1:-1]))
    ):
        return False
    return 2 * len(pages) > len(ends) and min(_steps(pages), default=-1) >= 0


def _starts_in_prose(grid: Grid) -> bool:
    """Whether its first column is a paragraph that runs past it."""
    labels = [row[0].phrases[0].text for row in grid.rows if row and row[0].phrases]
    return wording.mostly(wording.runs_on(text) and wording.is_sentence(text) for text in labels)


def _is_prose(columns: list[Column]) -> bool:
    if wording.mostly(len(text) >= wording.LONG_LINE for text in columns[0]):
        return True
    # In narrow columns only the flow of the text shows it.
    return all(wording.mostly(wording.runs_on(t) and " " in t for t in own) for own in columns)


def _is_code(grid: Grid) -> bool:
    runs = (run for entry in grid.entries for run in entry.line.runs)
    return not grid.is_headed and all(run.font.is_fixed_pitch for run in runs)


def _steps(column: Column) -> set[float]:
    """The differences between its numbers, if it has nothing else."""
    try:
        numbers = [float(text.strip("$%").replace(",", "").replace("−", "-")) for text in column]
    except ValueError:
        return set()
    return {round(b - a, 6) for a, b in pairwise(numbers)}
