"""A key pattern such as `{user}/{collection}/`: the start of a key says whose the document is."""

import re

from docflow.model.errors import Rejected

# The template's KeyPattern parameter has this expression too, so a bad one never deploys.
KEY_PATTERN_SYNTAX = r"^(([^{}/]*|\{user\}|\{collection\})/)*$"


def validate_key_pattern(pattern: str) -> str:
    if not re.fullmatch(KEY_PATTERN_SYNTAX, pattern):
        raise ValueError("use folders that each end in a slash, such as {user}/{collection}/")
    return pattern


def parse_owner(key: str, pattern: str) -> dict[str, str]:
    """The user and the collection, so far as the pattern has them."""
    wanted, folders = pattern.split("/")[:-1], key.split("/")[:-1]
    pairs = list(zip(wanted, folders, strict=False))
    if len(pairs) < len(wanted) or not all(_fits(*pair) for pair in pairs):
        raise Rejected(
            "bad-option", f"The key does not fit the key-pattern {pattern}. Upload it under that."
        )
    return {part.strip("{}"): folder for part, folder in pairs if part.startswith("{")}


def _fits(part: str, folder: str) -> bool:
    # Control characters are dropped from names, which would turn one user's into another's.
    return bool(folder) and folder.isprintable() if part.startswith("{") else part == folder
