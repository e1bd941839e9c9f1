"""The commands for a stack as a whole: `backfill`, `redrive`, `tail`, `flows` and `flow`."""

import argparse

from docflow.cli import display
from docflow.cli.library.connection import with_client
from docflow.client.client import Client
from docflow.model.flows import Flow
from docflow.model.outcome import Problem
from docflow.model.text import sanitize_text


@with_client
def backfill(client: Client, args: argparse.Namespace) -> int:
    with display.progress() as progress:
        task = progress.add_task("Queueing", total=None)
        count = client.backfill(args.address, lambda _: progress.advance(task))
    if args.json:
        display.print_json({"objects": count})
    else:
        objects = display.format_count(count, "object")
        display.out.print(f"{objects} queued. Any that is up to date will be left as it is.")
    return 0


@with_client
def redrive(client: Client, args: argparse.Namespace) -> int:
    with display.progress() as progress:
        progress.add_task("Redriving", total=None)
        counts = client.redrive()
    if args.json:
        display.print_json(counts)
        return 0
    for queue, count in counts.items():
        display.out.print(f"{display.format_count(count, 'dead letter')} went back to {queue}.")
    if not counts:
        display.out.print("There are no dead letters.")
    return 0


@with_client
def tail(client: Client, args: argparse.Namespace) -> int:
    with client.tail() as events:
        display.err.print("Watching. Ctrl-C stops it.")
        for event in events:
            detail, status = event["detail"], event["detail-type"].split()[1].lower()
            if args.json:
                display.print_json(event)
            else:
                about = f"revision {detail['revision']}  {detail['id']}  {event['time']}"
                error = detail["error"] and Problem(**detail["error"])
                display.show_status(status, detail["source"]["key"], about, error)
    return 0


@with_client
def flows(client: Client, args: argparse.Namespace) -> int:
    return _show_flows(client.flows(), args)


@with_client
def flow(client: Client, args: argparse.Namespace) -> int:
    given = {name: getattr(args, name) for name in Flow.names()}
    name = client.define_flow(args.name, like=args.like, **given)
    return _show_flows({name: client.flows()[name]}, args)


def _show_flows(by_name: dict[str, Flow], args: argparse.Namespace) -> int:
    if args.json:
        display.print_json({name: each.model_dump(mode="json") for name, each in by_name.items()})
        return 0
    for name, each in by_name.items():
        changed = each.model_dump(
            exclude_defaults=True, exclude={"stages", "ontology", "row_schema"}
        )
        changed |= {"ontology": each.ontology.iri} if each.ontology else {}
        changed |= {"row-schema": each.row_schema.name} if each.row_schema else {}
        parameters = "".join(f"  {key}={value}" for key, value in changed.items())
        stages = ", ".join(each.stages) or "the decoder alone"
        display.out.print(f"{name:13} {stages}{sanitize_text(parameters)}")
    return 0
