"""What a person sees. Users' text is shown as text: never as markup or a control sequence."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from docflow.model.manifest import Child, Manifest, Problem
from docflow.model.record import Record
from docflow.model.text import escape_key, sanitize_text

_COLOURS = {"decoded": "green", "rejected": "yellow", "failed": "red"}
_MAX_WARNINGS_SHOWN = 5

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(stderr=True, markup=False, highlight=False, emoji=False)


def one_line(text: str) -> str:
    return " ".join(sanitize_text(text).split())


def progress(beside_data: bool = False) -> Progress:
    """On a terminal, a bar under the lines that are printed. It never enters a pipe or a file."""
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    console = out if out.is_terminal else err
    is_shown = console.is_terminal and not (beside_data and out.is_terminal)
    return Progress(
        *columns, console=console, transient=True, redirect_stdout=False, disable=not is_shown
    )


def print_json(value: object) -> None:
    print(json.dumps(value), flush=True)


def format_count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def count_kinds(children: Iterable[Child]) -> str:
    kinds = Counter(child.document_type for child in children)
    return ", ".join(format_count(number, kind) for kind, number in kinds.items())


def show_outcome(name: str, outcome: Manifest | Record, where: str = "") -> None:
    children, warnings = (
        (outcome.children, outcome.warnings) if isinstance(outcome, Manifest) else ((), ())
    )
    details = "  ".join(filter(None, (count_kinds(children), where)))
    show_status(outcome.status, name, details, outcome.error)
    show_warnings(warnings)


def show_skipped(path: Path, reason: str, beside_data: bool = False) -> None:
    line = f"skipped  {escape_key(str(path))}  {one_line(reason)}"
    (err if beside_data else out).print(line, style="red", soft_wrap=True)


def show_status(status: str, name: str, details: str, error: Problem | None = None) -> None:
    marked = (f"{status:8}", f"bold {_COLOURS.get(status, '')}")
    out.print(
        Text.assemble(
            marked, " ", escape_key(name), (f"  {sanitize_text(details)}".rstrip(), "dim")
        )
    )
    if error:
        out.print(f"         {error.code}: {one_line(error.message)}")


def show_warnings(warnings: Sequence[Problem], most: int = _MAX_WARNINGS_SHOWN) -> None:
    for warning in warnings[:most]:
        page = f" on page {warning.page_number}" if warning.page_number else ""
        out.print(f"         {warning.code}{page}: {one_line(warning.message)}", style="yellow")
    if len(warnings) > most:
        out.print(f"         and {len(warnings) - most} more in the manifest")


def show_fields(**facts: object) -> None:
    """Those that have a value."""
    for name, value in facts.items():
        if value:
            out.print(f"  {name:10}  {one_line(str(value))}")
