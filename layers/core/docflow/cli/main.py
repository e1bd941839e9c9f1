"""The commands and their flags. Each command's module is imported only when it runs."""

import argparse
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path

from docflow.cli.arguments import UsageError, add_labels, add_options, port, seconds
from docflow.decoding.folder import DEFAULT_TIMEOUT
from docflow.model.errors import Rejected
from docflow.model.version import __version__

_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    args = _parser().parse_args(arguments)
    try:
        return int(import_module(f"docflow.cli.{args.command}").execute(args))
    except (UsageError, Rejected, OSError) as error:
        print(f"docflow: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="docflow", description="Decode documents into pages, sections and images."
    )
    parser.add_argument("--version", action="version", version=f"docflow {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, takes_files: bool = True) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        if takes_files:
            added.add_argument("paths", nargs="+", type=Path, metavar="FILE_OR_FOLDER")
            add_labels(added)
        add_options(added)
        return added

    decode = command("decode", "decode files into a folder, with no AWS")
    decode.add_argument(
        "--out", type=Path, required=True, metavar="DIR", help="where doc/ is written"
    )
    decode.add_argument(
        "--timeout",
        type=seconds,
        default=DEFAULT_TIMEOUT,
        metavar="SECONDS",
        help="for one file (default: %(default).0f)",
    )

    run = command("run", "put files through the whole stack, imitated in this process")
    run.add_argument("--json", action="store_true", help="print the manifests and events as JSON")

    serve = command("serve", "keep that stack running on loopback", takes_files=False)
    serve.add_argument("--port", type=port, default=4577, help="default: %(default)s")
    serve.add_argument("--key-pattern", default="", help="such as {user}/{collection}/")
    serve.add_argument(
        "--sam-env",
        type=Path,
        metavar="FILE",
        help="leave the decoding to `sam local invoke`, and write the file for its --env-vars",
    )
    return parser
