"""The settings that the functions share. The template passes them in the environment."""

from typing import Annotated

from pydantic import Field

from docflow.aws.clients import Clients, create_session
from docflow.model.options import Configuration


class FunctionSettings(Configuration):
    """The settings that every function has."""

    library_bucket: str
    library_table: str
    endpoint_url: str | None = None
    """The address of a local stack that answers in place of AWS."""
    endpoint_access_key_id: str | None = None
    endpoint_secret_access_key: str | None = None
    """The credentials that a local stack requires from a container."""

    def connect(self) -> Clients:
        """Create the AWS clients, for the local stack if there is one."""
        keys = self.endpoint_access_key_id, self.endpoint_secret_access_key
        return Clients.connect(self.endpoint_url, create_session(*keys))


class PublisherSettings(FunctionSettings):
    """The settings of the functions that publish text: the decoder and the chunker."""

    triples_queue: str
    indexer_queue: str | None = None
    inline_text_size: Annotated[int, Field(ge=0, le=1_000_000)] = 200_000


class KnowledgeSettings(FunctionSettings):
    """The settings of the functions that store knowledge: the extractor and the indexer."""

    indexer_queue: str
    knowledge_queue: str
    knowledge_table: str
