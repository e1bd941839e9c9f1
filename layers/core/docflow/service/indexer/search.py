"""Semantic search: embed a question, find the nearest vectors, and load the hits that they name."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice

from docflow.library.table import LibraryTable
from docflow.model.keys import derived_id
from docflow.model.knowledge import Hit, SearchRequest
from docflow.model.llm import Embedder
from docflow.model.manifest import Revision
from docflow.service.indexer.updates import embedding_windows
from docflow.service.runtime import observability
from docflow.stores.knowledge import KnowledgeItem, KnowledgeStore
from docflow.stores.vectors import MAX_NEAREST, Labels, VectorStore

_QUERY_SIZES = (100, 1000, MAX_NEAREST)


class TooFewHits(Exception):
    """The vector store's largest query gave fewer hits than were asked for, yet more may exist."""


def build_labels(revision: Revision, hit: Hit, item: KnowledgeItem, window: int) -> Labels:
    """Return a vector's labels, which filter a search and lead back to the vector's item.

    The label `entry` holds the item's key. `stretch` holds the index of the embedding window: the
    part of the hit's text that the vector represents.
    """
    location = {"document": revision.id, "revision": str(revision.revision), "entry": item.key}
    return _owner_label(revision) | location | {"kind": hit.kind, "stretch": str(window)}


@dataclass(frozen=True)
class Searcher:
    """Answers search requests from the vector store and the knowledge table."""

    embed: Embedder
    vectors: VectorStore
    knowledge: KnowledgeStore
    records: LibraryTable

    def search(self, request: SearchRequest) -> list[Hit]:
        """Return the hits that are nearest to a question, best first."""
        embeddings = self.embed([request.question[: self.embed.max_chars]])
        observability.count("EmbeddingTokens", embeddings.tokens)
        labels = _owner_label(request) | ({"kind": request.kind} if request.kind else {})
        hits = self._load_hits(self._find_nearest(embeddings.vectors[0], labels))
        return list(islice(_deduplicate(hits), request.limit))

    def _find_nearest(self, vector: list[float], labels: Labels) -> Iterator[tuple[float, Labels]]:
        """Yield the nearest vectors, from ever larger queries.

        Several vectors may belong to one hit, and a superseded revision's belong to none.
        """
        for count in _QUERY_SIZES:
            yield from (matches := self.vectors.find_nearest(vector, labels, count))
            if len(matches) < count:
                return
        raise TooFewHits(
            f"The {_QUERY_SIZES[-1]:,} nearest vectors stand for fewer hits than the limit. "
            "Lower it, or wait until what was removed or replaced has been deleted."
        )

    def _load_hits(self, nearest: Iterable[tuple[float, Labels]]) -> Iterator[Hit]:
        """Yield the hit of each readable revision's item once, scored by its best window."""
        seen, is_readable = set(), cache(self.records.is_readable)
        for score, labels in nearest:
            location = labels["document"], int(labels["revision"]), labels["entry"]
            if (
                location not in seen
                and is_readable(*location[:2])
                and (hit := self.knowledge.get_hit(*location))
            ):
                excerpt = embedding_windows(hit.text, self.embed.max_chars)[int(labels["stretch"])]
                yield hit.replace(score=round(score, 4), excerpt=excerpt)
            seen.add(location)


def _deduplicate(hits: Iterable[Hit]) -> Iterator[Hit]:
    """Yield each chunk, entity and row once.

    A row has an item for each indexed field, and a chunk's entity has one for each context.
    """
    seen = set()
    for hit in hits:
        identity = hit.chunk_id, hit.entity and hit.entity.iri, tuple((hit.values or {}).items())
        if identity not in seen:
            seen.add(identity)
            yield hit


def _owner_label(source: Revision | SearchRequest) -> dict[str, str]:
    return {"owner": derived_id(source.user, source.collection)}
