"""Take the content out of a signed S/MIME file (PKCS #7). The signature is not checked."""

import re
from binascii import a2b_base64

from docflow.model.errors import Rejected, corrupt
from docflow.reading.source import corrupt_on_error

# A sequence that opens with the identifier of a PKCS #7 content type.
_SIGNED = re.compile(rb"(?s)\x30.{1,5}\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07\x02")
_BASE64 = re.compile(rb"\s*(?:-----BEGIN [A-Z7 ]+-----\s*)?(M[A-Za-z0-9+/\s]+)")
_CONSTRUCTED, _SEQUENCE = 1, 16
_BAD_SIGNATURE = "its S/MIME signature cannot be parsed"


def encrypted_with(scheme: str) -> Rejected:
    """Return the error for mail that only a recipient's key opens."""
    return Rejected(
        "encrypted",
        f"It is encrypted with {scheme}. Open it in a program that has the recipient's key, save a "
        "decrypted copy and upload that.",
    )


def signed_content(data: bytes) -> bytes:
    """Return the bytes that are signed. Encrypted data, or a signature alone, is rejected."""
    from asn1crypto import cms, core, parser

    with corrupt_on_error(_BAD_SIGNATURE):
        if text := _BASE64.match(data):
            data = a2b_base64(text[1] + b"==")
        if not _SIGNED.match(data):
            raise encrypted_with("S/MIME")
        octets = cms.ContentInfo.load(data)["content"]["encap_content_info"]["content"]
        if isinstance(octets, core.Constructable) and octets.method == _CONSTRUCTED:
            # A streaming signer writes chunks, which asn1crypto would join in quadratic time.
            chunks = core.Sequence.load(parser.emit(0, _CONSTRUCTED, _SEQUENCE, octets.contents))
            return b"".join(chunks.native.values())
        content = octets.native
    if content is None:
        advice = "Upload the document that it signs."
        raise Rejected("unsupported-format", f"It holds only a signature or certificates. {advice}")
    if not isinstance(content, bytes):
        raise corrupt(_BAD_SIGNATURE)
    return content
