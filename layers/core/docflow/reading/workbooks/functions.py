"""The operators and functions that conditional formats commonly use, as Excel defines them."""

import math
import operator
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from decimal import ROUND_DOWN, ROUND_HALF_UP, ROUND_UP, Decimal
from functools import cached_property, partial
from typing import Any

from docflow.reading.ooxml.number_formats import COMPARISONS
from docflow.reading.workbooks.worksheet import ERRORS

Scalar = float | bool | str | None
"""None is an empty cell."""

_CRITERION = re.compile(r"(<[>=]?|>=?|=)?(.*)", re.DOTALL)
_DAY_ZERO = date(1899, 12, 30).toordinal()


class Unsupported(Exception):
    """A formula cannot be evaluated here, though Excel may well give it a result."""


class CellRange:
    """The filled cells of a range, indexed so that each cell's rule can ask about them quickly."""

    def __init__(self, values: Iterable[Scalar]) -> None:
        self.values = [value for value in values if value is not None]

    @cached_property
    def numbers(self) -> list[float]:
        """Its numbers, in ascending order."""
        return sorted(value for value in self.values if isinstance(value, float))

    @cached_property
    def total(self) -> float:
        return math.fsum(self.numbers)

    @cached_property
    def counts(self) -> Counter[tuple[int, Any]]:
        """How often each value occurs, where text that reads as a number counts as that number."""
        return Counter(_sort_key(_as_typed(value)) for value in self.values)


Operand = Scalar | CellRange


def number(value: Operand) -> float:
    """Convert an operand to a number. Like any of Excel's errors, a failure is a `ValueError`."""
    value = scalar(value)
    return 0.0 if value is None else float(value)


def text(value: Operand) -> str:
    """Convert an operand to text."""
    value = scalar(value)
    if isinstance(value, bool):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else value or ""


def truth(value: Operand) -> bool:
    """Convert an operand to a logical value."""
    value = scalar(value)
    return bool(("FALSE", "TRUE").index(value.upper()) if isinstance(value, str) else value)


def scalar(value: Operand) -> Scalar:
    """Return a single value, or raise for an error or a range."""
    if isinstance(value, CellRange):
        raise Unsupported
    if value in ERRORS:
        raise ValueError(value)
    return value


def _compare(test: Callable[..., bool], left: Operand, right: Operand) -> bool:
    left, right = scalar(left), scalar(right)
    # An empty cell is 0, "" or FALSE, whichever the other side calls for.
    empty = type(next((side for side in (left, right) if side is not None), 0.0))()
    return test(*(_sort_key(empty if side is None else side) for side in (left, right)))


def _sort_key(value: Scalar) -> tuple[int, Any]:
    """Order numbers before text, and text before logical values. Letter case does not count."""
    if isinstance(value, float):
        return 0, float(f"{value:.15g}")
    return (1, value.casefold()) if isinstance(value, str) else (2, bool(value))


def _as_typed(value: Scalar) -> Scalar:
    try:
        return float(value) if isinstance(value, str) and value[-1:].isdigit() else value
    except ValueError:
        return value


def _ranges(operands: Iterable[Operand]) -> Iterator[CellRange]:
    return (each if isinstance(each, CellRange) else CellRange([each]) for each in operands)


def _count(*operands: Operand) -> float:
    return sum(len(each.numbers) for each in _ranges(operands))


def _sum(*operands: Operand) -> float:
    return math.fsum(each.total for each in _ranges(operands))


def _extreme(pick: Callable[..., float], *operands: Operand) -> float:
    ends = (each.numbers[at] for each in _ranges(operands) if each.numbers for at in (0, -1))
    return pick(ends, default=0)


def _count_equal(cells: CellRange, value: Operand) -> float:
    return cells.counts[_sort_key(_as_typed(scalar(value)))]


def _count_if(cells: CellRange, criterion: Operand) -> float:
    sign, wanted = _CRITERION.findall(text(criterion))[0]
    if not wanted or sign not in ("", "=") or "*" in wanted or "?" in wanted:
        raise Unsupported
    return _count_equal(cells, wanted if isinstance(criterion, str) else criterion)


def _search(wanted: Operand, within: Operand, start: Operand = 1.0) -> float:
    if "*" in text(wanted) or "?" in text(wanted):
        raise Unsupported
    return text(within).lower().index(text(wanted).lower(), int(number(start)) - 1) + 1


def _round(mode: str, value: Operand, places: Operand = 0.0) -> float:
    step = Decimal(1).scaleb(-int(number(places)))
    return float(Decimal(text(number(value))).quantize(step, mode))


def _date(serial: Operand) -> date:
    return date.fromordinal(_DAY_ZERO + int(number(serial)))


def _weekday(serial: Operand, kind: Operand = 1.0) -> float:
    if number(kind) not in (1, 2):
        raise Unsupported
    return _date(serial).isoweekday() % 7 + 1 if number(kind) == 1 else _date(serial).isoweekday()


def _on_numbers(function: Callable[..., float]) -> Callable[..., float]:
    return lambda *operands: function(*map(number, operands))


def _is_error(value: Operand) -> bool:
    return value in ERRORS


OPERATORS: dict[str, Callable[..., Scalar]] = {
    **{sign: partial(_compare, test) for sign, test in COMPARISONS.items()},
    "&": lambda left, right: text(left) + text(right),
    "+": _on_numbers(operator.add),
    "-": _on_numbers(operator.sub),
    "*": _on_numbers(operator.mul),
    "/": _on_numbers(operator.truediv),
    "^": _on_numbers(math.pow),
}

FUNCTIONS: dict[str, Callable[..., Operand]] = {
    "TRUE": lambda: True,
    "FALSE": lambda: False,
    "AND": lambda *tests: all([truth(test) for test in tests]),  # noqa: C419 (any error counts)
    "OR": lambda *tests: any([truth(test) for test in tests]),  # noqa: C419
    "NOT": lambda test: not truth(test),
    "IF": lambda test, then, otherwise=False: then if truth(test) else otherwise,
    "IFERROR": lambda value, otherwise: otherwise if _is_error(value) else value,
    "ISERROR": _is_error,
    "ISERR": lambda value: _is_error(value) and value != "#N/A",
    "ISNA": lambda value: value == "#N/A",
    "ISBLANK": lambda value: value is None,
    "ISNUMBER": lambda value: isinstance(value, float),
    "ISTEXT": lambda value: isinstance(value, str) and not _is_error(value),
    "ISEVEN": lambda value: int(number(value)) % 2 == 0,
    "ISODD": lambda value: int(number(value)) % 2 == 1,
    "ABS": _on_numbers(abs),
    "INT": _on_numbers(math.floor),
    "MOD": _on_numbers(operator.mod),
    "VALUE": number,
    "ROUND": partial(_round, ROUND_HALF_UP),
    "ROUNDUP": partial(_round, ROUND_UP),
    "ROUNDDOWN": partial(_round, ROUND_DOWN),
    "TRUNC": partial(_round, ROUND_DOWN),
    "LEN": lambda value: len(text(value)),
    "TRIM": lambda value: re.sub(" +", " ", text(value)).strip(" "),
    "UPPER": lambda value: text(value).upper(),
    "LOWER": lambda value: text(value).lower(),
    "EXACT": lambda left, right: text(left) == text(right),
    "LEFT": lambda value, count=1.0: text(value)[: int(number(count))],
    "RIGHT": lambda value, count=1.0: text(value)[::-1][: int(number(count))][::-1],
    "MID": lambda value, start, count: text(value)[int(number(start)) - 1 :][: int(number(count))],
    "FIND": lambda wanted, within: text(within).index(text(wanted)) + 1,
    "SEARCH": _search,
    "DATE": _on_numbers(lambda *parts: date(*map(int, parts)).toordinal() - _DAY_ZERO),
    "YEAR": lambda serial: _date(serial).year,
    "MONTH": lambda serial: _date(serial).month,
    "DAY": lambda serial: _date(serial).day,
    "WEEKDAY": _weekday,
    "SUM": _sum,
    "COUNT": _count,
    "COUNTA": lambda *cells: sum(len(each.values) for each in _ranges(cells)),
    "AVERAGE": lambda *operands: _sum(*operands) / _count(*operands),
    "MIN": partial(_extreme, min),
    "MAX": partial(_extreme, max),
    "SMALL": lambda cells, rank: cells.numbers[int(number(rank)) - 1],
    "LARGE": lambda cells, rank: cells.numbers[-int(number(rank))],
    "COUNTIF": _count_if,
    "_COUNTEQUAL": _count_equal,
}
"""Each takes evaluated arguments, among which an error is its text, such as `#N/A`."""
