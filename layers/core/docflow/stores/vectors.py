"""The vector store. It holds no text: each vector names its entry in the knowledge table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, Self

import boto3

from docflow.aws.batches import split_batches
from docflow.aws.clients import CONFIG

if TYPE_CHECKING:
    from mypy_boto3_s3vectors import S3VectorsClient

Labels = Mapping[str, str]

MAX_NEAREST = 10_000
"""As many as S3 Vectors gives for one query."""
FILTERS = ("owner", "kind")
"""The labels that a query may ask for."""

_MOST_IN_A_CALL = 500


class VectorPoint(NamedTuple):
    key: str
    """A UUID."""
    vector: list[float]
    labels: Labels


class VectorStore(Protocol):
    def put(self, points: Sequence[VectorPoint]) -> None: ...

    def delete(self, keys: Sequence[str]) -> None: ...

    def nearest(
        self, vector: list[float], labels: Labels, count: int
    ) -> list[tuple[float, Labels]]:
        """Of those that have these labels, each with its cosine, nearest first."""


@dataclass(frozen=True)
class S3VectorStore:
    client: "S3VectorsClient"
    index_arn: str

    @classmethod
    def connect(cls, index_arn: str) -> Self:
        return cls(boto3.client("s3vectors", config=CONFIG), index_arn)

    def put(self, points: Sequence[VectorPoint]) -> None:
        for batch in split_batches(points, _MOST_IN_A_CALL):
            vectors: Any = [
                {"key": key, "data": {"float32": vector}, "metadata": dict(labels)}
                for key, vector, labels in batch
            ]
            self.client.put_vectors(indexArn=self.index_arn, vectors=vectors)

    def delete(self, keys: Sequence[str]) -> None:
        for batch in split_batches(keys, _MOST_IN_A_CALL):
            self.client.delete_vectors(indexArn=self.index_arn, keys=batch)

    def nearest(
        self, vector: list[float], labels: Labels, count: int
    ) -> list[tuple[float, Labels]]:
        pages = self.client.get_paginator("query_vectors").paginate(
            indexArn=self.index_arn,
            queryVector={"float32": vector},
            topK=count,
            filter={"$and": [{name: {"$eq": value}} for name, value in labels.items()]},
            returnMetadata=True,
            returnDistance=True,
        )
        return [
            (1 - each["distance"], each["metadata"]) for page in pages for each in page["vectors"]
        ]
