"""`docflow run`: put files through a local stack, show what came of them, and perhaps search it."""

import argparse
import socket
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from rich.markup import escape

from docflow.cli import display, outcomes, results
from docflow.cli.arguments import UsageError, read_labels
from docflow.cli.files import FileBatch, find_files
from docflow.cli.library.connection import as_usage_errors
from docflow.cli.local import stack_parameters
from docflow.cli.outcomes import RunOutcome
from docflow.client.client import Client
from docflow.client.queries import check_search
from docflow.client.stack import LibraryError
from docflow.client.uploads import key_name
from docflow.local import minilm
from docflow.local.stack import LocalStack, local_stack
from docflow.model.flows import BUILTIN_FLOWS, STAGE_FILES
from docflow.model.manifest import DEFAULT_SCOPE
from docflow.model.options import to_kebab_case

_QUEUES = {
    "text": "TextQueueUrl",
    "triples": "TriplesQueueUrl",
    "chunks": "ChunkQueueUrl",
    "knowledge": "KnowledgeQueueUrl",
}


def execute(args: argparse.Namespace) -> int:
    parameters, batch = stack_parameters(args), find_files(args.paths)
    flow = str(parameters["Flow"])
    given = {
        n: vars(args)[n] for n in (*STAGE_FILES.values(), "token_cap") if vars(args)[n] is not None
    }
    _check_requirements(args, flow, given)
    keys = _assign_keys(batch)
    for path, reason in batch.skipped.items():
        display.show_skipped(path, reason, beside_data=args.json)
    if not keys:
        return 1
    with local_stack(parameters) as stack, as_usage_errors():
        client = Client(endpoint=stack.endpoint)
        if given:
            client.define_flow(flow, **given)
        ended = [_process_file(stack, client, file, key, args) for file, key in keys.items()]
        owner = {name: getattr(args, name) or DEFAULT_SCOPE for name in ("user", "collection")}
        hits = None
        if args.search is not None:
            hits = client.search(args.search, kind=args.kind, limit=args.limit, **owner)
    if args.json:
        display.print_json(outcomes.as_json(ended, hits))
    elif hits is not None:
        display.out.print()
        results.show_hits(hits)
    return int(bool(batch.skipped) or not all(outcome.is_complete for outcome in ended))


def _check_requirements(args: argparse.Namespace, name: str, given: Collection[str]) -> None:
    """Before any file is read."""
    if not (flow := BUILTIN_FLOWS.get(name)):
        raise UsageError(f"flow cannot be {name!r}: use one of {', '.join(BUILTIN_FLOWS)}.")
    if args.search is not None:
        if not flow.embeds:
            raise UsageError("--search needs a flow that embeds. Add --flow document-rag.")
        with as_usage_errors():
            check_search(args.search, args.limit)
    flow.reject_unused(given)
    for file in flow.missing_files:
        if file not in given:
            raise UsageError(f"--flow {name} needs --{to_kebab_case(file)} FILE.")
    if flow.patterns:
        address = urlsplit(args.model_url)
        try:
            socket.create_connection((address.hostname, address.port or 80), 5).close()
        except (OSError, ValueError):
            advice = "Run `make model` in another terminal, or give --model-url and --model."
            raise UsageError(f"No language model answers at {args.model_url}. {advice}") from None
    if flow.embeds:
        minilm.fetched()


def _process_file(
    stack: LocalStack, client: Client, file: Path, key: str, args: argparse.Namespace
) -> RunOutcome:
    document_id = stack.upload(file, key, read_labels(args))
    outputs = stack.template.description()
    queues = {name: outputs[output] for name, output in _QUEUES.items() if output in outputs}
    with display.progress(beside_data=args.json) as progress:
        progress.add_task(escape(display.one_line(file.name)), total=None)
        stack.run_until_idle()
    manifest = stack.manifest(document_id)
    assert manifest  # Every upload ends with one, whatever its status.
    events = {name: sorted(stack.take(url), key=_reading_position) for name, url in queues.items()}
    outcome = RunOutcome(
        manifest, events, client.extraction(document_id), client.is_done(document_id)
    )
    if not args.json:
        outcomes.show_outcome(stack, outcome, is_brief=args.search is not None)
    return outcome


def _reading_position(event: dict[str, Any]) -> int:
    return int(event.get("index", event.get("char_offset", 0)))


def _assign_keys(batch: FileBatch) -> dict[Path, str]:
    """Key each file by its name, in a folder if that is taken. A name that is no key is skipped."""
    keys, seen = {}, Counter[str]()
    for file in batch.files:
        try:
            name = key_name(file.name)
        except LibraryError as error:
            batch.skipped[file] = str(error)
            continue
        seen[name] += 1
        keys[file] = name if seen[name] == 1 else f"{seen[name]}/{name}"
    return keys
