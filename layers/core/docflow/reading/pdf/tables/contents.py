"""What the columns of a table with no frame hold, which may show it to be something else."""

from itertools import pairwise

from docflow.reading.pdf.tables import wording
from docflow.reading.pdf.tables.grid import Grid

Column = list[str]

_FEWEST_STEPS = 2


def are_tabular(grid: Grid, *, is_headed: bool) -> bool:
    """`is_headed` says that a rule sets off a header, which few other things have."""
    every = [[e.cells[c].text for e in grid.entries if c in e.cells] for c in range(grid.width)]
    columns = [column for column in every if column]
    if _is_axis(columns[0]) or _is_contents_page(grid, columns):
        return False
    if not is_headed:
        rows = len(grid.rows) - grid.header_rows
        columns = [own for own in columns if 2 * len(own) >= rows and not _are_markers(own)]
    return len(columns) > 1 and (any(map(_are_figures, columns[1:])) or not _is_prose(columns))


def _mostly(verdicts: list[bool]) -> bool:
    return 2 * sum(verdicts) > len(verdicts)


def _are_figures(column: Column) -> bool:
    return _mostly([bool(wording.FIGURE.fullmatch(text)) for text in column])


def _are_markers(column: Column) -> bool:
    """Bullets and signs, or the numbers of items, lines or equations."""
    is_count = _steps(column) == {1} and not wording.YEAR.match(column[0])
    return is_count or _mostly([bool(wording.MARKER.fullmatch(text)) for text in column])


def _is_axis(column: Column) -> bool:
    """Figures that fall by equal steps."""
    steps = _steps(column)
    is_even = len(column) > _FEWEST_STEPS and len(steps) == 1
    return is_even and min(steps) < 0 and not wording.YEAR.match(column[0])


def _is_contents_page(grid: Grid, columns: list[Column]) -> bool:
    """Titles, then whole numbers that never fall, under no heading of their own."""
    heading = [row[-1].text for row in grid.rows[: grid.header_rows] if row and row[-1].phrases]
    pages = heading + columns[-1]
    if len(columns) < 2 or _are_figures(columns[-2]) or not all(map(str.isdecimal, pages)):
        return False
    return min(_steps(pages), default=0) >= 0 and not wording.YEAR.match(pages[0])


def _is_prose(columns: list[Column]) -> bool:
    if _mostly([len(text) >= wording.LONG_LINE for text in columns[0]]):
        return True
    # In narrow columns only the flow of the text shows it.
    return all(_mostly([wording.runs_on(t) and " " in t for t in own]) for own in columns)


def _steps(column: Column) -> set[float]:
    """The differences between its numbers, if it has nothing else."""
    try:
        numbers = [float(text.strip("$%").replace(",", "").replace("−", "-")) for text in column]
    except ValueError:
        return set()
    return {round(b - a, 6) for a, b in pairwise(numbers)}
