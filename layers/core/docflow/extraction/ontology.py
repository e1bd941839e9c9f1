"""Only the classes and properties of the user's ontology. The rest is discarded, and counted."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from pydantic import BaseModel, Field

from docflow.extraction import relationships
from docflow.extraction.context import ExtractionContext
from docflow.extraction.schemas import Words
from docflow.model.extraction_schemas import Ontology, Property, Term, name_key
from docflow.model.knowledge import IS_A, Fact, Findings, Node

AnyTerm = TypeVar("AnyTerm", bound=Term)

_TASK = (
    "List the `entities` that the text names and that belong to one of these classes, each with "
    "its `name` and its `class`. Then list the `statements` that the text makes of them with one "
    "of these properties, each with its `subject`, `property` and `object`. Leave out the rest."
)
_MOST_TERMS_EXPLAINED = 200


class _Entity(BaseModel):
    name: Words
    kind: Words = Field(alias="class")


class _Statement(BaseModel):
    subject: Words
    property: Words
    object: Words


class _Answer(BaseModel):
    entities: list[_Entity]
    statements: list[_Statement]


def extract(task: ExtractionContext) -> Findings:
    ontology = task.flow.ontology
    assert ontology
    answer = task.ask(f"{_TASK}\n{_listed(ontology)}", _Answer)
    classes, properties = _by_name(ontology.classes), _by_name(ontology.properties)
    facts: list[Fact] = []
    kinds: defaultdict[str | None, set[str]] = defaultdict(set)
    for each in answer.entities:
        if each.name and (kind := classes.get(name_key(each.kind))):
            facts.append(Fact(subject=Node.entity(each.name), predicate=IS_A, object=_node(kind)))
            kinds[facts[-1].subject.iri] |= {kind.iri, *kind.ancestors}
    for said in answer.statements:
        if (term := properties.get(name_key(said.property))) and (
            fact := _fitted(said, term, kinds)
        ):
            facts.append(fact)
    discarded = len(answer.entities) + len(answer.statements) - len(facts)
    return Findings(facts=tuple(facts), contexts=relationships.contexts(facts), discarded=discarded)


def _fitted(said: _Statement, term: Property, kinds: Mapping[str | None, set[str]]) -> Fact | None:
    """Its ends must be of the classes that the property is for."""

    def is_among(node: Node, wanted: Collection[str]) -> bool:
        return node.iri in kinds and not (wanted and kinds[node.iri].isdisjoint(wanted))

    subject, value = Node.entity(said.subject), Node.entity(said.object)
    if term.takes == "value" or (term.takes == "either" and value.iri not in kinds):
        value = Node(label=said.object)
    fits = is_among(subject, term.domain) and (not value.iri or is_among(value, term.range))
    return (
        Fact(subject=subject, predicate=_node(term), object=value) if fits and value.label else None
    )


def _listed(ontology: Ontology) -> str:
    names = {term.iri: term.name for term in ontology.classes}
    is_small = len(ontology.classes) + len(ontology.properties) <= _MOST_TERMS_EXPLAINED

    def line(term: Term) -> str:
        ends = (term.domain, term.range) if isinstance(term, Property) else ()
        between = " to ".join("/".join(names[iri] for iri in end) or "any" for end in ends)
        notes = filter(None, (between, term.about) if is_small else ())
        return ": ".join((f"- {term.name}", *notes))

    classes, properties = map(line, ontology.classes), map(line, ontology.properties)
    return "\n".join(["Classes:", *classes, "Properties:", *properties])


def _by_name(terms: Sequence[AnyTerm]) -> dict[str, AnyTerm]:
    return {name_key(term.name): term for term in terms}


def _node(term: Term) -> Node:
    return Node(label=term.name, iri=term.iri)
