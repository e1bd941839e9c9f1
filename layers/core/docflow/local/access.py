"""Access control for the local stack's servers.

A browser lets any web page send requests to loopback, and a page can point its own domain there
(DNS rebinding). On Docker's bridge, any container can connect. None of those gets an answer.
"""

import hmac
import re
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from typing import Any
from urllib.parse import urlsplit
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from botocore.auth import S3SigV4Auth, SigV4Auth
from botocore.awsrequest import AWSRequest
from botocore.credentials import Credentials
from werkzeug import Request, Response

from docflow.model.loopback import is_loopback

DOCKER_DESKTOP_HOST = "host.docker.internal"

_AUTHORIZATION = re.compile(
    r"AWS4-HMAC-SHA256 Credential=(?P<key>\w+)/\d{8}/(?P<region>[\w-]+)/(?P<service>\w+)/"
    r"aws4_request, ?SignedHeaders=(?P<headers>[^,]+), ?Signature=(?P<signature>[0-9a-f]{64})"
)
# An uploaded HTML file that is opened from the stack must not run with the stack's origin.
_BROWSER_HEADERS = [
    ("Content-Security-Policy", "sandbox; default-src 'none'"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
]


def new_credentials() -> Credentials:
    """Return random credentials for a container to sign its requests with."""
    return Credentials(f"DOCFLOW{secrets.token_hex(12).upper()}", secrets.token_hex(20))


def container_variables(endpoint: str, credentials: Credentials) -> dict[str, str]:
    """Return the environment that points the decoder's container at the local stack."""
    return {
        "DOCFLOW_ENDPOINT_URL": endpoint,
        "DOCFLOW_ENDPOINT_ACCESS_KEY_ID": credentials.access_key,
        "DOCFLOW_ENDPOINT_SECRET_ACCESS_KEY": credentials.secret_key,
    }


@dataclass(frozen=True)
class Guard:
    """WSGI middleware that passes on requests from programs on this machine, and no others."""

    application: WSGIApplication
    address: str
    """The address that the server listens on."""
    credentials: Credentials | None = None
    """What a container must sign its requests with. Without them, no container is answered."""

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def start_without_cors(status: str, headers: list[tuple[str, str]], *error: Any) -> Any:
            kept = [pair for pair in headers if not pair[0].lower().startswith("access-control-")]
            return start_response(status, kept + _BROWSER_HEADERS, *error)

        reason = self._reason_to_refuse(Request(environ, populate_request=False))
        return (refusal(reason) if reason else self.application)(environ, start_without_cors)

    def _reason_to_refuse(self, request: Request) -> str | None:
        host = request.headers.get("Host", "").lower()
        is_cross_site = request.headers.get("Sec-Fetch-Site", "none") not in ("none", "same-origin")
        if is_cross_site or request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            return "The local stack does not answer web pages."
        name = _host_name(host)
        # S3 clients may put a bucket's name before `localhost`.
        if is_loopback(self.address) and (is_loopback(name) or name.endswith(".localhost")):
            return None
        if not (self.credentials and name in (self.address, DOCKER_DESKTOP_HOST)):
            return "The local stack answers only at its own address."
        if not _is_signed_with(self.credentials, request):
            return "Sign the request with the credentials that `docflow serve --sam-env` wrote."
        return None


def refusal(reason: str) -> Response:
    """Return a 403 in the form of an S3 error, whose message AWS's clients show."""
    body = f"<Error><Code>AccessDenied</Code><Message>{reason}</Message></Error>"
    return Response(body, 403, content_type="application/xml")


def _host_name(host: str) -> str:
    with suppress(ValueError):
        return urlsplit(f"//{host}").hostname or ""
    return ""


def _is_signed_with(credentials: Credentials, request: Request) -> bool:
    """Check an AWS Signature Version 4, by having botocore sign the same request."""
    claimed = _AUTHORIZATION.fullmatch(request.headers.get("Authorization", ""))
    if not claimed or claimed["key"] != credentials.access_key:
        return False
    is_s3, body = claimed["service"] == "s3", b""
    if not is_s3:  # S3's requests carry their body's hash in a header.
        request.environ["wsgi.input"] = BytesIO(body := request.get_data())
    headers = {name: request.headers.get(name, "") for name in claimed["headers"].split(";")}
    url = f"http://{request.headers['Host']}{request.environ['RAW_URI']}"
    same = AWSRequest(request.method, url, headers, body)
    same.context["timestamp"] = request.headers.get("X-Amz-Date", "")
    signer = (S3SigV4Auth if is_s3 else SigV4Auth)(
        credentials, claimed["service"], claimed["region"]
    )
    expected = signer.signature(signer.string_to_sign(same, signer.canonical_request(same)), same)
    return hmac.compare_digest(expected, claimed["signature"])
