"""What a person sees. Users' text is shown as text: never as markup or a control sequence."""

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress
from rich.text import Text

from docflow.model.manifest import Manifest
from docflow.model.record import Record
from docflow.model.text import storable

_COLOURS = {"decoded": "green", "rejected": "yellow", "failed": "red"}
_WARNINGS_SHOWN = 5

out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)


def one_line(text: str) -> str:
    return " ".join(storable(text).split())


def progress() -> Progress:
    """On a terminal, a bar under the lines that are printed."""
    columns = (*Progress.get_default_columns()[:2], MofNCompleteColumn())
    return Progress(*columns, console=out, transient=True, disable=not out.is_terminal)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def show_outcome(name: str, outcome: Manifest | Record, where: str = "") -> None:
    children = outcome.children if isinstance(outcome, Manifest) else ()
    types = [child.document_type for child in children]
    counts = ", ".join(counted(types.count(kind), kind) for kind in dict.fromkeys(types))
    status = (f"{outcome.status:8}", f"bold {_COLOURS.get(outcome.status, '')}")
    details = "  ".join(filter(None, (counts, where)))
    out.print(Text.assemble(status, " ", one_line(name), (f"  {details}".rstrip(), "dim")))
    if outcome.error:
        out.print(f"         {outcome.error.code}: {one_line(outcome.error.message)}")
    warnings = outcome.warnings if isinstance(outcome, Manifest) else ()
    for warning in warnings[:_WARNINGS_SHOWN]:
        page = f" on page {warning.page_number}" if warning.page_number else ""
        out.print(f"         {warning.code}{page}: {one_line(warning.message)}", style="yellow")
    if len(warnings) > _WARNINGS_SHOWN:
        out.print(f"         and {len(warnings) - _WARNINGS_SHOWN} more in the manifest")
