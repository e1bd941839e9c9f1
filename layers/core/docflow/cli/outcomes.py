"""What `docflow run` says of each file: what was stored, published and extracted."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from rich.table import Table

from docflow.cli import display, results
from docflow.client.extraction import Extraction
from docflow.local.stack import LocalStack
from docflow.model.knowledge import Hit
from docflow.model.manifest import Manifest

Events = dict[str, list[dict[str, Any]]]

_MAX_CHILDREN_SHOWN = 12
_SAMPLE_LENGTH = 160


@dataclass(frozen=True)
class RunOutcome:
    manifest: Manifest
    events: Events
    extraction: Extraction | None
    is_done: bool

    @property
    def is_complete(self) -> bool:
        has_problems = self.extraction and self.extraction.problems
        return self.is_done and not (self.manifest.error or has_problems)


def as_json(outcomes: Sequence[RunOutcome], hits: Sequence[Hit] | None) -> dict[str, object]:
    queues = outcomes[0].events
    made = {each.manifest.id: each.extraction for each in outcomes if each.extraction}
    whole: dict[str, object] = {
        "documents": [each.manifest.model_dump(mode="json") for each in outcomes],
        "events": {name: [e for each in outcomes for e in each.events[name]] for name in queues},
    }
    if made:
        whole["extraction"] = {name: each.model_dump(mode="json") for name, each in made.items()}
    if hits is not None:
        whole["results"] = [hit.model_dump(mode="json") for hit in hits]
    return whole


def show_outcome(stack: LocalStack, outcome: RunOutcome, is_brief: bool) -> None:
    display.show_outcome(outcome.manifest.file_name, outcome.manifest)
    results.show_extraction(outcome.extraction)
    if not outcome.is_done:
        display.show_fields(unfinished="A stage gave up on part of it. The log above says why.")
    if not is_brief:
        _show_stored(stack, outcome.manifest)
        _show_events(stack, outcome.events)


def _show_stored(stack: LocalStack, manifest: Manifest) -> None:
    out = display.out
    if manifest.children:
        folder = manifest.children[0].key.rpartition("/")[0]
        out.print(f"\nChildren in s3://{stack.objects.bucket}/{folder}/", style="bold")
        out.print(_children_table(stack, manifest), soft_wrap=False)
    if record := stack.records.get(manifest.id):
        out.print(f"\nRecord in {stack.settings.stack.library_table}", style="bold")
        names = ("id", "revision", "status", "kind", "title", "user", "collection")
        display.show_fields(**{name: getattr(record, name) for name in names})


def _show_events(stack: LocalStack, events: Events) -> None:
    out = display.out
    out.print("\nEvents", style="bold")
    statements = sum(len(body["triples"]) for body in events["triples"])
    out.print(f"  text queue     {display.format_count(len(events['text']), 'TextDocument')}")
    if "chunks" in events:
        out.print(f"  chunk queue    {display.format_count(len(events['chunks']), 'Chunk')}")
    out.print(f"  triples queue  {display.format_count(statements, 'triple')}")
    for kind, count in Counter(body["type"] for body in events.get("knowledge", ())).items():
        out.print(f"  knowledge      {display.format_count(count, f'{kind} message')}")
    for event in stack.take(stack.lifecycle_queue):
        out.print(f"  EventBridge    {event['detail-type']}")
    for first in events["text"][:1]:
        text = first["text"][:_SAMPLE_LENGTH] + "…" * (len(first["text"]) > _SAMPLE_LENGTH)
        out.print("\nThe first TextDocument", style="bold")
        out.print_json(data=first | {"text": text})
    out.print()


def _children_table(stack: LocalStack, manifest: Manifest) -> Table:
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2), expand=True)
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True, justify="right", style="dim")
    table.add_column(no_wrap=True, ratio=1)
    for child in manifest.children[:_MAX_CHILDREN_SHOWN]:
        if child.document_type == "image":
            size, about = f"{child.width or '?'} × {child.height or '?'} px", child.kind
        else:
            start = (stack.objects.read(child.key) or b"")[:1000].decode(errors="ignore")
            size, about = (
                display.format_count(child.char_length or 0, "character"),
                display.one_line(start),
            )
        table.add_row(child.key.rpartition("/")[2], size, about)
    if (more := len(manifest.children) - _MAX_CHILDREN_SHOWN) > 0:
        table.add_row(f"and {more:,} more")
    return table
