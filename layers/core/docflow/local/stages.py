"""The stages that a template deploys, with this machine's parts in place of AWS's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from docflow.aws.clients import Clients
from docflow.inference.openai import ChatCompletions
from docflow.local.minilm import MiniLM
from docflow.model.llm import Embedder, LlmRequest, LlmResponse
from docflow.service.chunker import Chunker
from docflow.service.extractor import Extractor
from docflow.service.indexer.app import Indexer
from docflow.service.runtime.settings import ChunkerSettings, ExtractorSettings, IndexerSettings
from docflow.service.runtime.stage import Stage
from docflow.stores.vectors import VectorStore

INDEXER = "IndexerFunction"


@dataclass(frozen=True)
class Backends:
    complete: Callable[[LlmRequest], LlmResponse]
    embed: Embedder
    vectors: VectorStore

    @classmethod
    def local(cls, model_url: str) -> Self:
        from docflow.stores.qdrant import QdrantStore  # It takes a second to load.

        return cls(ChatCompletions(model_url), MiniLM(), QdrantStore("docflow", MiniLM.dimensions))


def create_stage(
    name: str,
    environment: Mapping[str, str],
    aws: Clients,
    workspace: Path,
    parts: Callable[[], Backends],
) -> Stage[Any]:
    if name == "ChunkerFunction":
        return Chunker(ChunkerSettings.from_environment(environment), aws, workspace)
    if name == INDEXER:
        return Indexer(
            IndexerSettings.from_environment(environment), aws, parts().embed, parts().vectors
        )
    return Extractor(ExtractorSettings.from_environment(environment), aws, parts().complete)
