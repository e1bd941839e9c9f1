"""Read JSON and JSON Lines. Numbers are not parsed, so 1.10 stays 1.10. Repeated keys are kept."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice

from docflow.model.elements import Item, ReadWarning
from docflow.model.errors import Rejected, corrupt
from docflow.reading.charsets import replace_surrogates
from docflow.reading.data.leaves import Leaf, group_leaves, shorten
from docflow.reading.plain import read_text
from docflow.reading.source import Source

_NEXT_VALUE = re.compile(r"\S")
_LENIENT_SYNTAX = re.compile(r"/[/*]|#|```|(,\s*)?[]}]")
"""A comment, a Markdown fence, or a comma with nothing after it."""
_AS_TEXT = ReadWarning("read-as-text", "This is not strict JSON, so it is kept as it was typed.")
# An object arrives as a tuple of pairs, an array as a list.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str, strict=False
)


def read(source: Source) -> Iterator[Item]:
    """Read a JSON file. One with comments or trailing commas is read as plain text."""
    documents = _parse_documents(text := source.text())
    try:
        first = list(islice(documents, 2))
    except Rejected as refusal:
        error = refusal.__cause__
        if not (isinstance(error, json.JSONDecodeError) and _LENIENT_SYNTAX.match(text, error.pos)):
            raise
        yield from chain([_AS_TEXT], read_text(text))
    else:
        yield from group_leaves(_document_leaves(first, documents), source.options)


def _document_leaves(first: list[object], rest: Iterator[object]) -> Iterator[Leaf]:
    for place, document in enumerate(chain(first, rest)):
        yield from _leaves(document, "", f"[{place}]" if len(first) > 1 else "")


def _parse_documents(text: str) -> Iterator[object]:
    end = 0
    while start := _NEXT_VALUE.search(text, end):
        try:
            document, end = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            where = f"line {error.lineno}, column {error.colno}"
            if end:  # A line that is cut short is noticed only on a later one.
                where += f", in the value from line {text.count(chr(10), 0, start.start()) + 1}"
            raise corrupt(f"it is not JSON at {where}: {error.msg}") from error
        yield document


def _leaves(value: object, path: str, name: str) -> Iterator[Leaf]:
    if not isinstance(value, tuple | list) or not value:
        yield Leaf(path, replace_surrogates(name), replace_surrogates(_format_value(value)))
        return
    within = f"{path}.{name}" if path and not name.startswith("[") else path + name
    within = yield from shorten(replace_surrogates(within))
    members = value if isinstance(value, tuple) else ((f"[{i}]", v) for i, v in enumerate(value))
    for key, member in members:
        yield from _leaves(member, within, key)


def _format_value(value: object) -> str:
    if isinstance(value, str) and value.strip():
        return value
    return "{}" if value == () else json.dumps(value)
