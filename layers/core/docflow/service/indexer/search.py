"""From a question to the nearest vectors, and by their labels back to what they stand for."""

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

_DRAWS = (100, 1000, MAX_NEAREST)


class TooFewHits(Exception):
    """There may be more, beyond what a query of the vector store reaches."""


def build_labels(of: Revision, hit: Hit, entry: KnowledgeItem, stretch: int) -> Labels:
    place = {"document": of.id, "revision": str(of.revision), "entry": entry.key}
    return _owner(of) | place | {"kind": hit.kind, "stretch": str(stretch)}


@dataclass(frozen=True)
class Searcher:
    embed: Embedder
    vectors: VectorStore
    knowledge: KnowledgeStore
    records: LibraryTable

    def hits(self, asked: SearchRequest) -> list[Hit]:
        embedded = self.embed([asked.question[: self.embed.max_chars]])
        observability.count("EmbeddingTokens", embedded.tokens)
        labels = _owner(asked) | ({"kind": asked.kind} if asked.kind else {})
        hits = self._named_by(self._nearest(embedded.vectors[0], labels))
        return list(islice(_distinct(hits), asked.limit))

    def _nearest(self, vector: list[float], labels: Labels) -> Iterator[tuple[float, Labels]]:
        """Many vectors may stand for one hit, or for none, so each draw starts over with more."""
        for count in _DRAWS:
            yield from (drawn := self.vectors.find_nearest(vector, labels, count))
            if len(drawn) < count:
                return
        raise TooFewHits(
            f"The {_DRAWS[-1]:,} nearest vectors stand for fewer hits than the limit. Lower it, "
            "or wait until what was removed or replaced has been deleted."
        )

    def _named_by(self, nearest: Iterable[tuple[float, Labels]]) -> Iterator[Hit]:
        """Each entry of a readable revision once, by its best stretch."""
        seen, is_readable = set(), cache(self.records.is_readable)
        for score, labels in nearest:
            place = labels["document"], int(labels["revision"]), labels["entry"]
            if (
                place not in seen
                and is_readable(*place[:2])
                and (hit := self.knowledge.get_hit(*place))
            ):
                excerpt = embedding_windows(hit.text, self.embed.max_chars)[int(labels["stretch"])]
                yield hit.replace(score=round(score, 4), excerpt=excerpt)
            seen.add(place)


def _distinct(hits: Iterable[Hit]) -> Iterator[Hit]:
    """A chunk's row has an entry for each indexed field, and its entity one for each context."""
    seen = set()
    for hit in hits:
        thing = hit.chunk_id, hit.entity and hit.entity.iri, tuple((hit.values or {}).items())
        if thing not in seen:
            seen.add(thing)
            yield hit


def _owner(whose: Revision | SearchRequest) -> dict[str, str]:
    return {"owner": derived_id(whose.user, whose.collection)}
