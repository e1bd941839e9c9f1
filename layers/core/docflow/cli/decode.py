"""`docflow decode`, which decodes files into a local folder."""

import argparse
from contextlib import closing

from docflow.cli import display
from docflow.cli.arguments import UsageError, read_decoder
from docflow.decoding.batch import decode_files
from docflow.decoding.files import find_files
from docflow.model import keys


def execute(args: argparse.Namespace) -> int:
    """Decode each file, and return 1 if any was skipped or not decoded."""
    if "-" in map(str, (args.out, *args.paths)):
        raise UsageError("decode takes files and a folder. `docflow convert` prints, and reads -.")
    decoder, batch = read_decoder(args, args.out), find_files(args.paths, args.out)
    args.out.mkdir(parents=True, exist_ok=True)
    for path, reason in batch.skipped.items():
        display.show_skipped(path, reason, args.json)
    decoded, total = 0, len(batch.files) + len(batch.skipped)
    with (
        display.progress(args.json) as progress,
        closing(decode_files(decoder, [*batch.files])) as results,
    ):
        for file, result in progress.track(results, len(batch.files), description="Decoding"):
            if isinstance(result, OSError):
                display.show_skipped(file, str(result), args.json)
                continue
            if args.json:
                display.print_json(result.model_dump(mode="json"))
            else:
                where = str(args.out / keys.manifest_key(result.id))
                display.show_outcome(str(file), result, where)
            decoded += result.status == "decoded"
    if not args.json:
        display.out.print(f"{decoded} of {display.format_count(total, 'file')} decoded.")
    return int(decoded < total)
