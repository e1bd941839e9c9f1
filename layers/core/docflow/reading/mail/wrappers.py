"""Open the parts that only wrap a message's own content: S/MIME signatures and `winmail.dat`."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NoReturn

from docflow.model.errors import Rejected
from docflow.model.options import Limits
from docflow.reading.mail import armor, mime, smime
from docflow.reading.mail.message import MailMessage, MailPart
from docflow.reading.mail.outlook import tnef

_NO_CONTENT = (
    *("/pkcs7-signature", "/x-pkcs7-signature", "/pgp-signature", "/pgp-encrypted"),
    "/applefile",  # The resource fork of the file in the next part.
)


def unwrap(message: MailMessage, limits: Limits, depth: int = 0) -> MailMessage:
    """Return the message with each wrapper's content in its place, and without signatures.

    A wrapper that cannot be opened stays an attachment, unless it is all that the message holds.
    """
    limits.enforce(max_attachment_depth=depth)
    own = [each for part in message.parts if _has_content(part) for each in armor.unpack(part)]
    parts, packed = [], []
    for part in own:
        if not (parse := _parser(part)):
            parts.append(part)
            continue
        try:
            packed.append(unwrap(parse(), limits, depth + 1))
        except Rejected as error:
            if len(own) == 1 and error.code == "encrypted":
                raise
            parts.append(replace(part, is_body=False, message=partial(_raise, error)))
    inner_parts = [part for inner in packed for part in inner.parts]
    if any(part.is_body for part in inner_parts):
        parts = [replace(part, is_copy=part.is_body) for part in parts]
    layers = [message, *packed]
    headers = (each.headers for each in layers if any(value for _, value in each.headers))
    return replace(
        message,
        subject=next((each.subject for each in layers if each.subject), ""),
        headers=next(headers, []),
        details=next((each.details for each in layers if each.details), []),
        parts=inner_parts + parts,
        warnings=[warning for each in layers for warning in each.warnings],
    )


def _has_content(part: MailPart) -> bool:
    if part.is_body:
        return bool(part.data.strip())
    return not (part.kind.endswith(_NO_CONTENT) or part.name in ("smime.p7s", "signature.asc"))


def _parser(part: MailPart) -> Callable[[], MailMessage] | None:
    """Return the function that opens a wrapper, or None for any other part."""
    if part.data.startswith(tnef.SIGNATURE):
        return partial(tnef.parse, part.data)
    if part.kind == "multipart/signed" and not part.is_body:  # Outlook attaches the MIME whole.
        return partial(mime.parse, part.data)
    if part.kind == "multipart/encrypted" or part.data.startswith(armor.PGP_MESSAGE):
        return partial(_raise, smime.encrypted_with("PGP"))
    if part.name.lower() == "message.rpmsg":
        return partial(_raise, smime.encrypted_with("Microsoft's rights management"))
    # Under another name it is a signed document that was attached.
    if part.name.lower() == "smime.p7m" or (part.kind.endswith("pkcs7-mime") and not part.name):
        return partial(_parse_signed, part.data)
    return None


def _parse_signed(data: bytes) -> MailMessage:
    if mime.is_entity(content := smime.signed_content(data)):
        return mime.parse(content)
    return MailMessage(parts=[MailPart(content, "text/plain", is_body=True)])


def _raise(error: Rejected) -> NoReturn:
    raise error
