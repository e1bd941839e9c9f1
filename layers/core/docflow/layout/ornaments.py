"""What stands beside the lines and would be read into them: line numbers and drop capitals."""

from itertools import pairwise

from docflow.layout.page import Run

_FEWEST_NUMBERS = 4
_STEPS = (1, 5, 10)
_IN_STEP = 0.75
_INITIAL_SIZE = 1.8
"""Times that of the text."""


def without_line_numbers(runs: list[Run]) -> tuple[list[Run], list[list[Run]]]:
    """The other runs, and each column of numbers that counts lines of prose."""
    numbers = [run for run in runs if run.text.isdecimal() and len(run.text) < 5]
    columns: list[list[Run]] = []
    for run in sorted(numbers, key=lambda run: run.box[0]):
        if columns and run.box[0] < columns[-1][-1].box[2]:
            columns[-1].append(run)
        else:
            columns.append([run])
    ordered = (sorted(column, key=lambda run: run.box[1]) for column in columns)
    counting = [c for c in ordered if _counts(c) and _is_beside_prose(c, runs)]
    taken = {run for column in counting for run in column}
    return [run for run in runs if run not in taken], counting


def seat_initials(runs: list[Run]) -> None:
    """Shrink each drop capital onto the first of the lines that it stands beside."""
    for initial in runs:
        if len(initial.text) == 1 and initial.text.isupper():
            beside = [run for run in runs if _is_set_around(run, initial)]
            if len({round(run.box[1] / run.size) for run in beside}) > 1:
                first = min(beside, key=lambda run: run.box[1])
                initial.box = (initial.box[0], first.box[1], first.box[0], first.box[3])
                initial.size, initial.font = first.size, first.font


def _counts(column: list[Run]) -> bool:
    if len(column) < _FEWEST_NUMBERS:
        return False
    steps = [int(below.text) - int(run.text) for run, below in pairwise(column)]
    return max(map(steps.count, _STEPS)) >= _IN_STEP * len(steps)


def _is_beside_prose(column: list[Run], runs: list[Run]) -> bool:
    """The numbers of a list stand where its items start. These stand within sentences too."""
    left, right = min(run.box[0] for run in column), max(run.box[2] for run in column)
    top, bottom = column[0].box[1], column[-1].box[3]
    own = set(column)
    others = [run for run in runs if top < run.box[3] and run.box[1] < bottom and run not in own]
    if any(run.box[0] < right and left < run.box[2] for run in others):
        return False
    within = 0
    for number in column:
        middle = (number.box[1] + number.box[3]) / 2
        level = [r for r in others if r.box[1] < middle < r.box[3] and not r.text.isdecimal()]
        after = [run for run in level if run.box[0] > left] or level
        first = min(after, key=lambda run: run.box[0], default=None)
        within += bool(first and first.text[0].islower() and not first.font.is_fixed_pitch)
    return within >= len(column) / 3


def _is_set_around(run: Run, initial: Run) -> bool:
    return (
        0 < _INITIAL_SIZE * run.size < initial.size
        and abs(run.box[0] - initial.box[2]) < run.size
        and initial.box[1] < (run.box[1] + run.box[3]) / 2 < initial.box[3]
    )
