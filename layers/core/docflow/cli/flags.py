"""The commands that need no stack, and their flags."""

from pathlib import Path

from docflow.cli.arguments import AddCommand, add_files, add_options, port, seconds
from docflow.model.options import DEFAULT_TIMEOUT


def add_commands(command: AddCommand) -> None:
    decode = command("decode", "decode:execute", "decode files into a folder, with no AWS")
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

    run = command("run", "run:execute", "put files through the whole stack, imitated here")
    run.add_argument("--json", action="store_true", help="print the manifests and events as JSON")

    serve = command("serve", "serve:execute", "keep that stack running on loopback")
    serve.add_argument("--port", type=port, default=4577, help="default: %(default)s")
    serve.add_argument("--key-pattern", default="", help="such as {user}/{collection}/")
    serve.add_argument(
        "--sam-env",
        type=Path,
        metavar="FILE",
        help="leave the decoding to `sam local invoke`, and write the file for its --env-vars",
    )

    for parser in (decode, run):
        add_files(parser)
    for parser in (decode, run, serve):
        add_options(parser)
