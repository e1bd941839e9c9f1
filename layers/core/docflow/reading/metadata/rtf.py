"""The information group of an RTF file."""

import re
from collections.abc import Iterator

from docflow.reading.mail.outlook.rtf import unwrap
from docflow.reading.metadata.braces import group_at
from docflow.reading.metadata.fields import Field
from docflow.reading.source import Source

_INFO = re.compile(r"\{(?:\\\*)?\\info\b")
_ENCODING = re.compile(r"\\(?:ansicpg|uc)\d{1,5}")
_NUMBER = re.compile(r"\\([a-z]+)(\d{1,9})")
_HEAD_BYTES = 2**22
"""Only tables of fonts, styles and lists come before the group."""


def info(source: Source) -> Iterator[Field]:
    with source.path.open("rb") as file:
        head = file.read(_HEAD_BYTES).decode("latin-1")
    if not (found := _INFO.search(head)):
        return
    group = group_at(head, found.end())
    encoding = "".join(_ENCODING.findall(head.partition("\\fonttbl")[0][:1000]))
    yield "title", _text(encoding, _entry(group, "title"))
    yield "authors", _text(encoding, _entry(group, "author"))
    yield "created", _time(_entry(group, "creatim"))
    yield "modified", _time(_entry(group, "revtim"))
    yield "page_count", dict(_NUMBER.findall(group)).get("nofpages")


def _entry(group: str, word: str) -> str:
    """Return the last entry of this name, since one in Unicode follows one for old readers."""
    starts = [found.end() for found in re.finditer(rf"\{{\\{word}\b ?", group)]
    return group_at(group, starts[-1]) if starts else ""


def _text(encoding: str, entry: str) -> str:
    return unwrap(f"{{\\rtf1{encoding} {entry}}}".encode("latin-1"), None)


def _time(entry: str) -> str:
    parts = dict(_NUMBER.findall(entry))
    day = "-".join(parts.get(word, "0") for word in ("yr", "mo", "dy"))
    clock = ":".join(parts.get(word, "0").zfill(2) for word in ("hr", "min", "sec"))
    return f"{day} {clock}" if "hr" in parts or "min" in parts else day
