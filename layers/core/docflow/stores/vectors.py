"""The vector store's interface, and its implementation on S3 Vectors.

The store holds no text. Each vector's labels name its item in the knowledge table.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import boto3

from docflow.aws.batches import split_batches
from docflow.aws.clients import CONFIG

if TYPE_CHECKING:
    from mypy_boto3_s3vectors import S3VectorsClient

Labels = Mapping[str, str]
"""The metadata that is stored with a vector."""

MAX_NEAREST = 10_000
"""The most vectors that S3 Vectors returns for one query."""
FILTER_LABELS = ("owner", "kind")
"""The labels that a query may filter on."""

_MAX_VECTORS_PER_CALL = 500


class VectorPoint(NamedTuple):
    """A vector with its key, which is a UUID, and its labels."""

    key: str
    vector: list[float]
    labels: Labels


class VectorStore(Protocol):
    """An index of vectors that is searched by cosine similarity."""

    def put(self, points: Sequence[VectorPoint]) -> None:
        """Insert or replace vectors."""

    def delete(self, keys: Sequence[str]) -> None:
        """Delete vectors by key. Unknown keys are ignored."""

    def find_nearest(
        self, vector: list[float], labels: Labels, count: int
    ) -> list[tuple[float, Labels]]:
        """Return the cosine and labels of the nearest vectors with these labels, best first."""


@dataclass(frozen=True)
class S3VectorStore:
    """An index in Amazon S3 Vectors."""

    client: "S3VectorsClient"
    index_arn: str

    @classmethod
    def connect(cls, index_arn: str) -> Self:
        """Open an index with the default credentials and Region."""
        return cls(boto3.client("s3vectors", config=CONFIG), index_arn)

    def put(self, points: Sequence[VectorPoint]) -> None:
        """Insert or replace vectors."""
        for batch in split_batches(points, _MAX_VECTORS_PER_CALL):
            vectors: Any = [
                {"key": key, "data": {"float32": vector}, "metadata": dict(labels)}
                for key, vector, labels in batch
            ]
            self.client.put_vectors(indexArn=self.index_arn, vectors=vectors)

    def delete(self, keys: Sequence[str]) -> None:
        """Delete vectors by key."""
        for batch in split_batches(keys, _MAX_VECTORS_PER_CALL):
            self.client.delete_vectors(indexArn=self.index_arn, keys=batch)

    def find_nearest(
        self, vector: list[float], labels: Labels, count: int
    ) -> list[tuple[float, Labels]]:
        """Return the cosine and labels of the nearest vectors that have these labels."""
        pages = self.client.get_paginator("query_vectors").paginate(
            indexArn=self.index_arn,
            queryVector={"float32": vector},
            topK=count,
            filter={"$and": [{name: {"$eq": value}} for name, value in labels.items()]},
            returnMetadata=True,
            returnDistance=True,
        )
        return [
            (1 - match["distance"], match["metadata"])
            for page in pages
            for match in page["vectors"]
        ]
