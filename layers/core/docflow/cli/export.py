"""`docflow export`, which writes a stack's or a decoded folder's content for other tools."""

import argparse
import os
import sys
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import BinaryIO

from docflow.cli import display
from docflow.cli.arguments import UsageError
from docflow.decoding.document import Document
from docflow.exporting import bedrock, lines, sources
from docflow.exporting.passages import Passage, read_passages, source_of
from docflow.exporting.replacing import replace_file, replace_folder
from docflow.model.manifest import Manifest
from docflow.model.text import escape_key, one_line

_Found = tuple[Generator[Document, None, None], int]
"""The documents, which are read one at a time, and how many there are at most."""


class _Messages:
    """Prints what an export lacks to standard error, and counts the documents left out."""

    def __init__(self) -> None:
        self.left_out = 0

    def leave_out(self, name: str, reason: str) -> None:
        self.left_out += 1
        self.remark(name, f"It is left out. {reason}")

    def remark(self, name: str, message: str) -> None:
        print(f"docflow: {escape_key(name)}: {one_line(message)}", file=sys.stderr)


def execute(args: argparse.Namespace) -> int:
    """Export the documents, and return 1 if any was left out."""
    out = None if str(args.out) == "-" else args.out
    if args.to == "nquads":
        if args.folder:
            raise UsageError("N-Quads come from a stack. With --from, give --to, such as jsonl.")
        from docflow.cli.library.downloads import write_nquads

        with _open(out) as file:
            write_nquads(args, file)
        return 0
    messages = _Messages()
    write = _choose_writer(args, out, messages)
    find = _find_in_folder if args.folder else _find_in_stack
    with (
        find(args, messages) as (documents, count),
        closing(documents),
        display.progress(prints_data=out is None) as progress,
    ):
        write(_require_any(progress.track(documents, count, description="Exporting")))
    return int(messages.left_out > 0)


def _choose_writer(
    args: argparse.Namespace, out: Path | None, messages: _Messages
) -> Callable[[Iterable[Document]], None]:
    """Return the function that writes the export, or raise before any document is read."""
    if args.to == "jsonl":
        return partial(_write_file, lines.write_jsonl, out)
    if args.to == "opensearch":
        return partial(_write_file, partial(lines.write_opensearch, index=args.index), out)
    if out is None:
        raise UsageError(f"--to {args.to} needs --out.")
    if args.to == "parquet":
        from docflow.exporting.parquet import write_parquet

        return partial(_write_file, write_parquet, out)
    _check_replaceable(out)
    return partial(_write_bedrock, out, messages)


def _write_file(
    write: Callable[[Iterable[Passage], BinaryIO], None],
    out: Path | None,
    documents: Iterable[Document],
) -> None:
    with _open(out) as file:
        write(chain.from_iterable(map(read_passages, documents)), file)


def _write_bedrock(out: Path, messages: _Messages, documents: Iterable[Document]) -> None:
    with replace_folder(out) as folder:
        bedrock.write_folder(documents, folder, messages)


def _open(out: Path | None) -> AbstractContextManager[BinaryIO]:
    return replace_file(out) if out else nullcontext(sys.stdout.buffer)


def _check_replaceable(out: Path) -> None:
    advice = "The export replaces the whole folder, so give --out one of its own."
    if out.exists() and not out.is_dir():
        raise UsageError(f"{out} is a file. {advice}")
    if Path.cwd().is_relative_to(out.resolve()) or os.path.ismount(out.resolve()):
        raise UsageError(f"{out} is the working folder or a mount point. {advice}")
    if foreign := bedrock.find_foreign_file(out):
        raise UsageError(f"{foreign} is not from an export. {advice}")


def _require_any(documents: Iterable[Document]) -> Iterator[Document]:
    """Pass the documents on. If there are none, raise, so that an earlier export stays."""
    is_empty = True
    for document in documents:
        is_empty = False
        yield document
    if is_empty:
        raise UsageError("No such document has text to export.")


@contextmanager
def _find_in_folder(args: argparse.Namespace, messages: _Messages) -> Iterator[_Found]:
    if args.stack or args.endpoint or args.profile or args.region:
        raise UsageError("Export either --from a folder or from a stack.")
    if not (args.folder / "doc").is_dir():
        raise UsageError(f"{args.folder} has no doc/. --from takes `docflow decode`'s --out.")
    names, matched = set(args.names), set()
    paths = {os.path.realpath(name): name for name in names}

    def is_wanted(manifest: Manifest) -> bool:
        key = manifest.source.key
        own = names & {manifest.id, manifest.file_name, key, source_of(manifest)}
        own |= {paths[key]} if key in paths else set()
        matched.update(own)
        return (
            bool(own or not names)
            and args.user in (None, manifest.user)
            and args.collection in (None, manifest.collection)
            and args.status in (None, "decoded", manifest.status)  # As in a stack.
        )

    entries = sources.list_folder(args.folder, is_wanted, messages)
    if unknown := names - matched:
        raise UsageError(f"{args.folder} has no {min(unknown)}. Give a file's path, name or id.")
    yield sources.read_folder(args.folder, entries, messages), len(entries)


@contextmanager
def _find_in_stack(args: argparse.Namespace, messages: _Messages) -> Iterator[_Found]:
    # This needs boto3, which the slim install lacks.
    from docflow.cli.library.connection import connect, select_for_export

    with connect(args) as client:
        entries = {each.id: each for each in select_for_export(client, args)}
        yield sources.read_stack(client, entries.values(), messages), len(entries)
