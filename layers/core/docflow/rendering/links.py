"""Find where each link's text stands in a rendered element.

A renderer puts control characters, which no sanitized text has, around the text of each link.
They pass through its escapes and indentation, and `extract` turns them into offsets.
"""

import re
from urllib.parse import quote

from docflow.model.elements import Inline, Link, Span
from docflow.model.text import sanitize_text
from docflow.text import spans

_LINKABLE = re.compile("https?://|mailto:", re.IGNORECASE | re.ASCII)
_UNSAFE_IN_URL = re.compile(r'[\s<>"\\`|]')
_MARKED = re.compile("\x01([0-9a-f]+)\x02([^\x03]*)\x03")


def normalize(content: Inline) -> Inline:
    """Sanitize the text, and keep only the links to the web and to mail."""
    if isinstance(content, str):
        return sanitize_text(content)
    return spans.join([Span(sanitize_text(s.text), s.style, _safe_url(s.href)) for s in content])


def mark(text: str, url: str | None) -> str:
    """Mark the text as that of a link, if there is one. White space at its ends stays outside."""
    if url and (core := text.strip()):
        return text.replace(core, f"\x01{url.encode().hex()}\x02{core}\x03", 1)
    return text


def extract(marked: str) -> tuple[str, list[Link]]:
    """Return the text without its marks, and the links that they stood for."""
    if "\x01" not in marked:
        return marked, []
    links: list[Link] = []
    removed = 0
    for found in _MARKED.finditer(marked):
        url, length = bytes.fromhex(found[1]).decode(), len(found[2])
        links.append(Link(url=url, char_offset=found.start() - removed, char_length=length))
        removed += len(found[0]) - length
    return _MARKED.sub(r"\2", marked), links


def _safe_url(href: str | None) -> str | None:
    if href and _LINKABLE.match(href := href.strip()):
        return _UNSAFE_IN_URL.sub(lambda found: quote(found[0]), sanitize_text(href))
    return None
