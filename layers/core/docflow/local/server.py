"""moto, serving in this process."""

import ipaddress
import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from io import StringIO
from typing import Any

from moto.server import ThreadedMotoServer

LOOPBACK = "127.0.0.1"


@contextmanager
def moto_server(port: int = 0, host: str = LOOPBACK) -> Iterator[str]:
    """Yields the endpoint's URL. All servers in a process share one state."""
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    for name in ("AWS_PROFILE", "AWS_DEFAULT_PROFILE"):
        os.environ.pop(name, None)  # moto would look it up.
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    socket.create_server((host, port)).close()  # moto would wait for ever on a taken port.
    server = ThreadedMotoServer(host, port, verbose=False)
    with redirect_stdout(StringIO()):
        server.start()
    try:
        yield f"http://{host}:{server.get_host_and_port()[1]}"
    finally:
        server.stop()


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def refuse_other_hosts() -> None:
    """From now on this process connects to nothing but loopback."""

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        address = arguments[1] if event == "socket.connect" else None
        if isinstance(address, tuple) and not is_loopback(address[0]):
            raise PermissionError(f"Local mode does not connect to {address[0]}")

    sys.addaudithook(check)
