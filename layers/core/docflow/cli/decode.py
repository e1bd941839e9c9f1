"""`docflow decode`: files into a folder."""

import argparse
from typing import Any

from docflow.cli import display
from docflow.cli.arguments import files_in, labels_of, options_of
from docflow.decoding.folder import check_flow, decode
from docflow.model import layout


def execute(args: argparse.Namespace) -> int:
    chosen: dict[str, Any] = options_of(args) | labels_of(args)
    check_flow(chosen["flow"])
    files = files_in(args.paths, skip=args.out / "doc")
    args.out.mkdir(parents=True, exist_ok=True)
    decoded = 0
    with display.progress() as progress:
        for file in progress.track(files, description="Decoding"):
            try:
                document = decode(file, args.out, timeout=args.timeout, **chosen)
            except OSError as error:  # One file that can't be opened does not stop the rest.
                display.out.print(f"skipped  {display.one_line(str(error))}", style="red")
                continue
            display.show_outcome(
                str(file), document, str(args.out / layout.manifest_key(document.id))
            )
            decoded += document.status == "decoded"
    display.out.print(f"{decoded} of {display.counted(len(files), 'file')} decoded.")
    return int(decoded < len(files))
