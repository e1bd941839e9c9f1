"""The one path to a language model: within a budget, an answer that fits its schema, or why not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Protocol, TypeVar

from pydantic import BaseModel, ValidationError

from docflow.extraction.schemas import SALVAGING, json_schema
from docflow.model.keys import derived_id
from docflow.model.llm import LlmError, LlmRequest, LlmResponse, LlmResult, LlmResults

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

    def spend(self, reply: LlmResponse) -> None: ...

    def pause(self, attempt: int) -> None: ...


@dataclass
class LlmClient:
    name: str
    complete: Callable[[LlmRequest], LlmResponse]
    budget: Budget
    outcomes: LlmResults = field(default_factory=dict)
    """What is here is not asked again. It may start with those of an earlier delivery."""

    def ask(self, task: str, turns: Sequence[str], shape: type[Answer], size: int) -> Answer:
        """`size` is the length of the text, in characters, and sets the room for the answer."""
        if (key := derived_id(task, *turns)) not in self.outcomes:
            try:
                self.outcomes[key] = LlmResult(self._answer(task, turns, shape, size))
            except LlmError as fault:
                if fault.is_transient:
                    raise
                self.outcomes[key] = LlmResult(str(fault), fault.code)
        text, code = self.outcomes[key]
        if code:
            raise LlmError(code, text)
        return shape.model_validate_json(text, context={SALVAGING: True})

    def _answer(self, task: str, turns: Sequence[str], shape: type[Answer], size: int) -> str:
        if not self.name:
            advice = "Deploy with Model, or give the flow a model of this Region."
            raise LlmError("model-refused", f"This Region has no default model. {advice}")
        most_items, max_tokens, advice = 5 + size // _SHORTEST_ITEM, size + _SPARE_TOKENS, ""
        for attempt in count(1):
            self.budget.check()
            schema, room = json_schema(shape, most_items), min(max_tokens, _MOST_TOKENS)
            try:
                reply = self.complete(LlmRequest(self.name, task + advice, turns, schema, room))
                self.budget.spend(reply)
                return _checked(reply, shape, most_items, is_last=attempt == ATTEMPTS)
            except LlmError as fault:
                if fault.code == "model-refused" or attempt == ATTEMPTS:
                    raise
                if fault.is_transient:
                    self.budget.pause(attempt)
                else:
                    most_items, max_tokens = 3 * most_items, 2 * max_tokens
                    advice = f"\nYour last answer was no good. {fault}"
        raise AssertionError


def _checked(reply: LlmResponse, shape: type[Answer], most_items: int, is_last: bool) -> str:
    """Its JSON."""
    if reply.is_cut_off:
        raise _cut_off()
    # A server that cannot hold a model to a schema lets it put words or a fence around its JSON.
    inside = reply.text[max(reply.text.find("{"), 0) : reply.text.rfind("}") + 1]
    try:
        answer = shape.model_validate_json(inside, context={SALVAGING: is_last})
    except ValidationError as invalid:
        error = invalid.errors()[0]
        own = error["loc"][:-1] if error["type"] == "extra_forbidden" else error["loc"]
        place = ".".join(map(str, own)) or "its top"
        message = f"The answer did not fit the schema at {place}: {error['msg']}."
        raise LlmError("answer-malformed", message) from None
    # One that can ends a full list as if it were whole. A model that repeats itself was done.
    if any(
        isinstance(v, list) and len(v) == len(set(map(repr, v))) == most_items for _, v in answer
    ):
        raise _cut_off()
    return inside


def _cut_off() -> LlmError:
    return LlmError("answer-cut-off", "The answer was cut off. Smaller chunks give shorter ones.")
