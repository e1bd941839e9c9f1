"""Print to the terminal. A document's text is never read as markup or as a control sequence."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from docflow.model.manifest import Manifest
from docflow.model.outcome import Child, Problem
from docflow.model.record import Record
from docflow.model.text import escape_key, one_line, sanitize_text

_COLOURS = {"decoded": "green", "rejected": "yellow", "failed": "red"}
_MAX_WARNINGS_SHOWN = 5

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(stderr=True, markup=False, highlight=False, emoji=False)


def progress(prints_data: bool = False) -> Progress:
    """Return a progress bar that is shown only on a terminal.

    `prints_data` says that the command prints data, which a bar on the same terminal would garble.
    """
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    console = out if out.is_terminal else err
    is_shown = console.is_terminal and not (prints_data and out.is_terminal)
    return Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not is_shown
    )


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def format_count(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 page" or "1,200 pages"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def format_child_counts(children: Iterable[Child]) -> str:
    """Return the number of children of each type, such as "3 pages, 1 image"."""
    kinds = Counter(child.document_type for child in children)
    return ", ".join(format_count(number, kind) for kind, number in kinds.items())


def show_outcome(name: str, outcome: Manifest | Record, where: str = "") -> None:
    """Print a document's status, its children's counts, and any error and warnings."""
    children, warnings = (
        (outcome.children, outcome.warnings) if isinstance(outcome, Manifest) else ((), ())
    )
    details = "  ".join(filter(None, (format_child_counts(children), where)))
    show_status(outcome.status, name, details, outcome.error)
    show_warnings(warnings)


def show_skipped(path: Path, reason: str, prints_data: bool = False) -> None:
    """Print why a file was skipped, to standard error if the command prints data."""
    line = f"skipped  {escape_key(str(path))}  {one_line(reason)}"
    (err if prints_data else out).print(line, style="red", soft_wrap=True)


def show_status(status: str, name: str, details: str, error: Problem | None = None) -> None:
    """Print a line with a coloured status, and any error below it."""
    marked = (f"{status:8}", f"bold {_COLOURS.get(status, '')}")
    out.print(
        Text.assemble(
            marked, " ", escape_key(name), (f"  {sanitize_text(details)}".rstrip(), "dim")
        )
    )
    if error:
        out.print(f"         {error.code}: {one_line(error.message)}")


def show_warnings(warnings: Sequence[Problem], limit: int = _MAX_WARNINGS_SHOWN) -> None:
    for warning in warnings[:limit]:
        page = f" on page {warning.page_number}" if warning.page_number else ""
        out.print(f"         {warning.code}{page}: {one_line(warning.message)}", style="yellow")
    if len(warnings) > limit:
        out.print(f"         and {len(warnings) - limit} more in the manifest")


def show_fields(**fields: object) -> None:
    """Print each field that has a value on a line of its own."""
    for name, value in fields.items():
        if value:
            out.print(f"  {name:10}  {one_line(str(value))}")
