"""Turn the flags of `docflow run` and `docflow serve` into a local stack's parameters."""

import argparse
from urllib.parse import urlsplit

from docflow.cli.arguments import UsageError, read_options
from docflow.local.access import is_loopback
from docflow.local.template import parameter_name


def stack_parameters(args: argparse.Namespace, **more: str) -> dict[str, object]:
    """Return the template's parameters. The model's URL must be on loopback."""
    address = urlsplit(args.model_url)
    if address.scheme not in ("http", "https") or not is_loopback(address.hostname or ""):
        raise UsageError("Local mode talks to this machine alone. Give a --model-url on loopback.")
    chosen = read_options(args) | {"model": args.model, "model-url": args.model_url} | more
    return {parameter_name(name): value for name, value in chosen.items()}
