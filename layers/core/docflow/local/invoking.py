"""Lambda's Invoke call, for one function. moto's own would start a container."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from flask import Flask, request
from werkzeug.serving import make_server

from docflow.aws.batches import Unfinished
from docflow.local.event_sources import Event
from docflow.local.server import LOOPBACK


@contextmanager
def invocable(function: Callable[[Event], Event]) -> Iterator[str]:
    """Yields the endpoint's URL."""
    application = Flask(__name__)

    @application.post("/2015-03-31/functions/<path:_name>/invocations")
    def invoke(_name: str) -> tuple[Event, dict[str, str]]:
        try:
            return function(request.get_json(force=True)), {}
        except Unfinished as fault:
            return {"errorMessage": str(fault)}, {"X-Amz-Function-Error": "Unhandled"}

    server = make_server(LOOPBACK, 0, application)
    threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
    try:
        yield f"http://{LOOPBACK}:{server.port}"
    finally:
        server.shutdown()
