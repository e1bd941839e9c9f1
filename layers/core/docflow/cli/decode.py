"""`docflow decode`, which decodes files into a local folder."""

import argparse
from typing import Any

from docflow.cli import display
from docflow.cli.arguments import read_labels, read_options
from docflow.cli.files import find_files
from docflow.decoding.folder import check_flow, decode
from docflow.model import keys


def execute(args: argparse.Namespace) -> int:
    """Decode each file, and return 1 if any was skipped or not decoded."""
    chosen: dict[str, Any] = read_options(args) | read_labels(args)
    check_flow(chosen["flow"])
    batch = find_files(args.paths, args.out)
    args.out.mkdir(parents=True, exist_ok=True)
    for path, reason in batch.skipped.items():
        display.show_skipped(path, reason)
    decoded, total = 0, len(batch.files) + len(batch.skipped)
    with display.progress() as progress:
        for file in progress.track(batch.files, description="Decoding"):
            try:
                document = decode(file, args.out, timeout=args.timeout, **chosen)
            except OSError as error:  # One file that can't be opened does not stop the rest.
                display.show_skipped(file, str(error))
                continue
            display.show_outcome(
                str(file), document, str(args.out / keys.manifest_key(document.id))
            )
            decoded += document.status == "decoded"
    display.out.print(f"{decoded} of {display.format_count(total, 'file')} decoded.")
    return int(decoded < total)
