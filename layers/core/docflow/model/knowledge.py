"""What is found in a chunk, and where a found thing came from."""

import unicodedata
from collections.abc import Mapping
from typing import Literal, Self
from urllib.parse import quote

from docflow.model.manifest import Child, FrozenModel, Problem, Revision, SparseModel, Text

HitKind = Literal["chunk", "entity", "row"]
"""Of the things that are embedded."""
RowValues = Mapping[str, str | int | float | bool | None]

EMBEDDING_FAILED = "embedding-failed"
"""The code of the one problem of a chunk that a later delivery takes back."""

_ENTITIES = "http://trustgraph.ai/e/"


class Node(SparseModel):
    """With no IRI it is a literal, whose value is its label."""

    label: str
    iri: str | None = None

    @classmethod
    def entity(cls, name: str) -> Self:
        """Names that differ only in case or spacing are one entity."""
        slug = "-".join(unicodedata.normalize("NFKC", name).casefold().split())
        return cls(label=" ".join(name.split()), iri=_ENTITIES + quote(slug, safe=""))

    @property
    def is_entity(self) -> bool:
        return bool(self.iri and self.iri.startswith(_ENTITIES))


IS_A = Node(label="is a", iri="http://www.w3.org/1999/02/22-rdf-syntax-ns#type")
LABEL = Node(label="label", iri="http://www.w3.org/2000/01/rdf-schema#label")
DEFINITION = Node(label="definition", iri="http://www.w3.org/2004/02/skos/core#definition")


class Fact(SparseModel):
    subject: Node
    predicate: Node
    object: "Node | Fact"
    graph: str | None = None
    """None is the default graph, which holds what was extracted."""

    def __str__(self) -> str:
        value = self.object.label if isinstance(self.object, Node) else f"({self.object})"
        return f"{self.subject.label} · {self.predicate.label} · {value}"

    @property
    def ends(self) -> list[Node]:
        """Its subject, and its object if that is no literal."""
        return [end for end in (self.subject, self.object) if isinstance(end, Node) and end.iri]


class EntityContext(FrozenModel):
    entity: Node
    context: str


class Findings(FrozenModel):
    """All that the flow's patterns made of one chunk."""

    facts: tuple[Fact, ...] = ()
    contexts: tuple[EntityContext, ...] = ()
    rows: tuple[RowValues, ...] = ()
    discarded: int = 0
    problems: tuple[Problem, ...] = ()
    model: str = ""
    ontology: str | None = None

    @property
    def graph(self) -> list[Fact]:
        """The facts, and a label for each entity and predicate that they coin."""
        nodes = (node for fact in self.facts for node in (fact.predicate, *fact.ends))
        coined = dict.fromkeys(node for node in nodes if node.is_entity)
        labels = (Fact(subject=n, predicate=LABEL, object=Node(label=n.label)) for n in coined)
        return [*self.facts, *labels]

    def __add__(self, other: "Findings") -> Self:
        return self.replace(
            facts=tuple(dict.fromkeys(self.facts + other.facts)),
            contexts=tuple(dict.fromkeys(self.contexts + other.contexts)),
            rows=self.rows + other.rows,
            discarded=self.discarded + other.discarded,
            problems=tuple(dict.fromkeys(self.problems + other.problems)),
        )


class Sourced(FrozenModel):
    """Something that came from a document, and perhaps from one chunk of it."""

    document_id: str
    revision: int
    file_name: str
    page_number: int | None = None
    chunk_id: str | None = None

    @classmethod
    def from_revision(cls, of: Revision, chunk: Child | None, **own: object) -> Self:
        place = {"page_number": chunk.page_number, "chunk_id": chunk.id} if chunk else {}
        return cls.from_model(of, document_id=of.id, **place, **own)


class SourcedFact(Sourced):
    id: str | None = None
    """What `trace` takes. Provenance has none."""
    fact: Fact


class SourcedRow(Sourced):
    values: RowValues


class Hit(Sourced):
    kind: HitKind
    text: str
    excerpt: str = ""
    """The stretch of the text that is nearest to the question."""
    score: float = 0
    """The cosine of its embedding and the question's."""
    entity: Node | None = None
    values: RowValues | None = None
    field: str | None = None
    """The one of its row that `text` is from."""


class SearchRequest(FrozenModel):
    question: Text
    user: Text
    collection: Text
    kind: HitKind | None
    limit: int
