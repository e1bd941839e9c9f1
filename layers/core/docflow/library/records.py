"""The library's table: one record for a source, and one for each of its children."""

import json
from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal
from functools import partial
from itertools import count
from typing import TYPE_CHECKING, Any

from boto3.dynamodb.types import TypeDeserializer, TypeSerializer

from docflow.aws.batches import batches, concurrently, pause, until_all_done
from docflow.model.manifest import Child, Manifest, Value
from docflow.model.record import Record, Status

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

Attributes = dict[str, Any]

_SOURCE = "source"
# Most documents share a status and a collection, so an id's first digit spreads those keys.
_SHARDS = "0123456789abcdef"
_CONCURRENT_BATCHES = 8
"""A document's records share a partition, which takes 1,000 writes a second."""


class Records:
    def __init__(self, dynamodb: "DynamoDBClient", table: str) -> None:
        self._dynamodb = dynamodb
        self._table = table

    def get(self, document_id: str) -> Record | None:
        key = _stored({"pk": document_id, "sk": _SOURCE})
        found = self._dynamodb.get_item(TableName=self._table, Key=key, ConsistentRead=True)
        return Record.model_validate(_plain(found["Item"])) if "Item" in found else None

    def replace(self, seen: Record | None, record: Record) -> Record | None:
        """Write `record` if nobody has written since `seen` was read. None if somebody has."""
        record = record.replace(writes=seen.writes + 1 if seen else 1)
        keys = {"pk": record.id, "sk": _SOURCE, "document_type": _SOURCE} | _index_keys(record)
        try:
            self._dynamodb.put_item(
                TableName=self._table,
                Item=_item(record, keys),
                ConditionExpression="attribute_not_exists(pk) OR writes = :seen",
                ExpressionAttributeValues=_stored({":seen": record.writes - 1}),
            )
        except self._dynamodb.exceptions.ConditionalCheckFailedException:
            return None
        return record

    def update(self, record: Record, change: Callable[[Record], Record]) -> Record:
        """Apply `change` to the stored record, of which `record` may be an old copy."""
        for attempt in count():
            if (changed := change(record)) == record and attempt:
                break
            if changed != record and (written := self.replace(record, changed)):
                return written
            pause(attempt - 3)
            record = self.get(record.id) or record
        return record

    def put_children(self, manifest: Manifest) -> None:
        def request(index: int, child: Child) -> Attributes:
            keys = {"pk": manifest.id, "sk": f"{_child_prefix(manifest.revision)}{index:09}"}
            more = {"child_id": child.id, "root": manifest.id, "revision": manifest.revision}
            return {"PutRequest": {"Item": _item(child, keys | more)}}

        self._write(request(index, child) for index, child in enumerate(manifest.children))

    def delete_dead_children(self, record: Record) -> None:
        last = record.revision - 1 if record.status == "processing" else record.revision
        readable = record.readable_revision or 0
        for first_dead, last_dead in ((1, readable - 1), (readable + 1, last)):
            if first_dead <= last_dead:
                self._write(
                    {"DeleteRequest": {"Key": {"pk": item["pk"], "sk": item["sk"]}}}
                    for item in self._children(record.id, first_dead, last_dead)
                )

    def children(self, record: Record) -> list[Child]:
        """Of the readable revision, in reading order."""
        revision = record.readable_revision or 0
        items = self._children(record.id, revision, revision)
        return [Child.model_validate(_plain(item)) for item in items]

    def child(self, child_id: str) -> Child | None:
        items = self._query("child_id = :id", {":id": child_id}, IndexName="by-child-id")
        return next((Child.model_validate(_plain(item)) for item in items), None)

    def in_collection(self, user: str, collection: str) -> Iterator[Record]:
        return self._listed("collection", _collection_name(user, collection))

    def with_status(self, status: Status) -> Iterator[Record]:
        return self._listed("status", status)

    def _listed(self, index: str, value: str) -> Iterator[Record]:
        for shard in _SHARDS:
            values = {":key": f"{value}/{shard}"}
            for item in self._query(f"{index}_key = :key", values, IndexName=f"by-{index}"):
                yield Record.model_validate(_plain(item))

    def _children(self, document_id: str, first: int, last: int) -> Iterator[Attributes]:
        values = {":pk": document_id, ":from": _child_prefix(first), ":to": _child_prefix(last + 1)}
        return self._query("pk = :pk AND sk BETWEEN :from AND :to", values, ConsistentRead=True)

    def _query(self, condition: str, values: Attributes, **how: Any) -> Iterator[Attributes]:
        for page in self._dynamodb.get_paginator("query").paginate(
            TableName=self._table,
            KeyConditionExpression=condition,
            ExpressionAttributeValues=_stored(values),
            **how,
        ):
            yield from page["Items"]

    def _write(self, requests: Iterator[Attributes]) -> None:
        def send(batch: Sequence[Any]) -> Sequence[Any]:
            answer = self._dynamodb.batch_write_item(RequestItems={self._table: batch})
            return answer["UnprocessedItems"].get(self._table, [])

        concurrently(partial(until_all_done, send), batches(requests, 25), _CONCURRENT_BATCHES)


def _child_prefix(revision: int) -> str:
    return f"child/{revision:09}/"


def _collection_name(user: str, collection: str) -> str:
    """Cut to what an index key holds, which only names made of slashes can pass."""
    names = (name.replace("%", "%25").replace("/", "%2F") for name in (user, collection))
    return "/".join(names).encode()[:2040].decode(errors="ignore")


def _index_keys(record: Record) -> dict[str, str]:
    shard = record.id[0]
    keys = {"status_key": f"{record.status}/{shard}"} if record.revision else {}
    if record.status != "removed":
        collection = _collection_name(record.owner.user, record.owner.collection)
        keys["collection_key"] = f"{collection}/{shard}"
    return keys


def _item(value: Value, keys: Attributes) -> Attributes:
    return _stored(json.loads(value.model_dump_json(), parse_float=Decimal) | keys)


def _stored(values: Attributes) -> Attributes:
    return {name: TypeSerializer().serialize(value) for name, value in values.items()}


def _plain(item: Attributes) -> Attributes:
    return {name: TypeDeserializer().deserialize(value) for name, value in item.items()}
