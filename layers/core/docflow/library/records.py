"""The library's table: one record for a source, and one for each of its children."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from functools import partial
from itertools import chain, count
from typing import TYPE_CHECKING, Any, NamedTuple

from boto3.dynamodb.types import TypeDeserializer, TypeSerializer

from docflow.aws.batches import batches, concurrently, pause, until_all_done
from docflow.model.manifest import Child, Manifest, Revision, Value
from docflow.model.record import Chunked, Record, Status

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

Attributes = dict[str, Any]

_SOURCE = "source"
# Most documents share a status and a collection, so an id's first digit spreads those keys.
_SHARDS = "0123456789abcdef"
_CONCURRENT_BATCHES = 8
"""A document's records share a partition, which takes 1,000 writes a second."""


class FoundChild(NamedTuple):
    child: Child
    document_id: str
    revision: int


class Records:
    def __init__(self, dynamodb: "DynamoDBClient", table: str) -> None:
        self._dynamodb = dynamodb
        self._table = table

    def get(self, document_id: str) -> Record | None:
        found = self._get({"pk": document_id, "sk": _SOURCE})
        return Record.model_validate(found) if found else None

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
        self._put(manifest, ((_place(manifest, at), c) for at, c in enumerate(manifest.children)))

    def put_chunks(self, of: Revision, position: int, chunks: Iterable[Child]) -> None:
        """They sort straight after their parent, which has that position in the manifest."""
        self._put(of, ((f"{_place(of, position)}/{c.chunk_index:09}", c) for c in chunks))

    def put_mark(self, of: Revision, position: int, mark: Chunked) -> None:
        with suppress(self._dynamodb.exceptions.ConditionalCheckFailedException):
            self._dynamodb.put_item(
                TableName=self._table,
                Item=_item(mark, _mark_key(of, position)),
                ConditionExpression="attribute_not_exists(pk) OR publication < :own",
                ExpressionAttributeValues=_stored({":own": mark.publication}),
            )

    def mark(self, of: Revision, position: int) -> Chunked | None:
        found = self._get(_mark_key(of, position))
        return Chunked.model_validate(found) if found else None

    def marks(self, record: Record) -> list[Chunked]:
        items = self._starting(record.id, _mark_prefix(record.readable_revision or 0))
        return [Chunked.model_validate(_plain(item)) for item in items]

    def delete_chunks(self, of: Revision, position: int) -> None:
        mark = _stored(_mark_key(of, position))
        self._delete(chain(self._starting(of.id, f"{_place(of, position)}/"), [mark]))

    def delete_dead_children(self, record: Record) -> None:
        last = record.revision - 1 if record.status == "processing" else record.revision
        readable = record.readable_revision or 0
        for first_dead, last_dead in ((1, readable - 1), (readable + 1, last)):
            if first_dead <= last_dead:
                bounds = {":from": _child_prefix(first_dead), ":to": _child_prefix(last_dead + 1)}
                self._delete(self._within(record.id, "sk BETWEEN :from AND :to", bounds))

    def children(self, record: Record) -> list[Child]:
        """Of the readable revision, in reading order."""
        items = self._starting(record.id, _child_prefix(record.readable_revision or 0))
        return [Child.model_validate(_plain(item)) for item in items]

    def child(self, child_id: str) -> FoundChild | None:
        for item in self._query("child_id = :id", {":id": child_id}, IndexName="by-child-id"):
            plain = _plain(item)
            return FoundChild(Child.model_validate(plain), plain["root"], int(plain["revision"]))
        return None

    def in_collection(self, user: str, collection: str) -> Iterator[Record]:
        return self._listed("collection", _collection_name(user, collection))

    def with_status(self, status: Status) -> Iterator[Record]:
        return self._listed("status", status)

    def _listed(self, index: str, value: str) -> Iterator[Record]:
        for shard in _SHARDS:
            values = {":key": f"{value}/{shard}"}
            for item in self._query(f"{index}_key = :key", values, IndexName=f"by-{index}"):
                yield Record.model_validate(_plain(item))

    def _get(self, key: Attributes) -> Attributes | None:
        found = self._dynamodb.get_item(
            TableName=self._table, Key=_stored(key), ConsistentRead=True
        )
        return _plain(found["Item"]) if "Item" in found else None

    def _starting(self, document_id: str, prefix: str) -> Iterator[Attributes]:
        return self._within(document_id, "begins_with(sk, :prefix)", {":prefix": prefix})

    def _within(self, document_id: str, condition: str, values: Attributes) -> Iterator[Attributes]:
        values = values | {":pk": document_id}
        return self._query(f"pk = :pk AND {condition}", values, ConsistentRead=True)

    def _query(self, condition: str, values: Attributes, **how: Any) -> Iterator[Attributes]:
        for page in self._dynamodb.get_paginator("query").paginate(
            TableName=self._table,
            KeyConditionExpression=condition,
            ExpressionAttributeValues=_stored(values),
            **how,
        ):
            yield from page["Items"]

    def _put(self, of: Revision, children: Iterable[tuple[str, Child]]) -> None:
        shared = {"pk": of.id, "root": of.id, "revision": of.revision}
        self._write(
            {"PutRequest": {"Item": _item(child, shared | {"sk": key, "child_id": child.id})}}
            for key, child in children
        )

    def _delete(self, items: Iterable[Attributes]) -> None:
        self._write({"DeleteRequest": {"Key": {"pk": i["pk"], "sk": i["sk"]}}} for i in items)

    def _write(self, requests: Iterator[Attributes]) -> None:
        def send(batch: Sequence[Any]) -> Sequence[Any]:
            answer = self._dynamodb.batch_write_item(RequestItems={self._table: batch})
            return answer["UnprocessedItems"].get(self._table, [])

        concurrently(partial(until_all_done, send), batches(requests, 25), _CONCURRENT_BATCHES)


def _child_prefix(revision: int) -> str:
    return f"child/{revision:09}/"


def _place(of: Revision, position: int) -> str:
    return f"{_child_prefix(of.revision)}{position:09}"


def _mark_prefix(revision: int) -> str:
    """After the revision's children and before the next one's, so that one range sweeps both."""
    return f"child/{revision:09}~chunked/"


def _mark_key(of: Revision, position: int) -> Attributes:
    return {"pk": of.id, "sk": f"{_mark_prefix(of.revision)}{position:09}"}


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
