"""A chunk's text becomes facts and rows. Each pattern is one module, and asks through `asking`."""

from collections.abc import Callable

from docflow.extraction import agent, definitions, ontology, relationships, rows
from docflow.extraction.context import ExtractionContext
from docflow.model.flows import Pattern
from docflow.model.knowledge import Findings
from docflow.model.llm import LlmError
from docflow.model.manifest import Problem

_PATTERNS: dict[Pattern, Callable[[ExtractionContext], Findings]] = {
    "definitions": definitions.extract,
    "relationships": relationships.extract,
    "ontology": ontology.extract,
    "agent": agent.extract,
    "rows": rows.extract,
}


def extract(task: ExtractionContext, can_wait: bool) -> Findings:
    """A pattern that gets no answer leaves a problem, unless waiting may help and is allowed."""
    found = Findings()
    for pattern in task.flow.patterns:
        try:
            found += _PATTERNS[pattern](task)
        except LlmError as fault:
            if fault.is_transient and can_wait:
                raise
            found += Findings(problems=(Problem(code=fault.code, message=f"{pattern}: {fault}"),))
    terms = task.flow.ontology if "ontology" in task.flow.stages else None
    return found.replace(model=task.model.name, ontology=terms and terms.iri)
