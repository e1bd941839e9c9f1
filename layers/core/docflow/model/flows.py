"""Flows: which stages run after the decoder, and with which parameters."""

from collections.abc import Iterable
from typing import Literal, get_args

from pydantic import Field, NonNegativeInt, PositiveInt

from docflow.model.errors import Rejected
from docflow.model.extraction_schemas import Ontology, RowSchema
from docflow.model.keys import derived_id
from docflow.model.options import Configuration, to_kebab_case

Pattern = Literal["definitions", "relationships", "ontology", "agent", "rows"]
StageName = Literal["chunk", "embed", Pattern]

STAGE_FILES: dict[StageName, str] = {"ontology": "ontology", "rows": "row_schema"}
"""The stages that need a file of the user's, and the parameter that holds each."""
FLOW_OPTIONS = ("chunk-size", "chunk-overlap")
"""The decoder's options that a flow may set."""


class Flow(Configuration):
    stages: tuple[StageName, ...]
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

    @property
    def options(self) -> dict[str, int]:
        """Chunks that overlapped would give some rows twice."""
        overlap = 0 if self.chunk_overlap is None and "rows" in self.stages else self.chunk_overlap
        own = zip(FLOW_OPTIONS, (self.chunk_size, overlap), strict=True)
        return {name: value for name, value in own if value is not None}

    @property
    def missing_files(self) -> list[str]:
        needed = (file for stage, file in STAGE_FILES.items() if stage in self.stages)
        return [file for file in needed if not getattr(self, file)]

    def reject_unused(self, given: Iterable[str]) -> None:
        """Parameters that none of its stages would use."""
        used = {file: stage in self.stages for stage, file in STAGE_FILES.items()}
        used |= dict.fromkeys(("model", "token_cap"), bool(self.patterns))
        if idle := [name for name in given if not used.get(name, True)]:
            advice = "Choose a flow that does, such as ontology or rows."
            raise Rejected(
                "bad-option", f"No stage of this flow uses {to_kebab_case(idle[0])}. {advice}"
            )

    def check_runnable(self, name: str, *, has_chunker: bool, has_extraction: bool) -> None:
        """Refuse it unless it can run on such a stack."""
        obstacles = {
            "deploy the stack with Extraction=true first": self.is_indexed and not has_extraction,
            "deploy the stack with Chunker=true first": self.stages and not has_chunker,
        }
        for file in self.missing_files:
            command = f"docflow flow {name} --{to_kebab_case(file)} FILE"
            obstacles[f"it needs a file; give it one with `{command}`"] = True
        for advice, applies in obstacles.items():
            if applies:
                raise Rejected("bad-option", f"flow cannot be {name!r}: {advice}.")


BUILTIN_FLOWS = {
    "decode": Flow(stages=()),
    "chunk": Flow(stages=("chunk",)),
    "document-rag": Flow(stages=("chunk", "embed")),
    "graph-rag": Flow(stages=("chunk", "embed", "definitions", "relationships")),
    "ontology": Flow(stages=("chunk", "embed", "ontology")),
    "agent": Flow(stages=("chunk", "embed", "agent")),
    "rows": Flow(stages=("chunk", "embed", "rows")),
}
