"""Turn the flags of `docflow run` and `docflow serve` into a local stack's parameters."""

import argparse

from docflow.chunking.tokenizer_files import find_tokenizer, load_tokenizer
from docflow.cli.arguments import UsageError, read_configuration, read_options
from docflow.inference.vision import VisionModel
from docflow.local import passwords
from docflow.local.template import parameter_name
from docflow.model.loopback import require_loopback
from docflow.model.options import LOCAL_MODEL, LOCAL_MODEL_URL, Options, Settings


def stack_parameters(args: argparse.Namespace, **more: str) -> dict[str, object]:
    """Return the template's parameters. The model's URL must be on loopback."""
    settings = read_configuration(Settings, args)
    models = {
        "model": settings.model or LOCAL_MODEL,
        "model-url": require_loopback(settings.model_url or LOCAL_MODEL_URL),
        "vision-model": VisionModel.on_loopback(settings).name,
    }
    chosen = read_options(args) | models | more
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
