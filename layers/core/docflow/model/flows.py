"""Flows: which stages run after the decoder, and with which parameters."""

from typing import Literal, get_args

from pydantic import Field, NonNegativeInt, PositiveInt

from docflow.model.errors import Rejected
from docflow.model.layout import derived_id
from docflow.model.options import Configuration
from docflow.model.vocabulary import Ontology, RowSchema

Pattern = Literal["definitions", "relationships", "ontology", "agent", "rows"]
Stage = Literal["chunk", "embed", Pattern]


class Flow(Configuration):
    stages: tuple[Stage, ...]
    chunk_size: PositiveInt | None = Field(default=None, le=10**9)
    chunk_overlap: NonNegativeInt | None = None
    """These two go before the stack's own, and an upload's go before them."""
    model: str | None = Field(default=None, min_length=1)
    token_cap: PositiveInt = 2_000_000
    """For one revision of one document."""
    ontology: Ontology | None = None
    row_schema: RowSchema | None = None

    @property
    def id(self) -> str:
        return derived_id(self.model_dump_json(exclude_defaults=True))

    @property
    def patterns(self) -> list[Pattern]:
        return [pattern for pattern in get_args(Pattern) if pattern in self.stages]

    @property
    def embeds(self) -> bool:
        return "embed" in self.stages

    @property
    def is_indexed(self) -> bool:
        return self.embeds or bool(self.patterns)

    def check(self, name: str, *, has_chunker: bool, has_extraction: bool) -> None:
        """Refuse it unless it can run on such a stack."""
        define = f"give it one with `docflow flow {name}"
        obstacles = {
            "deploy the stack with Extraction=true first": self.is_indexed and not has_extraction,
            "deploy the stack with Chunker=true first": self.stages and not has_chunker,
            f"it needs an ontology; {define} --ontology FILE`": (
                "ontology" in self.stages and not self.ontology
            ),
            f"it needs a row schema; {define} --row-schema FILE`": (
                "rows" in self.stages and not self.row_schema
            ),
        }
        for advice, applies in obstacles.items():
            if applies:
                raise Rejected("bad-option", f"flow cannot be {name!r}: {advice}.")


SHIPPED = {
    "decode": Flow(stages=()),
    "chunk": Flow(stages=("chunk",)),
    "document-rag": Flow(stages=("chunk", "embed")),
    "graph-rag": Flow(stages=("chunk", "embed", "definitions", "relationships")),
    "ontology": Flow(stages=("chunk", "embed", "ontology")),
    "agent": Flow(stages=("chunk", "embed", "agent")),
    "rows": Flow(stages=("chunk", "embed", "rows")),
}
