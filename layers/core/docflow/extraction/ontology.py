"""The `ontology` pattern: extract only the classes and properties of the user's ontology."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import TypeVar

from pydantic import BaseModel, Field

from docflow.extraction.context import ExtractionContext
from docflow.extraction.graph import build_entity_contexts
from docflow.extraction.schemas import OneLine
from docflow.model.extraction_schemas import Ontology, Property, Term, name_key
from docflow.model.knowledge import IS_A, Fact, Findings, Node

TermT = TypeVar("TermT", bound=Term)

_PROMPT = (
    "List the `entities` that the text names and that belong to one of these classes, each with "
    "its `name` and its `class`. Then list the `statements` that the text makes of them with one "
    "of these properties, each with its `subject`, `property` and `object`. Leave out the rest."
)
_MAX_TERMS_EXPLAINED = 200


class _Entity(BaseModel):
    """An entity that the model found, and the class that the model gave it."""

    name: OneLine
    class_name: OneLine = Field(alias="class")


class _Statement(BaseModel):
    """A statement that the model found, before it is checked against the ontology."""

    subject: OneLine
    property: OneLine
    object: OneLine


class _OntologyAnswer(BaseModel):
    """The model's answer in this pattern."""

    entities: list[_Entity]
    statements: list[_Statement]


def extract(context: ExtractionContext) -> Findings:
    """Extract the facts that the flow's ontology allows, and count the others as discarded."""
    ontology = context.flow.ontology
    assert ontology
    answer = context.ask(f"{_PROMPT}\n{_format_terms(ontology)}", _OntologyAnswer)
    classes, properties = _index_by_name(ontology.classes), _index_by_name(ontology.properties)
    facts: list[Fact] = []
    entity_classes: defaultdict[str | None, set[str]] = defaultdict(set)
    for entity in answer.entities:
        if entity.name and (class_ := classes.get(name_key(entity.class_name))):
            node = Node.from_name(entity.name)
            facts.append(Fact(subject=node, predicate=IS_A, object=_to_node(class_)))
            entity_classes[node.iri] |= {class_.iri, *class_.ancestors}
    for statement in answer.statements:
        term = properties.get(name_key(statement.property))
        if term and (fact := _to_fact(statement, term, entity_classes)):
            facts.append(fact)
    discarded = len(answer.entities) + len(answer.statements) - len(facts)
    return Findings(facts=tuple(facts), contexts=build_entity_contexts(facts), discarded=discarded)


def _to_fact(
    statement: _Statement, term: Property, entity_classes: Mapping[str | None, set[str]]
) -> Fact | None:
    """Return a statement as a fact, or None if it is outside its property's domain or range."""

    def is_in(node: Node, allowed: Collection[str]) -> bool:
        classes = entity_classes.get(node.iri)
        return classes is not None and not (allowed and classes.isdisjoint(allowed))

    subject, value = Node.from_name(statement.subject), Node.from_name(statement.object)
    if term.takes == "value" or (term.takes == "either" and value.iri not in entity_classes):
        value = Node(label=statement.object)
    if value.label and is_in(subject, term.domain) and (not value.iri or is_in(value, term.range)):
        return Fact(subject=subject, predicate=_to_node(term), object=value)
    return None


def _format_terms(ontology: Ontology) -> str:
    """List the terms for the prompt. A large ontology's are listed by name only."""
    names = {term.iri: term.name for term in ontology.classes}
    is_small = len(ontology.classes) + len(ontology.properties) <= _MAX_TERMS_EXPLAINED

    def format_term(term: Term) -> str:
        sides = (term.domain, term.range) if isinstance(term, Property) else ()
        signature = " to ".join("/".join(names[iri] for iri in side) or "any" for side in sides)
        notes = filter(None, (signature, term.about) if is_small else ())
        return ": ".join((f"- {term.name}", *notes))

    classes, properties = map(format_term, ontology.classes), map(format_term, ontology.properties)
    return "\n".join(["Classes:", *classes, "Properties:", *properties])


def _index_by_name(terms: Sequence[TermT]) -> dict[str, TermT]:
    return {name_key(term.name): term for term in terms}


def _to_node(term: Term) -> Node:
    return Node(label=term.name, iri=term.iri)
