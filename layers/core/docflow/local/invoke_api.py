"""Lambda's Invoke call, for one function. moto's own would start a container."""

from collections.abc import Callable
from contextlib import AbstractContextManager

from flask import Flask, request

from docflow.aws.batches import RetryLater
from docflow.local.event_sources import LambdaEvent
from docflow.local.server import serving


def invocable(function: Callable[[LambdaEvent], LambdaEvent]) -> AbstractContextManager[str]:
    """Serve the function, and give the endpoint's URL."""
    application = Flask(__name__)

    @application.post("/2015-03-31/functions/<path:_name>/invocations")
    def invoke(_name: str) -> tuple[LambdaEvent, dict[str, str]]:
        try:
            return function(request.get_json(force=True)), {}
        except RetryLater as fault:
            return {"errorMessage": str(fault)}, {"X-Amz-Function-Error": "Unhandled"}

    return serving(application)
