"""Flows, which name the stages that run after the decoder and hold their parameters."""

from collections.abc import Iterable
from typing import Annotated, Literal, get_args

from pydantic import Field, NonNegativeInt, PositiveInt

from docflow.model.errors import Rejected
from docflow.model.extraction_schemas import Ontology, RowSchema
from docflow.model.keys import derived_id
from docflow.model.options import Configuration, to_kebab_case

Pattern = Literal["definitions", "relationships", "ontology", "agent", "rows"]
"""The stages that extract with a language model, in the order in which they run."""
StageName = Literal["chunk", "embed", Pattern]

STAGE_FILES: dict[StageName, str] = {"ontology": "ontology", "rows": "row_schema"}
"""The stages that need a file from the user, and the parameter that holds each file's content."""
FLOW_OPTIONS = ("chunk-size", "chunk-overlap", "chunk-unit")
"""The decoder's options that a flow may set."""


class Flow(Configuration):
    """A set of stages and their parameters.

    The three `chunk_` fields override the stack's options, and an upload's override both.
    """

    stages: tuple[StageName, ...]
    chunk_size: Annotated[PositiveInt, Field(le=10**9)] | None = None
    chunk_overlap: NonNegativeInt | None = None
    chunk_unit: Literal["characters", "tokens"] | None = None
    model: Annotated[str, Field(min_length=1)] | None = None
    token_cap: PositiveInt = 2_000_000
    """The most language model tokens that one revision of one document may use."""
    ontology: Ontology | None = None
    row_schema: RowSchema | None = None

    @property
    def id(self) -> str:
        """An id derived from the flow's JSON. Revisions store it, so it must not change."""
        return derived_id(self.model_dump_json(exclude_defaults=True))

    @property
    def patterns(self) -> list[Pattern]:
        """The flow's extraction stages, in the order in which they run."""
        return [pattern for pattern in get_args(Pattern) if pattern in self.stages]

    @property
    def embeds(self) -> bool:
        """Whether the flow has the `embed` stage."""
        return "embed" in self.stages

    @property
    def is_indexed(self) -> bool:
        """Whether the flow gives the indexer anything to store."""
        return self.embeds or bool(self.patterns)

    @property
    def options(self) -> dict[str, int | str]:
        """The decoder options that the flow sets.

        With the `rows` stage the overlap defaults to 0, since overlapping chunks would give some
        rows twice.
        """
        overlap = 0 if self.chunk_overlap is None and "rows" in self.stages else self.chunk_overlap
        values = zip(FLOW_OPTIONS, (self.chunk_size, overlap, self.chunk_unit), strict=True)
        return {name: value for name, value in values if value is not None}

    @property
    def missing_files(self) -> list[str]:
        """The names of the file parameters that the flow's stages need and that are not set."""
        needed = (file for stage, file in STAGE_FILES.items() if stage in self.stages)
        return [file for file in needed if not getattr(self, file)]

    def reject_unused(self, given: Iterable[str]) -> None:
        """Raise `Rejected` if no stage of the flow uses one of the given parameters."""
        used = {file: stage in self.stages for stage, file in STAGE_FILES.items()}
        used |= dict.fromkeys(("model", "token_cap"), bool(self.patterns))
        if unused := [name for name in given if not used.get(name, True)]:
            advice = "Choose a flow that does, such as ontology or rows."
            raise Rejected(
                "bad-option", f"No stage of this flow uses {to_kebab_case(unused[0])}. {advice}"
            )

    def check_runnable(self, name: str, *, has_chunker: bool, has_extraction: bool) -> None:
        """Raise `Rejected` if the flow lacks a file, or needs a stage that the stack lacks."""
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
