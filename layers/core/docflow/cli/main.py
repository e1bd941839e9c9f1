"""`docflow`. A command's module is imported only when it runs."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from io import TextIOWrapper

from docflow.cli import flags
from docflow.cli.arguments import UsageError
from docflow.cli.library import flags as library_flags
from docflow.model.errors import Rejected
from docflow.model.text import sanitize_text
from docflow.model.version import __version__

_INTERRUPTED, _BROKEN_PIPE = 130, 141


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, TextIOWrapper):  # A terminal's encoding may lack some characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    args = _build_parser().parse_args(arguments)
    module, _, function = args.handler.partition(":")
    try:
        code = int(getattr(import_module(f"docflow.cli.{module}"), function)(args))
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes on exit.
        return _BROKEN_PIPE
    except (UsageError, Rejected, OSError) as error:
        print(f"docflow: {sanitize_text(str(error))}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return _INTERRUPTED
    return code


def _build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="docflow", description="Decode documents into pages, sections and images."
    )
    parser.add_argument("--version", action="version", version=f"docflow {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary, allow_abbrev=False)
        added.set_defaults(handler=handler)
        return added

    flags.add_commands(command)
    library_flags.add_commands(command)
    return parser
