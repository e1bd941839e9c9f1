"""Subjects, predicates and objects, in the text's own words."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from pydantic import BaseModel

from docflow.extraction.context import ExtractionContext
from docflow.extraction.schemas import Words
from docflow.model.knowledge import EntityContext, Fact, Findings, Node

TASK = (
    "List the facts that the text states. For each, give a name as `subject`, a short verb phrase "
    "as `predicate`, and a name or a value as `object`. `object_is_entity` is true if the object "
    "is a person, organisation, place, thing or term, and false if it is a number or other value."
)


class Relationship(BaseModel):
    subject: Words
    predicate: Words
    object: Words
    object_is_entity: bool = True


class Relationships(BaseModel):
    relationships: list[Relationship]


def extract(task: ExtractionContext) -> Findings:
    return findings(task.ask(TASK, Relationships).relationships)


def findings(given: Sequence[Relationship]) -> Findings:
    facts = [
        Fact(
            subject=Node.entity(each.subject),
            predicate=Node.entity(each.predicate),
            object=Node.entity(each.object) if each.object_is_entity else Node(label=each.object),
        )
        for each in given
        if each.subject and each.predicate and each.object
    ]
    return Findings(facts=tuple(facts), contexts=contexts(facts), discarded=len(given) - len(facts))


def contexts(facts: Iterable[Fact]) -> tuple[EntityContext, ...]:
    """For each entity, the facts that it has a part in."""
    said: defaultdict[Node, dict[str, None]] = defaultdict(dict)
    for fact in facts:
        for end in fact.ends:
            if end.is_entity:
                said[end][str(fact).replace(" · ", " ")] = None
    return tuple(EntityContext(entity=node, context="; ".join(own)) for node, own in said.items())
