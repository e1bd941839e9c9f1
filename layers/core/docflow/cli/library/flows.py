"""`flows` and `flow`."""

import argparse

from docflow.cli import display
from docflow.cli.library.connection import with_client
from docflow.client.client import Client
from docflow.model.flows import Flow
from docflow.model.text import sanitize_text


@with_client
def flows(client: Client, args: argparse.Namespace) -> int:
    return _show(client.flows(), args)


@with_client
def flow(client: Client, args: argparse.Namespace) -> int:
    given = {name: getattr(args, name) for name in Flow.model_fields}
    name = client.define_flow(args.name, like=args.like, **given)
    return _show({name: client.flows()[name]}, args)


def _show(by_name: dict[str, Flow], args: argparse.Namespace) -> int:
    if args.json:
        display.print_json({name: each.model_dump(mode="json") for name, each in by_name.items()})
        return 0
    for name, each in by_name.items():
        own = each.model_dump(exclude_defaults=True, exclude={"stages", "ontology", "row_schema"})
        own |= {"ontology": each.ontology.iri} if each.ontology else {}
        own |= {"row-schema": each.row_schema.name} if each.row_schema else {}
        parameters = "".join(f"  {key}={value}" for key, value in own.items())
        stages = ", ".join(each.stages) or "the decoder alone"
        display.out.print(f"{name:13} {stages}{sanitize_text(parameters)}")
    return 0
