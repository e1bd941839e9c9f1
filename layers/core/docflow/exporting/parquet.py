"""Write passages as Parquet, in one schema whatever the documents."""

from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import pyarrow as pa
import pyarrow.parquet as pq

from docflow.exporting.passages import Passage, as_text

_GROUP_ROWS = 10_000
_GROUP_CHARS = 16 * 2**20
"""A row group is held in memory, and ends at either limit."""

_TEXT, _TEXTS, _NUMBER = pa.string(), pa.list_(pa.string()), pa.int64()
_FILE_METADATA = {
    "title": _TEXT,
    "authors": _TEXTS,
    "created": _TEXT,
    "modified": _TEXT,
    "language": _TEXT,
    "page_count": _NUMBER,
    "to": _TEXTS,
    "cc": _TEXTS,
}
SCHEMA = pa.schema(
    {
        **dict.fromkeys(("id", "root", "user", "collection", "document_type", "source"), _TEXT),
        "revision": _NUMBER,
        **dict.fromkeys(("file_name", "title", "context"), _TEXT),
        "page_number": _NUMBER,
        "heading_path": _TEXTS,
        "parent_id": _TEXT,
        **dict.fromkeys(("chunk_index", "char_offset", "char_length"), _NUMBER),
        "warning_codes": _TEXTS,
        "attributes": _TEXT,  # JSON, since a name may have another type in each document.
        "file_metadata": pa.struct(_FILE_METADATA),
        "text": _TEXT,
    }
)


def write_parquet(passages: Iterable[Passage], file: BinaryIO) -> None:
    """Write a row for each passage."""
    with pq.ParquetWriter(file, SCHEMA, compression="zstd") as writer:
        for rows in _group(passages):
            writer.write_table(pa.Table.from_pylist(rows, SCHEMA))


def _group(passages: Iterable[Passage]) -> Iterator[list[dict[str, Any]]]:
    rows, chars = [], 0
    for passage in passages:
        attributes = as_text(passage.fields["attributes"])
        rows.append(passage.fields | {"attributes": attributes})
        chars += len(passage.text) + len(attributes)
        if len(rows) == _GROUP_ROWS or chars >= _GROUP_CHARS:
            yield rows
            rows, chars = [], 0
    if rows:
        yield rows
