"""The decoder's entry point on Lambda."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from docflow.service.decoder.app import Decoder
from docflow.service.runtime.observability import logger

decoder = Decoder.from_environment()


@logger.inject_lambda_context(log_event=False)  # An event can hold a whole document.
def handle(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    return decoder.handle(event, context)
