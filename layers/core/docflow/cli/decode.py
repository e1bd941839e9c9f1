"""`docflow decode`, which decodes files into a local folder."""

import argparse
from contextlib import closing

from docflow.cli import display
from docflow.cli.arguments import read_configuration, read_labels
from docflow.cli.files import find_files
from docflow.decoding.batch import decode_files
from docflow.decoding.folder import FileDecoder, check_flow
from docflow.model import keys
from docflow.model.options import Limits, Options


def execute(args: argparse.Namespace) -> int:
    """Decode each file, and return 1 if any was skipped or not decoded."""
    options, limits = read_configuration(Options, args), read_configuration(Limits, args)
    check_flow(options.flow)
    decoder = FileDecoder(args.out, options, limits, args.timeout, **read_labels(args))
    batch = find_files(args.paths, args.out)
    args.out.mkdir(parents=True, exist_ok=True)
    for path, reason in batch.skipped.items():
        display.show_skipped(path, reason)
    decoded, total = 0, len(batch.files) + len(batch.skipped)
    with display.progress() as progress, closing(decode_files(decoder, [*batch.files])) as results:
        for file, result in progress.track(results, len(batch.files), description="Decoding"):
            if isinstance(result, OSError):
                display.show_skipped(file, str(result))
                continue
            display.show_outcome(str(file), result, str(args.out / keys.manifest_key(result.id)))
            decoded += result.status == "decoded"
    display.out.print(f"{decoded} of {display.format_count(total, 'file')} decoded.")
    return int(decoded < total)
