"""What one handover adds to the stores. It follows from the message alone, and so can be undone."""

import html
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from semantic_text_splitter import TextSplitter

from docflow.model import keys
from docflow.model.flows import Flow
from docflow.model.knowledge import Fact, Hit, RowValues, SourcedFact, SourcedRow
from docflow.model.manifest import Child, Manifest, Problem, Revision
from docflow.model.ownership import Owner
from docflow.model.stage_messages import (
    MAX_PASSAGE_CHARS,
    ChunksCreated,
    FactsExtracted,
    RevisionChanged,
)
from docflow.publishing import messages, provenance
from docflow.stores.knowledge import (
    IndexProgress,
    KnowledgeItem,
    build_fact_items,
    build_hit_item,
    build_row_item,
)

_CELL_END = re.compile("</t[dh]>")
_TABLE_TAG = re.compile("</?(table|t[dhr]|br)( [^>]*)?>")
_CLIPPED = Problem(
    code="chunk-clipped",
    message=f"Only the chunk's first {MAX_PASSAGE_CHARS:,} characters were embedded and read. "
    "Reprocess the document, which cuts it into shorter chunks.",
)


class PendingEmbedding(NamedTuple):
    hit: Hit
    entry: KnowledgeItem
    texts: list[str]
    """One for each of the entry's vectors."""


@dataclass(frozen=True)
class IndexUpdate:
    progress: IndexProgress
    entries: list[KnowledgeItem]
    to_embed: list[PendingEmbedding] = field(default_factory=list)


def from_manifest(task: RevisionChanged, manifest: Manifest) -> IndexUpdate:
    return IndexUpdate(
        IndexProgress(), _provenance(manifest, task.name, provenance.describe_document(manifest))
    )


def from_chunks(task: ChunksCreated, flow: Flow, max_chars: int) -> IndexUpdate:
    of, chunks = task.of, [passage.chunk for passage in task.passages]
    clipped = {passage.chunk.id: [_CLIPPED] for passage in task.passages if passage.is_clipped}
    hits = (
        Hit.from_revision(of, each.chunk, kind="chunk", text=each.text) for each in task.passages
    )
    return IndexUpdate(
        IndexProgress(chunks=len(chunks), problems=clipped),
        _provenance(of, task.name, provenance.describe_chunks(of, chunks)),
        _to_embed(task.name, hits, max_chars) if flow.embeds else [],
    )


def from_findings(task: FactsExtracted, flow: Flow, max_chars: int) -> IndexUpdate:
    of, chunk, found, owner = task.of, task.chunk, task.findings, Owner.from_model(task.of)
    name, place = task.name, f"{chunk.char_offset:012}/{chunk.chunk_index:09}"
    facts = (
        SourcedFact.from_revision(of, chunk, fact=fact, id=keys.fact_id(chunk.id, index))
        for index, fact in enumerate(found.facts)
    )
    entries = [
        *build_fact_items(owner, place, facts),
        *_provenance(of, name, provenance.describe_extraction(of, chunk, found)),
    ]
    hits = [
        Hit.from_revision(
            of, chunk, kind="entity", entity=c.entity, text=f"{c.entity.label}: {c.context}"
        )
        for c in found.contexts
    ]
    for index, values in enumerate(found.rows):
        assert flow.row_schema
        row = SourcedRow.from_revision(of, chunk, values=values)
        entries.append(build_row_item(owner, flow.row_schema.name, f"{place}/{index:06}", row))
        hits += _row_hits(of, chunk, values, [f.name for f in flow.row_schema.fields if f.indexed])
    mark = IndexProgress(
        extracted=1,
        facts=len(found.facts),
        rows=len(found.rows),
        discarded=found.discarded,
        problems={chunk.id: found.problems} if found.problems else {},
    )
    return IndexUpdate(mark, entries, _to_embed(name, hits, max_chars) if flow.embeds else [])


def _row_hits(of: Revision, chunk: Child, values: RowValues, indexed: list[str]) -> Iterator[Hit]:
    for name, text in messages.stringify_row(values).items():
        if name in indexed:
            yield Hit.from_revision(of, chunk, kind="row", text=text, field=name, values=values)


def _provenance(of: Revision, series: str, facts: Iterable[Fact]) -> list[KnowledgeItem]:
    known = (SourcedFact.from_revision(of, None, fact=fact) for fact in facts)
    return list(build_fact_items(Owner.from_model(of), series, known))


def _to_embed(series: str, hits: Iterable[Hit], max_chars: int) -> list[PendingEmbedding]:
    wanted = []
    for number, hit in enumerate(hits):
        texts = embedding_windows(hit.text, max_chars)
        wanted.append(
            PendingEmbedding(hit, build_hit_item(f"{series}/{number}", hit, len(texts)), texts)
        )
    return wanted


def embedding_windows(text: str, max_chars: int) -> list[str]:
    """A model would cut a long text short, so each stretch of it gets a vector of its own."""
    if "<table>" in text:
        text = html.unescape(_TABLE_TAG.sub("", _CELL_END.sub(" | ", text).replace("</tr>", "\n")))
    return TextSplitter(max_chars, overlap=max_chars // 5).chunks(text)
