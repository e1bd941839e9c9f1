"""Definitions and relationships, from a model that may use tools a few times before it answers.

It names a tool in JSON, as it gives any answer, since many servers have no tool calls of their own.
"""

from typing import Literal

from pydantic import BaseModel

from docflow.extraction import definitions, relationships
from docflow.extraction.context import ExtractionContext
from docflow.extraction.schemas import Words
from docflow.model.knowledge import Findings

MOST_CALLS = 4
_MOST_FACTS_SHOWN = 20
_LONGEST_RESULT = 4000

_CHOOSE = """You will extract knowledge from the text. First you may call tools. Choose one `tool`:
- look_up: what is already known of the `entity` that you name, and how its name is spelled;
- read_previous or read_next: the passage before or after the text, to see what its words refer to;
- answer: when you need nothing more."""
_ANSWER = (
    f"As `definitions`: {definitions.TASK}\nAs `relationships`: {relationships.TASK}\n"
    "Use what the tools told you only to name things rightly."
)


class _Call(BaseModel):
    tool: Literal["look_up", "read_previous", "read_next", "answer"]
    entity: Words | None = None


class _Answer(relationships.Relationships, definitions.Definitions):
    pass


def extract(task: ExtractionContext) -> Findings:
    exchanges: list[str] = []
    for _ in range(MOST_CALLS):
        call = task.ask(_CHOOSE, _Call, *exchanges)
        if call.tool == "answer" or call.model_dump_json() in exchanges:
            break
        result = f"<result>\n{_result(task, call)[:_LONGEST_RESULT]}\n</result>"
        exchanges += [call.model_dump_json(), result]
    answer = task.ask(_ANSWER, _Answer, *exchanges)
    return definitions.findings(answer.definitions) + relationships.findings(answer.relationships)


def _result(task: ExtractionContext, call: _Call) -> str:
    if call.tool == "look_up":
        facts = list(dict.fromkeys(map(str, task.facts_about(call.entity or ""))))
        return "\n".join(facts[:_MOST_FACTS_SHOWN]) or "Nothing is known of it."
    return task.chunk_beside(1 if call.tool == "read_next" else -1) or "There is none."
