"""Find what a sheet's conditional formats change in each cell."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from docflow.reading.workbooks.areas import Area
from docflow.reading.workbooks.styles import NO_OVERRIDE, CellFormat, Override, blends_in
from docflow.reading.workbooks.worksheet import Rule, StoredCells, Workbook, Worksheet

if TYPE_CHECKING:
    from docflow.reading.workbooks.formulas import Evaluator

_COMPARISONS = {
    "between": "OR(AND(_CELL>=({0}),_CELL<=({1})),AND(_CELL>=({1}),_CELL<=({0})))",
    "notbetween": "OR(AND(_CELL<({0}),_CELL<({1})),AND(_CELL>({0}),_CELL>({1})))",
    "equal": "_CELL=({0})",
    "notequal": "_CELL<>({0})",
    "greaterthan": "_CELL>({0})",
    "lessthan": "_CELL<({0})",
    "greaterthanorequal": "_CELL>=({0})",
    "lessthanorequal": "_CELL<=({0})",
}
OPERATOR_NAMES = tuple(_COMPARISONS)
"""In the order in which XLS files number them, from 1."""

DUPLICATE, UNIQUE = "_COUNTEQUAL(_CELLS,_CELL)>1", "_COUNTEQUAL(_CELLS,_CELL)=1"

_FREE_STEPS, _STEPS_PER_CELL = 1_000_000, 30
"""The work allowed. A rule such as `COUNTIF(A$1:A1,A1)>1` takes the square of the rows."""


def comparison(operator: str, operands: Sequence[str]) -> str:
    """Return the formula of a rule that compares a cell's value, by XLSX's name for it."""
    return _COMPARISONS.get(operator.lower(), "").format(*operands, "", "")


def ranking(rank: int, *, is_bottom: bool, is_percent: bool) -> str:
    """Return the formula of a rule for the highest or the lowest values."""
    count = f"MAX(1,INT(COUNT(_CELLS)*{rank}/100))" if is_percent else f"MIN({rank},COUNT(_CELLS))"
    return f"AND(ISNUMBER(_CELL),_CELL{'<=SMALL' if is_bottom else '>=LARGE'}(_CELLS,{count}))"


def against_average(*, is_above: bool, or_equal: bool) -> str:
    """Return the formula of a rule for the values above or below the average."""
    return f"AND(ISNUMBER(_CELL),_CELL{'>' if is_above else '<'}{'=' * or_equal}AVERAGE(_CELLS))"


class Outcome(NamedTuple):
    """What the rules change in a cell."""

    override: Override
    """The changes of the rules that are known to apply."""
    alternatives: Sequence[Override] = ()
    """What the changes would be instead, if a rule that cannot be evaluated applies too."""


UNCHANGED = Outcome(NO_OVERRIDE)


class ConditionalFormats:
    """Applies a sheet's rules to its rows, which must come in order."""

    def __init__(self, sheet: Worksheet, book: Workbook) -> None:
        self.gave_up = False
        """Whether the rules took too long, so that later rows went without them."""
        self._sheet, self._book = sheet, book
        areas = [(area, at) for at, rule in enumerate(sheet.rules) for area in rule.areas]
        self._below = sorted(areas, reverse=True)
        self._active: list[tuple[Area, int]] = []
        self._last_active_row = -1
        self._rules: dict[tuple[int, int], list[Rule]] = {}
        self._steps_left = _FREE_STEPS

    @cached_property
    def _evaluator(self) -> "Evaluator":
        from docflow.reading.workbooks.formulas import Evaluator

        return Evaluator(self._sheet, self._book)

    def outcomes(self, row: int, cells: StoredCells) -> dict[int, Outcome]:
        """Return, by column, the outcome for each cell whose text the rules may change."""
        if self.gave_up:
            return {}
        self._move_to(row)
        self._steps_left += _STEPS_PER_CELL * len(cells)
        outcomes: dict[int, Outcome] = {}
        for column, _, style in cells if self._active else ():
            if (rules := self._rules.get((column, style))) is None:
                rules = self._rules[column, style] = self._find_rules(column, style)
            if rules:
                self._evaluator.set_row(row, cells)
                if (outcome := self._evaluate(rules, row, column)) != UNCHANGED:
                    outcomes[column] = outcome
                self._steps_left -= self._evaluator.take_steps()
            if self._steps_left < 0:
                self.gave_up = True
                break
        return outcomes

    def _move_to(self, row: int) -> None:
        """Keep `_active` to the areas that cross this row."""
        below = self._below
        if (below and below[-1][0].top <= row) or (self._active and row > self._last_active_row):
            while below and below[-1][0].top <= row:
                self._active.append(below.pop())
            self._active = [entry for entry in self._active if entry[0].bottom >= row]
            self._last_active_row = min((area.bottom for area, _ in self._active), default=-1)
            self._rules.clear()
            self._steps_left -= len(self._active) // 20

    def _find_rules(self, column: int, style: int) -> list[Rule]:
        """Return the rules for a cell of the present row, or none if they only decorate it."""
        self._steps_left -= len(self._active) // 20
        found = sorted({at for area, at in self._active if area.left <= column <= area.right})
        rules = [rule for at in found if (rule := self._sheet.rules[at]).style in (None, style)]
        overrides = {rule.override for rule in rules}
        self._steps_left -= len(overrides) ** 2 // 20
        return rules if _may_change_text(overrides, self._sheet.styles[style]) else []

    def _evaluate(self, rules: list[Rule], row: int, column: int) -> Outcome:
        override, alternatives = NO_OVERRIDE, []
        for rule in rules:
            applies = self._evaluator.applies(rule, row, column)
            if applies is None:
                alternatives.append(override.over(rule.override))
            elif applies:
                override = override.over(rule.override)
                alternatives = [each.over(rule.override) for each in alternatives]
                if rule.stops:
                    break
        return Outcome(override, tuple(alternatives))


def _may_change_text(overrides: set[Override], style: CellFormat) -> bool:
    if any(each.number_format or each.is_struck is not None for each in overrides):
        return True
    colours = {style.font.colour, *(each.colour for each in overrides)}
    fills = {style.fill, *(each.fill for each in overrides)}
    # What the first rule that applies leaves open may come from any other, or from the cell.
    return not style.is_plain or any(
        blends_in(colour, fill)
        for each in overrides
        for colour in ([each.colour] if each.colour else colours)
        for fill in ([each.fill] if each.fill else fills)
    )
