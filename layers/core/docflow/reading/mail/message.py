"""A parsed message. An event, a task or a contact is one too, with its fields as `details`."""

from collections.abc import Callable
from dataclasses import dataclass, field

from docflow.model.elements import ReadWarning

Fields = list[tuple[str, str]]
"""Labels and their values, in the order shown. One whose value is empty is not shown."""

DAMAGED = ReadWarning("message-damaged", "The message is cut short or damaged.")
OLE_OBJECT = "application/x-oleobject"


@dataclass(frozen=True, eq=False)
class MailPart:
    """A body, an attachment, or a picture that a body refers to."""

    data: bytes
    kind: str
    """Its declared MIME type."""
    name: str = ""
    charset: str | None = None
    content_id: str = ""
    location: str = ""
    is_body: bool = False
    is_inline: bool = False
    is_page_resource: bool = False
    """It is a saved page's style sheet or font, and so not an attachment."""
    is_copy: bool = False
    """It may repeat the body, so only the paragraphs that it adds are read."""
    soft_break: str | None = None
    """In `format=flowed` text, what a space before a line's end stands for."""
    message: "Callable[[], MailMessage] | None" = None
    """Parses the message that this part is. It raises if that is damaged or encrypted."""
    fallback: "MailPart | None" = None
    """For a body in RTF, what to read if the RTF cannot be."""


@dataclass(frozen=True)
class MailMessage:
    """A subject, the `headers` that are shown, such as From and To, and the parts."""

    subject: str = ""
    headers: Fields = field(default_factory=list)
    details: Fields = field(default_factory=list)
    parts: list[MailPart] = field(default_factory=list)
    warnings: list[ReadWarning] = field(default_factory=list)
    may_quote: bool = True
    """Whether its body may quote earlier mail, as a web page or an event's notes do not."""


def text_body(text: str, kind: str = "text/plain") -> MailPart:
    """Return text that is already decoded as a body."""
    return MailPart(text.encode(errors="replace"), kind, charset="utf-8", is_body=True)


def person(name: str, address: str) -> str:
    """Return `Name <address>`, or whichever of the two there is."""
    return f"{name} <{address}>" if name and address not in name else name or address
