"""The patterns that build a graph in the text's own words: definitions, relationships and agent."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Literal

from pydantic import BaseModel

from docflow.extraction.context import ExtractionContext
from docflow.extraction.schemas import OneLine
from docflow.model.knowledge import DEFINITION, EntityContext, Fact, Findings, Node

MAX_TOOL_CALLS = 4
_MAX_FACTS_SHOWN = 20
_MAX_TOOL_RESULT_CHARS = 4000

_DEFINITIONS_PROMPT = (
    "List the people, organisations, places, things and terms that the text names. For each, give "
    "its name as `entity`, and as `definition` one sentence on what the text says that it is."
)
_RELATIONSHIPS_PROMPT = (
    "List the facts that the text states. For each, give a name as `subject`, a short verb phrase "
    "as `predicate`, and a name or a value as `object`. `object_is_entity` is true if the object "
    "is a person, organisation, place, thing or term, and false if it is a number or other value."
)
_AGENT_TOOL_PROMPT = """\
You will extract knowledge from the text. First you may call tools. Choose one `tool`:
- look_up: what is already known of the `entity` that you name, and how its name is spelled;
- read_previous or read_next: the passage before or after the text, to see what its words refer to;
- answer: when you need nothing more."""
_AGENT_ANSWER_PROMPT = (
    f"As `definitions`: {_DEFINITIONS_PROMPT}\nAs `relationships`: {_RELATIONSHIPS_PROMPT}\n"
    "Use what the tools told you only to name things rightly."
)


class _Definition(BaseModel):
    """An entity, and what the text says that it is."""

    entity: OneLine
    definition: OneLine


class _Relationship(BaseModel):
    """A subject, predicate and object that the text states."""

    subject: OneLine
    predicate: OneLine
    object: OneLine
    object_is_entity: bool = True


class _DefinitionsAnswer(BaseModel):
    """The model's answer in the `definitions` pattern."""

    definitions: list[_Definition]


class _RelationshipsAnswer(BaseModel):
    """The model's answer in the `relationships` pattern."""

    relationships: list[_Relationship]


class _AgentAnswer(_RelationshipsAnswer, _DefinitionsAnswer):
    """The model's final answer in the `agent` pattern."""


class _ToolCall(BaseModel):
    """The agent's choice of a tool. It is plain JSON, since many servers have no tool calls."""

    tool: Literal["look_up", "read_previous", "read_next", "answer"]
    entity: OneLine | None = None


def extract_definitions(context: ExtractionContext) -> Findings:
    """Extract the entities that a chunk names, each with its definition."""
    answer = context.ask(_DEFINITIONS_PROMPT, _DefinitionsAnswer)
    return _convert_definitions(answer.definitions)


def extract_relationships(context: ExtractionContext) -> Findings:
    """Extract the subject-predicate-object facts that a chunk states."""
    answer = context.ask(_RELATIONSHIPS_PROMPT, _RelationshipsAnswer)
    return _convert_relationships(answer.relationships)


def extract_with_agent(context: ExtractionContext) -> Findings:
    """Extract definitions and relationships, after letting the model call a few tools."""
    history: list[str] = []
    for _ in range(MAX_TOOL_CALLS):
        call = context.ask(_AGENT_TOOL_PROMPT, _ToolCall, *history)
        if call.tool == "answer" or call.model_dump_json() in history:
            break
        result = f"<result>\n{_run_tool(context, call)[:_MAX_TOOL_RESULT_CHARS]}\n</result>"
        history += [call.model_dump_json(), result]
    answer = context.ask(_AGENT_ANSWER_PROMPT, _AgentAnswer, *history)
    return _convert_definitions(answer.definitions) + _convert_relationships(answer.relationships)


def build_entity_contexts(facts: Iterable[Fact]) -> tuple[EntityContext, ...]:
    """Return one context for each entity, which lists the facts that mention it."""
    sentences: defaultdict[Node, dict[str, None]] = defaultdict(dict)
    for fact in facts:
        for node in fact.endpoints:
            if node.is_entity:
                sentences[node][str(fact).replace(" · ", " ")] = None
    return tuple(
        EntityContext(entity=node, context="; ".join(texts)) for node, texts in sentences.items()
    )


def _run_tool(context: ExtractionContext, call: _ToolCall) -> str:
    if call.tool == "look_up":
        facts = list(dict.fromkeys(map(str, context.find_facts(call.entity or ""))))
        return "\n".join(facts[:_MAX_FACTS_SHOWN]) or "Nothing is known of it."
    return context.read_adjacent_chunk(1 if call.tool == "read_next" else -1) or "There is none."


def _convert_definitions(items: Sequence[_Definition]) -> Findings:
    kept = [(Node.from_name(d.entity), d.definition) for d in items if d.entity and d.definition]
    return Findings(
        facts=tuple(Fact(subject=e, predicate=DEFINITION, object=Node(label=d)) for e, d in kept),
        contexts=tuple(EntityContext(entity=entity, context=text) for entity, text in kept),
        discarded=len(items) - len(kept),
    )


def _convert_relationships(items: Sequence[_Relationship]) -> Findings:
    facts = tuple(
        Fact(
            subject=Node.from_name(r.subject),
            predicate=Node.from_name(r.predicate),
            object=Node.from_name(r.object) if r.object_is_entity else Node(label=r.object),
        )
        for r in items
        if r.subject and r.predicate and r.object
    )
    discarded = len(items) - len(facts)
    return Findings(facts=facts, contexts=build_entity_contexts(facts), discarded=discarded)
