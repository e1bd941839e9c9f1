"""Convert `text/enriched` (RFC 1896), which Eudora, Emacs and early Apple Mail write, to HTML."""

import re
from html import escape

_TOKEN = re.compile(r"(?i)<<|<(/?)([a-z0-9-]{1,60})>(?:<param>[^<]*+</param>)?|\n+|[^<\n]+|<")
_TAGS = {
    "bold": "b", "italic": "i", "excerpt": "blockquote", "nofill": "div",
    **dict.fromkeys(("center", "flushleft", "flushright", "flushboth", "paraindent"), "div"),
}  # fmt: skip


def to_html(text: str) -> str:
    """Return the text as HTML. A command that only sets a font or a colour is dropped."""
    parts, keeps_lines = [], False
    for token in _TOKEN.finditer(text):
        if command := (token[2] or "").lower():
            keeps_lines = not token[1] if command == "nofill" else keeps_lines
            parts.append(f"<{token[1]}{_TAGS[command]}>" if command in _TAGS else "")
        elif token[0].startswith("\n"):  # The first of a run only wraps the line.
            parts.append("<br>" * (len(token[0]) - (not keeps_lines)) or " ")
        else:
            parts.append(escape(token[0].replace("<<", "<")))
    return "".join(parts)
