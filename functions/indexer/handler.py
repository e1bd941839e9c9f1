"""The indexer's entry point on Lambda. The package comes from the layer."""

from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from docflow.service.indexer.app import Indexer
from docflow.service.runtime.observability import logger

indexer = Indexer.from_environment()


@logger.inject_lambda_context(log_event=False)  # An event can hold a document's text.
def handle(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    return indexer.handle(event, context)
