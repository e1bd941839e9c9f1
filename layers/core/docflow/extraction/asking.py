"""The one path to a language model: within a budget, an answer that fits its schema, or why not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from docflow.extraction.schemas import json_schema
from docflow.model.questions import NoAnswer as NoAnswer
from docflow.model.questions import Question, Reply

Answer = TypeVar("Answer", bound=BaseModel)

ATTEMPTS = 3
_MOST_TOKENS = 4096
"""Of one answer. Few models refuse to be asked for this many."""
_SPARE_TOKENS = 300
_SHORTEST_ITEM = 25
"""Characters of text that give one entry of a list. A small model would go on for ever."""


class Budget(Protocol):
    def check(self) -> None:
        """Raises NoAnswer if no further call may be made."""

    def spend(self, reply: Reply) -> None: ...

    def pause(self, attempt: int) -> None: ...


@dataclass
class Model:
    name: str
    complete: Callable[[Question], Reply]
    budget: Budget
    tokens: int = 0

    def ask(self, task: str, turns: Sequence[str], shape: type[Answer], size: int) -> Answer:
        """`size` is the length of the text, in characters, and sets the room for the answer."""
        schema = json_schema(shape, most_items=2 + size // _SHORTEST_ITEM)
        question = Question(self.name, task, turns, schema, min(size + _SPARE_TOKENS, _MOST_TOKENS))
        for attempt in range(1, ATTEMPTS + 1):
            self.budget.check()
            try:
                return _parsed(self._reply(question), shape)
            except NoAnswer as fault:
                if fault.code == "model-refused" or attempt == ATTEMPTS:
                    raise
                if fault.is_passing:
                    self.budget.pause(attempt)
                else:
                    room = min(2 * question.most_tokens, _MOST_TOKENS)
                    advice = f"{question.task}\nYour last answer was no good. {fault}"
                    question = replace(question, task=advice, most_tokens=room)
        raise AssertionError

    def _reply(self, question: Question) -> Reply:
        reply = self.complete(question)
        self.tokens += reply.tokens
        self.budget.spend(reply)
        return reply


def _parsed(reply: Reply, shape: type[Answer]) -> Answer:
    if reply.is_cut_off:
        raise NoAnswer("answer-cut-off", "The answer was too long, and was cut off.")
    # A server that cannot hold a model to a schema lets it put words or a fence around its JSON.
    inside = reply.text[max(reply.text.find("{"), 0) : reply.text.rfind("}") + 1]
    try:
        return shape.model_validate_json(inside)
    except ValidationError as invalid:
        error = invalid.errors()[0]
        place = ".".join(map(str, error["loc"])) or "its top"
        message = f"The answer did not fit the schema at {place}: {error['msg']}."
        raise NoAnswer("answer-malformed", message) from None
