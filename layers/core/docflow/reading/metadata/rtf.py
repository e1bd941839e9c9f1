"""The information group of an RTF file."""

import re
from collections.abc import Iterator

from docflow.reading import charsets
from docflow.reading.metadata.braces import group_at
from docflow.reading.metadata.fields import Field
from docflow.reading.source import Source

_INFO = re.compile(r"\{(?:\\\*)?\\info\b")
_CODE_PAGE = re.compile(r"\\ansicpg(\d{3,5})")
_FALLBACK_COUNT = re.compile(r"\\uc(\d)")
"""How many characters follow a Unicode one, for readers that know no Unicode."""
_UNICODE = r"\\u(-?\d{1,5}) ?(?:\\'..|[^\\{}]){0,%s}"
_TOKEN = r"((?:\\'[\da-fA-F]{2}|\\[\\{}]|[^\\{}])+)|\\([a-z]+|.)-?\d* ?|[{}]"
_ESCAPE = re.compile(rb"\\'(..)|\\(.)")
_CHARACTERS = {
    "lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "endash": "–", "emdash": "—",
    "~": " ", "_": "-", "tab": " ", "line": " ", "par": " ",
}  # fmt: skip
_NUMBER = re.compile(r"\\([a-z]+)(\d{1,9})")
_HEAD_BYTES = 2**22
"""Only tables of fonts, styles and lists come before the group."""


def info(source: Source) -> Iterator[Field]:
    with source.path.open("rb") as file:
        head = file.read(_HEAD_BYTES).decode("latin-1")
    if not (found := _INFO.search(head)):
        return
    group = group_at(head, found.end())
    header = head[: found.start()].partition("\\fonttbl")[0]
    yield "title", _text(_entry(group, "title"), header)
    yield "authors", _text(_entry(group, "author"), header)
    yield "created", _time(_entry(group, "creatim"))
    yield "modified", _time(_entry(group, "revtim"))
    yield "page_count", dict(_NUMBER.findall(group)).get("nofpages")


def _entry(group: str, word: str) -> str:
    """Return the last entry of this name, since one in Unicode follows one for old readers."""
    starts = [found.end() for found in re.finditer(rf"\{{\\{word}\b ?", group)]
    return group_at(group, starts[-1]) if starts else ""


def _text(entry: str, header: str) -> str:
    charset = f"cp{page[1]}" if (page := _CODE_PAGE.search(header)) else "cp1252"
    count = _FALLBACK_COUNT.search(entry) or _FALLBACK_COUNT.search(header)

    def decode(token: re.Match[str]) -> str:
        unit, run, word = token.groups()
        if not run:
            return chr(int(unit) % 2**16) if unit else _CHARACTERS.get(word, "")
        data = _ESCAPE.sub(lambda e: e[2] or bytes([int(e[1], 16)]), run.encode("latin-1"))
        return data.decode() if data.isascii() else charsets.decode(data, charset)[0]

    pattern = f"{_UNICODE % (count[1] if count else 1)}|{_TOKEN}"
    one_line = entry.replace("\r", "").replace("\n", "")
    return charsets.replace_surrogates(re.sub(pattern, decode, one_line))


def _time(entry: str) -> str:
    parts = dict(_NUMBER.findall(entry))
    day = "-".join(parts.get(word, "0") for word in ("yr", "mo", "dy"))
    clock = ":".join(parts.get(word, "0").zfill(2) for word in ("hr", "min", "sec"))
    return f"{day} {clock}" if "hr" in parts or "min" in parts else day
