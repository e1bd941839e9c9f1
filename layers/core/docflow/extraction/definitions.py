"""Entities, and what the text says that each one is."""

from collections.abc import Sequence

from pydantic import BaseModel

from docflow.extraction.context import ExtractionContext
from docflow.extraction.schemas import Words
from docflow.model.knowledge import DEFINITION, EntityContext, Fact, Findings, Node

TASK = (
    "List the people, organisations, places, things and terms that the text names. For each, give "
    "its name as `entity`, and as `definition` one sentence on what the text says that it is."
)


class Definition(BaseModel):
    entity: Words
    definition: Words


class Definitions(BaseModel):
    definitions: list[Definition]


def extract(task: ExtractionContext) -> Findings:
    return findings(task.ask(TASK, Definitions).definitions)


def findings(given: Sequence[Definition]) -> Findings:
    whole = [(Node.entity(d.entity), d.definition) for d in given if d.entity and d.definition]
    return Findings(
        facts=tuple(Fact(subject=e, predicate=DEFINITION, object=Node(label=d)) for e, d in whole),
        contexts=tuple(EntityContext(entity=entity, context=text) for entity, text in whole),
        discarded=len(given) - len(whole),
    )
