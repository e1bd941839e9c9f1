"""Write passages as lines of JSON: as they are, or as requests for OpenSearch's bulk API."""

import json
from collections.abc import Iterable
from typing import BinaryIO

from docflow.exporting.passages import Passage, as_text
from docflow.model.attributes import Attributes


def write_jsonl(passages: Iterable[Passage], file: BinaryIO) -> None:
    """Write each passage's fields on a line."""
    file.writelines(_line(passage.fields) for passage in passages)


def write_opensearch(passages: Iterable[Passage], file: BinaryIO, index: str) -> None:
    """Write an `index` action and a document for each passage."""
    for passage in passages:
        action = {"index": {"_index": index, "_id": passage.child.id}}
        terms = _as_terms(passage.fields["attributes"])
        file.write(_line(action) + _line(passage.fields | {"attributes": terms}))


def _as_terms(attributes: Attributes) -> list[str]:
    """Return `name=value` for each value.

    As an object, each name would add a field to the mapping, a dot in it would nest, and the first
    value's type would make the index refuse documents that have another.
    """
    return [
        f"{name}={as_text(each)}"
        for name, value in attributes.items()
        for each in (value if isinstance(value, list) else [value])
    ]


def _line(value: object) -> bytes:
    return json.dumps(value).encode() + b"\n"
