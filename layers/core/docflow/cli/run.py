"""`docflow run`: upload files to a local stack, and show what it stored and published."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rich.table import Table

from docflow.cli import display
from docflow.cli.arguments import files_in, labels_of, options_of
from docflow.local.stack import LocalStack, local_stack
from docflow.local.template import parameter_name
from docflow.model.manifest import Manifest
from docflow.model.text import storable

Events = dict[str, list[dict[str, Any]]]

_QUEUES = {"text": "TextQueueUrl", "triples": "TriplesQueueUrl", "chunks": "ChunkQueueUrl"}
_CHILDREN_SHOWN = 12
_SAMPLE_LENGTH = 160


def execute(args: argparse.Namespace) -> int:
    parameters = {parameter_name(name): value for name, value in options_of(args).items()}
    files = files_in(args.paths)
    with local_stack(parameters) as stack:
        outputs = stack.template.description()
        queues = {name: outputs[output] for name, output in _QUEUES.items() if output in outputs}
        events: Events = {name: [] for name in queues}
        manifests = []
        for file, key in _keyed(files):
            document_id = stack.upload(file, key, labels_of(args))
            stack.run_until_idle()
            manifest = stack.manifest(document_id)
            assert manifest  # Every upload ends with one, whatever its status.
            manifests.append(manifest)
            own = {name: sorted(stack.take(url), key=_place) for name, url in queues.items()}
            for name, bodies in own.items():
                events[name] += bodies
            if not args.json:
                _show(stack, manifest, own)
    if args.json:
        documents = [manifest.model_dump(mode="json") for manifest in manifests]
        display.print_json({"documents": documents, "events": events})
    return int(any(manifest.error for manifest in manifests))


def _place(event: dict[str, Any]) -> int:
    return int(event.get("index", event.get("char_offset", 0)))


def _keyed(files: list[Path]) -> Iterator[tuple[Path, str]]:
    """A file's key is its name. Another of that name goes in a folder, so as not to replace it."""
    seen: Counter[str] = Counter()
    for file in files:
        name = storable(file.name)
        seen[name] += 1
        yield file, name if seen[name] == 1 else f"{seen[name]}/{name}"


def _show(stack: LocalStack, manifest: Manifest, events: Events) -> None:
    out = display.out
    display.show_outcome(manifest.file_name, manifest)
    if manifest.children:
        out.print(
            f"\nChildren in s3://{stack.objects.bucket}/{manifest.children[0].key.rpartition('/')[0]}/",
            style="bold",
        )
        out.print(_children(stack, manifest), soft_wrap=False)
    if record := stack.records.get(manifest.id):
        out.print(f"\nRecord in {stack.settings.stack.library_table}", style="bold")
        names = ("id", "revision", "status", "kind", "title", "user", "collection")
        display.show_facts(**{name: getattr(record, name) for name in names})
    out.print("\nEvents", style="bold")
    statements = sum(len(body["triples"]) for body in events["triples"])
    out.print(f"  text queue     {display.counted(len(events['text']), 'TextDocument')}")
    if "chunks" in events:
        out.print(f"  chunk queue    {display.counted(len(events['chunks']), 'Chunk')}")
    out.print(f"  triples queue  {display.counted(statements, 'provenance triple')}")
    for event in stack.take(stack.lifecycle_queue):
        out.print(f"  EventBridge    {event['detail-type']}")
    for first in events["text"][:1]:
        text = first["text"][:_SAMPLE_LENGTH] + "…" * (len(first["text"]) > _SAMPLE_LENGTH)
        out.print("\nThe first TextDocument", style="bold")
        out.print_json(data=first | {"text": text})
    out.print()


def _children(stack: LocalStack, manifest: Manifest) -> Table:
    table = Table(box=None, show_header=False, padding=(0, 0, 0, 2), expand=True)
    table.add_column(no_wrap=True)
    table.add_column(no_wrap=True, justify="right", style="dim")
    table.add_column(no_wrap=True, ratio=1)
    for child in manifest.children[:_CHILDREN_SHOWN]:
        if child.document_type == "image":
            size, about = f"{child.width or '?'} × {child.height or '?'} px", child.kind
        else:
            start = (stack.objects.read(child.key) or b"")[:1000].decode(errors="ignore")
            size, about = (
                display.counted(child.char_length or 0, "character"),
                display.one_line(start),
            )
        table.add_row(child.key.rpartition("/")[2], size, about)
    if (more := len(manifest.children) - _CHILDREN_SHOWN) > 0:
        table.add_row(f"and {more:,} more")
    return table
