"""The local stack's HTTP servers, which run in this process."""

import logging
import os
import socket
import sys
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any
from wsgiref.types import WSGIApplication

from botocore.credentials import Credentials
from moto.moto_server.werkzeug_app import (
    DomainDispatcherApplication,
    MotoRequestHandler,
    create_backend_app,
)
from werkzeug.serving import make_server

from docflow.local.access import Guard, is_loopback, refusal

LOOPBACK = "127.0.0.1"

_SERVICES = ("s3", "dynamodb", "sqs", "events")
_SECONDS_BETWEEN_POLLS = 0.05


@contextmanager
def serving(
    application: WSGIApplication,
    port: int = 0,
    host: str = LOOPBACK,
    credentials: Credentials | None = None,
) -> Iterator[str]:
    """Serve an application behind the access guard, and yield its URL."""
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    socket.create_server((host, port)).close()  # On a taken port, werkzeug would exit the process.
    guarded = Guard(application, host, credentials)
    server = make_server(host, port, guarded, threaded=True, request_handler=MotoRequestHandler)
    threading.Thread(
        target=server.serve_forever, args=(_SECONDS_BETWEEN_POLLS,), daemon=True
    ).start()
    try:
        yield f"http://{host}:{server.port}"
    finally:
        server.shutdown()


def moto_server(
    port: int = 0, host: str = LOOPBACK, credentials: Credentials | None = None
) -> AbstractContextManager[str]:
    """Serve the AWS services that the stack uses. All servers in a process share one state."""
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    for name in ("AWS_PROFILE", "AWS_DEFAULT_PROFILE"):
        os.environ.pop(name, None)  # moto would look it up.
    return serving(DomainDispatcherApplication(_backend), port, host, credentials)


def _backend(service: Any) -> Any:
    """moto has many more, and one of its own that dumps or resets all the others."""
    if service in _SERVICES:
        return create_backend_app(service)
    return refusal("The local stack has only S3, DynamoDB, SQS and EventBridge.")


def refuse_other_hosts() -> None:
    """From now on this process connects to nothing but loopback."""

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        address = arguments[1] if event == "socket.connect" else None
        if isinstance(address, tuple) and not is_loopback(address[0]):
            raise PermissionError(f"Local mode does not connect to {address[0]}")

    sys.addaudithook(check)
