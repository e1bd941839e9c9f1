"""What is sent to a model, and what comes back, whoever serves it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Literal, NamedTuple, Protocol

MAX_CALL_SECONDS = 180
"""Seconds."""

LlmErrorCode = Literal[
    "answer-malformed", "answer-cut-off", "model-busy", "model-refused", "token-cap", "timeout"
]


@dataclass(frozen=True)
class LlmRequest:
    model: str
    task: str
    turns: Sequence[str]
    """The user's and the model's, in turn."""
    schema: dict[str, Any]
    max_tokens: int

    def by_role(self) -> Iterator[tuple[str, str]]:
        return zip(cycle(("user", "assistant")), self.turns, strict=False)


@dataclass(frozen=True)
class LlmResponse:
    text: str
    input_tokens: int
    output_tokens: int
    is_cut_off: bool = False

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens


class LlmResult(NamedTuple):
    """How a question ended, after all its tries: the answer's JSON, or a fault and its message."""

    text: str
    fault: LlmErrorCode | None = None


LlmResults = dict[str, LlmResult]
"""By an id that is derived from the question."""


class LlmError(Exception):
    """Its message may be logged, so it never quotes a document or an answer."""

    def __init__(self, code: LlmErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code

    @property
    def is_transient(self) -> bool:
        return self.code == "model-busy"


@dataclass(frozen=True)
class Embeddings:
    vectors: list[list[float]]
    tokens: int


class Embedder(Protocol):
    @property
    def dimensions(self) -> int: ...

    @property
    def max_chars(self) -> int:
        """The characters that one vector can speak for."""

    def __call__(self, texts: Sequence[str]) -> Embeddings: ...
