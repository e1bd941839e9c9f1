"""The commands that need no stack, and their flags."""

from pathlib import Path

from docflow.cli.arguments import (
    AddCommand,
    add_extraction,
    add_files,
    add_options,
    add_search,
    port,
    seconds,
)
from docflow.model.options import DEFAULT_TIMEOUT, LOCAL_PORT

_MODEL, _MODEL_URL = "docflow-local", "http://127.0.0.1:4578/v1"
"""What `make model` serves."""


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
    run.add_argument("--search", metavar="QUESTION", help="then search what the flow embedded")
    add_search(run)
    add_extraction(run)

    serve = command("serve", "serve:execute", "keep that stack running on loopback")
    serve.add_argument("--port", type=port, default=LOCAL_PORT, help="default: %(default)s")
    serve.add_argument("--key-pattern", default="", help="such as {user}/{collection}/")
    serve.add_argument(
        "--sam-env",
        type=Path,
        metavar="FILE",
        help="leave the decoding to `sam local invoke`, and write the file for its --env-vars",
    )

    for parser in (run, serve):
        parser.add_argument("--model", default=_MODEL, metavar="NAME", help="default: %(default)s")
        about = "of an OpenAI-compatible server on loopback (default: %(default)s)"
        parser.add_argument("--model-url", default=_MODEL_URL, metavar="URL", help=about)
    for parser in (decode, run):
        add_files(parser)
    for parser in (decode, run, serve):
        add_options(parser)
