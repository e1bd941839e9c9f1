"""How one deployment is set up. The template passes all of it in the environment."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Self

from pydantic import AfterValidator, Field

from docflow.aws.clients import Clients, create_session
from docflow.model.key_pattern import validate_key_pattern
from docflow.model.options import Configuration, Limits, Options


class FunctionSettings(Configuration):
    library_bucket: str
    library_table: str
    endpoint_url: str | None = None
    """Where a local stack answers in AWS's place."""
    endpoint_access_key_id: str | None = None
    endpoint_secret_access_key: str | None = None
    """The credentials that the local stack asks of a container."""

    def connect(self) -> Clients:
        keys = self.endpoint_access_key_id, self.endpoint_secret_access_key
        return Clients.connect(self.endpoint_url, create_session(*keys))


class _Publishing(FunctionSettings):
    triples_queue: str
    indexer_queue: str | None = None
    inline_text_size: int = Field(default=200_000, ge=0, le=1_000_000)


class ChunkerSettings(_Publishing):
    chunker_queue: str
    chunk_queue: str
    extractor_queue: str | None = None


class _Extraction(FunctionSettings):
    indexer_queue: str
    knowledge_queue: str
    knowledge_table: str


class ExtractorSettings(_Extraction):
    extractor_queue: str
    triples_queue: str
    model: str = ""
    """Empty where the Region has no default model, and none was given."""
    model_url: str | None = None
    model_key: str | None = None
    """Here and for Qdrant, the ARN of the secret that holds it."""


class IndexerSettings(_Extraction):
    vector_index: str = ""
    qdrant_url: str | None = None
    qdrant_key: str | None = None


class DecoderSettings(_Publishing):
    ingest_queue: str
    range_queue: str
    dead_letter_queue: str
    text_queue: str
    chunker_queue: str | None = None
    key_pattern: Annotated[str, AfterValidator(validate_key_pattern)] = ""


@dataclass(frozen=True)
class Settings:
    stack: DecoderSettings
    options: Options
    limits: Limits

    @classmethod
    def from_environment(cls, environment: Mapping[str, str]) -> Self:
        return cls(
            DecoderSettings.from_environment(environment),
            Options.from_environment(environment),
            Limits.from_environment(environment),
        )
