"""From a question to the nearest vectors, and by their labels back to what they stand for."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from docflow.library.records import Records
from docflow.model.knowledge import Hit, Search
from docflow.model.layout import derived_id
from docflow.model.manifest import Revision
from docflow.model.questions import Embedder
from docflow.service.indexing import stretches
from docflow.stores.knowledge import Entry, Knowledge
from docflow.stores.vectors import Labels, Vectors


def labels_of(of: Revision, hit: Hit, entry: Entry, stretch: int) -> Labels:
    place = {"document": of.id, "revision": str(of.revision), "entry": entry.key}
    return _owner(of) | place | {"kind": hit.kind, "stretch": str(stretch)}


@dataclass(frozen=True)
class Searcher:
    embed: Embedder
    vectors: Vectors
    knowledge: Knowledge
    records: Records

    def hits(self, asked: Search) -> list[Hit]:
        (vector,) = self.embed([asked.question[: self.embed.reach]]).vectors
        labels = _owner(asked) | ({"kind": asked.kind} if asked.kind else {})
        hits = self._named_by(self.vectors.nearest(vector, labels))
        return list(islice(self.records.current(hits), asked.limit))

    def _named_by(self, nearest: list[tuple[float, Labels]]) -> Iterator[Hit]:
        """Each entry once, by its best stretch."""
        seen = set()
        for score, labels in nearest:
            place = labels["document"], int(labels["revision"]), labels["entry"]
            if place not in seen and (hit := self.knowledge.hit(*place)):
                excerpt = stretches(hit.text, self.embed.reach)[int(labels["stretch"])]
                yield hit.replace(score=round(score, 4), excerpt=excerpt)
            seen.add(place)


def _owner(whose: Revision | Search) -> dict[str, str]:
    return {"owner": derived_id(whose.user, whose.collection)}
