"""JSON and JSON Lines. A number is never parsed, so 1.10 stays 1.10; a repeated key stays too."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice

from docflow.model.elements import Item
from docflow.model.errors import corrupt
from docflow.reading.data.records import Value, records
from docflow.reading.source import Source

_NEXT_VALUE = re.compile(r"\S")
# An object arrives as a tuple of pairs, an array as a list.
_DECODER = json.JSONDecoder(
    object_pairs_hook=tuple, parse_int=str, parse_float=str, parse_constant=str, strict=False
)


def read_json(source: Source) -> Iterator[Item]:
    documents = _documents(source.text())
    first = list(islice(documents, 2))
    if len(first) == 1:
        return records(_values(first[0], "", ""))
    lines = enumerate(chain(first, documents))
    return records(value for place, line in lines for value in _values(line, "", f"[{place}]"))


def _documents(text: str) -> Iterator[object]:
    end = 0
    while start := _NEXT_VALUE.search(text, end):
        try:
            document, end = _DECODER.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise corrupt(f"it is not JSON at line {error.lineno}, column {error.colno}") from None
        yield document


def _values(value: object, path: str, name: str) -> Iterator[Value]:
    if not isinstance(value, tuple | list) or not value:
        yield Value(path, name, _written(value))
        return
    within = f"{path}.{name}" if path and not name.startswith("[") else path + name
    members = value if isinstance(value, tuple) else ((f"[{i}]", v) for i, v in enumerate(value))
    for key, member in members:
        yield from _values(member, within, key)


def _written(value: object) -> str:
    if isinstance(value, str) and value.strip():
        return value
    return "{}" if value == () else json.dumps(value)
