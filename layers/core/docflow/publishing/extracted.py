"""The bodies of the knowledge queue's events. `type` names the TrustGraph class that loads each."""

from collections.abc import Iterable, Iterator
from typing import Any

from docflow.model import rdf
from docflow.model.extraction_schemas import RowSchema
from docflow.model.knowledge import Findings, Hit, RowValues
from docflow.model.manifest import Child, Revision
from docflow.publishing.messages import JsonObject, build_series

_DECIMALS = 6


def entity_contexts(of: Revision, chunk: Child, found: Findings) -> Iterator[str]:
    entities = (
        {"entity": rdf.to_term(each.entity), "context": each.context, "chunk_id": chunk.id}
        for each in found.contexts
    )
    return _typed("EntityContexts", "entities", entities, of, chunk.id)


def rows(of: Revision, chunk: Child, found: Findings, schema: RowSchema) -> Iterator[str]:
    described = schema.model_dump(mode="json")
    written = map(stringify_row, found.rows)
    return _typed("Rows", "rows", written, of, chunk.id, row_schema=described, chunk_id=chunk.id)


def stringify_row(row: RowValues) -> dict[str, str]:
    return {
        name: str(value).lower() if isinstance(value, bool) else str(value)
        for name, value in row.items()
        if value is not None
    }


def embeddings(
    of: Revision, name: str, vectors: Iterable[tuple[Hit, list[float]]], schema: RowSchema | None
) -> Iterator[str]:
    by_kind: dict[str, list[JsonObject]] = {"chunk": [], "entity": [], "row": []}
    for hit, vector in vectors:
        short = [round(number, _DECIMALS) for number in vector]
        by_kind[hit.kind].append({"chunk_id": hit.chunk_id, "vector": short} | _about(hit))
    yield from _typed("DocumentEmbeddings", "chunks", by_kind["chunk"], of, name)
    yield from _typed("GraphEmbeddings", "entities", by_kind["entity"], of, name)
    named = {"schema_name": schema and schema.name}
    yield from _typed("RowEmbeddings", "embeddings", by_kind["row"], of, name, **named)


def _about(hit: Hit) -> JsonObject:
    if hit.entity:
        return {"entity": rdf.to_term(hit.entity)}
    if hit.field:
        return {"index_name": hit.field, "index_value": [hit.text], "text": hit.text}
    return {}


def _typed(
    kind: str, field: str, entries: Iterable[JsonObject], of: Revision, name: str, **more: Any
) -> Iterator[str]:
    return build_series(of, f"{kind}/{name}", field, entries, {"type": kind, **more})
