"""The messages that one stage sends to the next, on that one's private queue."""

from typing import Literal, Self

from docflow.model.knowledge import Findings
from docflow.model.manifest import Child, FrozenModel, Revision

MAX_PASSAGE_CHARS = 50_000
"""The most characters in a chunk of a flow that embeds or extracts."""


class Passage(FrozenModel):
    """A chunk and its text. Only a chunk that docflow 0.1 stored can be too long to send whole."""

    chunk: Child
    text: str
    is_clipped: bool

    @classmethod
    def from_chunk(cls, chunk: Child, text: str) -> Self:
        return cls(
            chunk=chunk, text=text[:MAX_PASSAGE_CHARS], is_clipped=len(text) > MAX_PASSAGE_CHARS
        )


class _StageMessage(FrozenModel):
    of: Revision
    publication: int


class ExtractTask(_StageMessage):
    passage: Passage
    position: int
    """Of the chunk's parent, among the manifest's children."""


class RevisionChanged(_StageMessage):
    """The decoder's word that something became of a revision, so that others may be dead."""

    what: Literal["announced"] = "announced"

    @property
    def name(self) -> str:
        """Here and below, what tells it from its revision's other handovers to the indexer."""
        return "document"


class ChunksCreated(_StageMessage):
    what: Literal["cut"] = "cut"
    passages: tuple[Passage, ...]

    @property
    def name(self) -> str:
        return f"cut/{self.passages[0].chunk.id}"


class FactsExtracted(_StageMessage):
    what: Literal["extracted"] = "extracted"
    chunk: Child
    findings: Findings

    @property
    def name(self) -> str:
        return f"extracted/{self.chunk.id}"


IndexTask = RevisionChanged | ChunksCreated | FactsExtracted
