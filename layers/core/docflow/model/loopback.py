"""Keep local mode's connections on this machine."""

import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from docflow.model.errors import Rejected


def is_loopback(host: str) -> bool:
    """Whether a host is `localhost` or a loopback address."""
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost"


def require_loopback(model_url: str) -> str:
    """Return a model's URL, or raise `Rejected` unless it is on this machine."""
    with suppress(ValueError):
        address = urlsplit(model_url)
        if address.scheme in ("http", "https") and is_loopback(address.hostname or ""):
            return model_url
    raise Rejected(
        "bad-option", "Local mode talks to this machine alone. Give a model-url on loopback."
    )
