"""The chunker's entry point on Lambda. The package comes from the layer."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from docflow.service.chunker import Chunker
from docflow.service.runtime.observability import logger

chunker = Chunker.from_environment()


@logger.inject_lambda_context(log_event=False)  # An event can hold a document's text.
def handle(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    return chunker.handle(event, context)
