"""Find the end of a group in braces, as RTF and LaTeX write one."""

import re

_BRACE = re.compile(r"\\.|[{}]", re.DOTALL)
_MAX_CHARS = 2**16


def group_at(text: str, start: int) -> str:
    """Return the text from `start` to the brace that closes its group, or none if that is far."""
    depth = 1
    for found in _BRACE.finditer(text, start, start + _MAX_CHARS):
        depth += (found[0] == "{") - (found[0] == "}")
        if not depth:
            return text[start : found.start()]
    return ""
