"""The vector store in Qdrant: a server, or embedded in this process."""

from collections.abc import Sequence

from qdrant_client import QdrantClient, models

from docflow.aws.batches import split_batches
from docflow.stores.vectors import FILTERS, Labels, VectorPoint

_POINTS_IN_A_CALL = 200


class QdrantStore:
    def __init__(
        self, collection: str, dimensions: int, url: str | None = None, key: str | None = None
    ) -> None:
        """With no `url`, it is in memory."""
        self._name = collection
        self._client = client = QdrantClient(url or ":memory:", port=None, api_key=key)
        if not client.collection_exists(collection):
            shape = models.VectorParams(size=dimensions, distance=models.Distance.COSINE)
            client.create_collection(collection, shape)
        for name in FILTERS if url else ():
            client.create_payload_index(collection, name, models.PayloadSchemaType.KEYWORD)

    def put(self, points: Sequence[VectorPoint]) -> None:
        for batch in split_batches(points, _POINTS_IN_A_CALL):
            own = [
                models.PointStruct(id=p.key, vector=p.vector, payload=dict(p.labels)) for p in batch
            ]
            self._client.upsert(self._name, own)

    def delete(self, keys: Sequence[str]) -> None:
        if keys:
            self._client.delete(self._name, models.PointIdsList(points=list(keys)))

    def nearest(
        self, vector: list[float], labels: Labels, count: int
    ) -> list[tuple[float, Labels]]:
        wanted = models.Filter(
            must=[
                models.FieldCondition(key=name, match=models.MatchValue(value=value))
                for name, value in labels.items()
            ]
        )
        found = self._client.query_points(self._name, vector, query_filter=wanted, limit=count)
        return [(point.score, point.payload or {}) for point in found.points]
