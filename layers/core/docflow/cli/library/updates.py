"""`upload`, `reprocess`, `republish` and `rm`: ask for something, and perhaps wait for it."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from docflow.cli import display
from docflow.cli.arguments import UsageError, read_labels
from docflow.cli.files import FileBatch, find_files
from docflow.cli.library.bulk import apply_to_each
from docflow.cli.library.connection import select_documents, with_client
from docflow.client.client import Client
from docflow.client.lookup import DocumentInfo, StillQueued
from docflow.client.stack import LibraryError
from docflow.client.uploads import key_name
from docflow.model.options import Options
from docflow.model.record import has_events


@with_client
def upload(client: Client, args: argparse.Namespace) -> int:
    batch, chosen = find_files(args.paths), _options(args) | read_labels(args)
    files = _assign_names(batch, args.prefix)
    skipped = {str(path): reason for path, reason in batch.skipped.items()}

    display.err.print(f"Uploading to s3://{client.input_bucket}/", style="dim")

    def put(name: str) -> str:
        return client.upload(files[name], name, process=not args.no_process, **chosen)

    return apply_to_each(client, args, "uploaded", {name: name for name in files}, put, skipped)


@with_client
def reprocess(client: Client, args: argparse.Namespace) -> int:
    chosen, entries = _options(args), select_documents(client, args)
    # One that is removed while the others are being sent must stay removed.
    to_restore = {entry.id for entry in entries if entry.status == "removed"}

    def again(name: str) -> None:
        client.reprocess(name, collection=args.to_collection, restore=name in to_restore, **chosen)

    return apply_to_each(client, args, "queued", _keys_by_id(entries), again)


@with_client
def republish(client: Client, args: argparse.Namespace) -> int:
    picked = select_documents(client, args, by_content=True)
    entries = [e for e in picked if args.names or has_events(e.status, e.readable_revision)]
    return apply_to_each(client, args, "queued", _keys_by_id(entries), client.republish)


@with_client
def rm(client: Client, args: argparse.Namespace) -> int:
    def remove(name: str) -> None:
        client.remove(name, delete_upload=args.delete_upload)

    return apply_to_each(
        client, args, "queued", dict(_resolve_for_removal(client, n) for n in args.names), remove
    )


def _resolve_for_removal(client: Client, name: str) -> tuple[str, str]:
    """A document's id and key, or the address and key of an upload that is still queued."""
    try:
        entry = client.status(name)
    except StillQueued as queued:
        location = queued.upload.location
        return f"s3://{location.bucket}/{location.key}", location.key
    return entry.id, entry.source.key


def _options(args: argparse.Namespace) -> dict[str, Any]:
    """Those that were given, refused now if they are bad, and not once for each document."""
    Options().with_overrides(given := Options.select_own(vars(args)))
    return given


def _keys_by_id(entries: Sequence[DocumentInfo]) -> dict[str, str]:
    return {entry.id: entry.source.key for entry in entries}


def _assign_names(batch: FileBatch, prefix: str) -> dict[str, Path]:
    """The files by the names that they are uploaded under. No two may share one."""
    named: dict[str, Path] = {}
    for file, within in batch.files.items():
        try:
            name = key_name(Path(prefix.strip("/"), within).as_posix())
        except LibraryError as error:
            batch.skipped[file] = str(error)
            continue
        if named.setdefault(name, file) != file:
            advice = "Rename one, or upload them apart, each with a --prefix."
            raise UsageError(f"{named[name]} and {file} would both be {name}. {advice}")
    return named
