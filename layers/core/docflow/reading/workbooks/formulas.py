"""Evaluate the formula of a conditional format, from the values that the cells store.

A formula is in Excel's A1 notation. It may also use `_CELL`, the cell that is being formatted, and
`_CELLS`, all the cells that the rule is for. Whatever else it needs raises `Unsupported`: a rare
function, another file, or today's date, which would make the result differ between readings.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import cache, lru_cache

from docflow.reading.workbooks.areas import WHOLE_SHEET, Area, column_index
from docflow.reading.workbooks.functions import (
    FUNCTIONS,
    OPERATORS,
    CellRange,
    Operand,
    Scalar,
    Unsupported,
    truth,
)
from docflow.reading.workbooks.worksheet import (
    Preformatted,
    Rule,
    StoredCells,
    StoredRow,
    Value,
    Workbook,
    Worksheet,
)

_Expression = Callable[[int, int], Operand]
"""Gives its value for the cell in a row and a column."""

_CELL = r"\$?[A-Z]{1,3}\$?\d{1,7}"
_TOKEN = re.compile(
    rf"""(?:(?P<sheet>'(?:[^']|'')++'|[\w.]++)!)?
        (?P<range>{_CELL}(?::{_CELL})?|\$?[A-Z]{{1,3}}:\$?[A-Z]{{1,3}}|\$?\d{{1,7}}:\$?\d{{1,7}})
        (?![\w(.])
    |(?P<number>(?:\d++\.?\d*+|\.\d++)(?:E[-+]?\d+)?)
    |"(?P<text>(?:[^"]|"")*+)"
    |(?P<name>[\w.]++)
    |<[>=]|>=|\S""",
    re.IGNORECASE | re.VERBOSE,
)
_CORNER = re.compile(r"(?:(\$?)([A-Z]+))?(?:(\$?)(\d+))?", re.IGNORECASE)
_PRECEDENCE = {"&": 2, "+": 3, "-": 3, "*": 4, "/": 4, "^": 5}
"""Comparisons come last, at 1."""
_MAX_TOKENS = 400
"""With its defined names written out. It bounds the depth of recursion, too."""


class Evaluator:
    """Tests a sheet's rules on its cells, row by row."""

    def __init__(self, sheet: Worksheet, book: Workbook) -> None:
        self.defined_names = book.defined_names
        self._book = book
        self._steps = 0
        self._own = _Grid(sheet.rows)
        self._row: tuple[int, dict[int, Value]] = (-1, {})
        self._grid = cache(self._open_grid)
        self._tests: dict[int, _Expression | None] = {}
        self.cell_range = lru_cache(64)(self._cell_range)

    def set_row(self, number: int, cells: StoredCells) -> None:
        """Take the row that is being formatted, so that a rule that reads no other loads none."""
        if number != self._row[0]:
            self._row = number, {column: value for column, value, _ in cells}

    def applies(self, rule: Rule, row: int, column: int) -> bool | None:
        """Whether a rule's formula is true for a cell, or None if it cannot be evaluated."""
        if id(rule) not in self._tests:
            try:
                self._tests[id(rule)] = _call(truth, _Parser(rule, self).parse())
            except Unsupported:
                self._tests[id(rule)] = None
        self._steps += 1 + len(rule.formula) // 20
        try:
            return (test := self._tests[id(rule)]) and test(row, column) is True
        except Unsupported:
            return None

    def take_steps(self) -> int:
        """Return a measure of the work done since the last call."""
        steps, self._steps = self._steps, 0
        return steps

    def value(self, sheet: str | None, row: int, column: int) -> Scalar:
        """Return a cell's value. The sheet is None for the one that is being formatted."""
        is_at_hand = sheet is None and row == self._row[0]
        cells = self._row[1] if is_at_hand else self._grid(sheet).load(row).get(row, {})
        return _to_scalar(cells.get(column))

    def _cell_range(self, sheet: str | None, *areas: Area) -> CellRange:
        return CellRange(value for area in areas for value in self._values(sheet, area))

    def _values(self, sheet: str | None, area: Area) -> Iterator[Scalar]:
        grid = self._grid(sheet)
        rows = grid.load(area.bottom)
        for number in range(area.top, min(area.bottom, grid.last_row) + 1):
            self._steps += 1
            for column, value in rows.get(number, {}).items():
                if area.left <= column <= area.right:
                    yield _to_scalar(value)

    def _open_grid(self, name: str | None) -> "_Grid":
        if name is None:
            return self._own
        names = [each.casefold() for each in self._book.names]
        if name.casefold() not in names:
            raise Unsupported
        return _Grid(self._book.sheet(names.index(name.casefold())).rows)


class _Grid:
    """A sheet's values by row and column, loaded only as far down as they are asked for."""

    def __init__(self, rows: Iterable[StoredRow]) -> None:
        self.last_row = -1
        self._unread = iter(rows)
        self._rows: dict[int, dict[int, Value]] = {}

    def load(self, last_row: int) -> dict[int, dict[int, Value]]:
        while self.last_row < last_row and (row := next(self._unread, None)):
            self.last_row, cells = row
            self._rows[self.last_row] = {column: value for column, value, _ in cells}
        return self._rows


def _to_scalar(value: Value | None) -> Scalar:
    if isinstance(value, tuple):
        return "".join(text for text, _ in value)
    return value.value if isinstance(value, Preformatted) else value


class _Parser:
    """Compiles a rule's formula to a function, by precedence climbing."""

    def __init__(self, rule: Rule, evaluator: Evaluator) -> None:
        self._rule = rule
        self._evaluator = evaluator
        self._tokens: deque[re.Match[str]] = deque()
        self._token_count = 0
        self._push(rule.formula)

    def parse(self) -> _Expression:
        expression = self._expression()
        if self._tokens:
            raise Unsupported
        return expression

    def _push(self, formula: str) -> None:
        tokens = list(_TOKEN.finditer(f"({formula.removeprefix('=')})"))
        self._tokens.extendleft(reversed(tokens))
        self._token_count += len(tokens)
        if self._token_count > _MAX_TOKENS:
            raise Unsupported

    def _accept(self, *signs: str) -> str | None:
        return self._tokens.popleft()[0] if self._tokens and self._tokens[0][0] in signs else None

    def _expression(self, lowest: int = 1) -> _Expression:
        left = self._operand()
        while self._accept("%"):
            left = _call(OPERATORS["/"], left, _constant(100.0))
        while sign := self._accept(*(s for s in OPERATORS if _PRECEDENCE.get(s, 1) >= lowest)):
            left = _call(OPERATORS[sign], left, self._expression(_PRECEDENCE.get(sign, 1) + 1))
        return left

    def _operand(self) -> _Expression:
        if sign := self._accept("-", "+"):
            operand = self._operand()
            return _call(OPERATORS["-"], _constant(0.0), operand) if sign == "-" else operand
        if self._accept("("):
            return self._closed(self._expression())
        if not self._tokens:
            raise Unsupported
        token = self._tokens.popleft()
        match token.lastgroup:
            case "number":
                return _constant(float(token[0]))
            case "text":
                return _constant(token["text"].replace('""', '"'))
            case "range":
                return self._reference(token["sheet"], token["range"])
            case "name":
                name = token[0].upper()
                return self._function(name) if self._accept("(") else self._name(name)
        raise Unsupported

    def _closed(self, expression: _Expression) -> _Expression:
        if not self._accept(")"):
            raise Unsupported
        return expression

    def _name(self, name: str) -> _Expression:
        evaluator, areas = self._evaluator, self._rule.areas
        if name in ("TRUE", "FALSE"):
            return _constant(name == "TRUE")
        if name == "_CELL":
            return lambda row, column: evaluator.value(None, row, column)
        if name == "_CELLS":
            cells = cache(lambda: evaluator.cell_range(None, *areas))
            return lambda row, column: cells()
        formula = evaluator.defined_names.get(name, "")
        # A name's relative references have an origin of their own.
        if any(re.search(r"(?<![$A-Z])[A-Z]|[A-Z]\d", each) for each in _ranges_in(formula)):
            raise Unsupported
        self._push(formula)
        return self._operand()

    def _function(self, name: str) -> _Expression:
        name = name.removeprefix("_XLFN.")
        if name in ("ROW", "COLUMN") and self._tokens:
            token = self._tokens.popleft() if self._tokens[0]["range"] else None
            area_at = self._area(token["range"]) if token else lambda *cell: Area(*cell, *cell)
            return self._closed(lambda row, column: area_at(row, column)[name == "COLUMN"] + 1.0)
        if name not in FUNCTIONS:
            raise Unsupported
        if self._accept(")"):
            return _call(FUNCTIONS[name])
        arguments = [self._expression()]
        while self._accept(","):
            arguments.append(self._expression())
        return self._closed(_call(FUNCTIONS[name], *arguments))

    def _reference(self, sheet: str | None, reference: str) -> _Expression:
        sheet = sheet and sheet.removeprefix("'").removesuffix("'").replace("''", "'")
        evaluator, area_at = self._evaluator, self._area(reference)
        if ":" in reference:
            return lambda row, column: evaluator.cell_range(sheet, area_at(row, column))
        return lambda row, column: evaluator.value(sheet, *area_at(row, column)[:2])

    def _area(self, reference: str) -> Callable[[int, int], Area]:
        """Compile a reference. Each part without a `$` moves with the cell."""
        first, _, last = reference.partition(":")
        top, top_moves, left, left_moves = self._corner(first, WHOLE_SHEET[:2])
        bottom, bottom_moves, right, right_moves = self._corner(last or first, WHOLE_SHEET[2:])
        return lambda row, column: Area(
            top + row * top_moves,
            left + column * left_moves,
            bottom + row * bottom_moves,
            right + column * right_moves,
        )

    def _corner(self, corner: str, default: tuple[int, int]) -> tuple[int, bool, int, bool]:
        """Return the row, or its offset, and whether it moves, and then the same for the column."""
        fixed_column, letters, fixed_row, digits = _CORNER.findall(corner)[0]
        row_moves, column_moves = bool(digits and not fixed_row), bool(letters and not fixed_column)
        row = (int(digits) - 1 if digits else default[0]) - self._rule.origin[0] * row_moves
        column = column_index(letters) if letters else default[1]
        return row, row_moves, column - self._rule.origin[1] * column_moves, column_moves


def _ranges_in(formula: str) -> Iterator[str]:
    return (token["range"].upper() for token in _TOKEN.finditer(formula) if token["range"])


def _constant(value: Scalar) -> _Expression:
    return lambda row, column: value


def _call(function: Callable[..., Operand], *arguments: _Expression) -> _Expression:
    def evaluate(row: int, column: int) -> Operand:
        operands = [argument(row, column) for argument in arguments]
        try:
            result = function(*operands)
        except (ArithmeticError, LookupError, ValueError):
            return "#VALUE!"
        except (TypeError, AttributeError):  # The arguments are more or other than we take.
            raise Unsupported from None
        return float(result) if type(result) is int else result

    return evaluate
