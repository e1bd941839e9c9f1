"""Turn the flags of `docflow run` and `docflow serve` into a local stack's parameters."""

import argparse
from urllib.parse import urlsplit

from docflow.chunking.tokenizer_files import find_tokenizer, load_tokenizer
from docflow.cli.arguments import UsageError, read_configuration, read_options
from docflow.local import passwords
from docflow.local.access import is_loopback
from docflow.local.template import parameter_name
from docflow.model.options import Options, Settings


def stack_parameters(args: argparse.Namespace, **more: str) -> dict[str, object]:
    """Return the template's parameters. The model's URL must be on loopback."""
    address = urlsplit(args.model_url)
    if address.scheme not in ("http", "https") or not is_loopback(address.hostname or ""):
        raise UsageError("Local mode talks to this machine alone. Give a --model-url on loopback.")
    chosen = read_options(args) | {"model": args.model, "model-url": args.model_url} | more
    chosen |= _prepare_settings(args)
    return {parameter_name(name): value for name, value in chosen.items()}


def _prepare_settings(args: argparse.Namespace) -> dict[str, str]:
    """Check the tokenizer and create the passwords' secret, and return the parameters for them."""
    options, settings = read_configuration(Options, args), read_configuration(Settings, args)
    parameters = {}
    if settings.tokenizer or options.needs_tokenizer:
        load_tokenizer(settings.tokenizer)
        parameters["tokenizer"] = str(find_tokenizer(settings.tokenizer))
    if settings.password:
        if getattr(args, "sam_env", None):
            raise UsageError("A container cannot be given a password. Leave out --sam-env.")
        parameters["passwords-secret-arn"] = passwords.create_secret([settings.password])
    return parameters
