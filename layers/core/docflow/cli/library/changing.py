"""`upload`, `reprocess`, `republish` and `rm`: ask for something, and perhaps wait for it."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from docflow.cli import display
from docflow.cli.arguments import UsageError, files_in, labels_of
from docflow.cli.library.asking import ask_each
from docflow.cli.library.connecting import selected, with_client
from docflow.client.client import Client
from docflow.client.finding import Entry
from docflow.model.options import Options


@with_client
def upload(client: Client, args: argparse.Namespace) -> int:
    files, chosen = _named(args.paths, args.prefix), _options(args) | labels_of(args)

    display.aside.print(f"Uploading to s3://{client.input_bucket}/", style="dim")

    def put(name: str) -> str:
        return client.upload(files[name], name, process=not args.no_process, **chosen)

    return ask_each(client, args, "uploaded", {name: name for name in files}, put)


@with_client
def reprocess(client: Client, args: argparse.Namespace) -> int:
    chosen = _options(args)

    def again(name: str) -> None:
        client.reprocess(name, collection=args.to_collection, **chosen)

    return ask_each(client, args, "queued", _keys(selected(client, args)), again)


@with_client
def republish(client: Client, args: argparse.Namespace) -> int:
    return ask_each(client, args, "queued", _keys(selected(client, args)), client.republish)


@with_client
def rm(client: Client, args: argparse.Namespace) -> int:
    def remove(name: str) -> None:
        client.remove(name, delete_upload=args.delete_upload)

    return ask_each(client, args, "queued", _keys([*map(client.status, args.names)]), remove)


def _options(args: argparse.Namespace) -> dict[str, Any]:
    """Those that were given, refused now if they are bad, and not once for each document."""
    Options().overridden(given := Options.among(vars(args)))
    return given


def _keys(entries: Sequence[Entry]) -> dict[str, str]:
    return {entry.id: entry.source.key for entry in entries}


def _named(paths: Sequence[Path], prefix: str) -> dict[str, Path]:
    """A file by its name, and one in a folder by its path from that folder's name on."""
    named: dict[str, Path] = {}
    for path in paths:
        for file in files_in([path]):
            within = (
                Path(path.resolve().name, file.relative_to(path)) if path.is_dir() else file.name
            )
            name = Path(prefix.strip("/"), within).as_posix()
            if not named.setdefault(name, file).samefile(file):
                advice = "Upload them apart, each with a --prefix."
                raise UsageError(f"{named[name]} and {file} would both be {name}. {advice}")
    return named
