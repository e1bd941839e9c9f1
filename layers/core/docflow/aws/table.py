"""A DynamoDB table whose keys are `pk` and `sk`, spoken to in plain values."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

from boto3.dynamodb.types import TypeDeserializer, TypeSerializer
from pydantic import BaseModel

from docflow.aws.batches import batches, concurrently, until_all_done

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

Item = dict[str, Any]

_CONCURRENT_BATCHES = 8
"""A document's items share a partition, which takes 1,000 writes a second."""


def item_of(value: BaseModel) -> Item:
    return dict(json.loads(value.model_dump_json(), parse_float=Decimal))


@dataclass(frozen=True)
class DynamoTable:
    dynamodb: "DynamoDBClient"
    name: str

    def get(self, pk: str, sk: str) -> Item | None:
        key = _stored({"pk": pk, "sk": sk})
        found = self.dynamodb.get_item(TableName=self.name, Key=key, ConsistentRead=True)
        return _plain(found["Item"]) if "Item" in found else None

    def put_if(self, item: Item, condition: str, values: Item) -> bool:
        """Or if there is no such item yet."""
        try:
            self.dynamodb.put_item(
                TableName=self.name,
                Item=_stored(item),
                ConditionExpression=f"attribute_not_exists(pk) OR {condition}",
                ExpressionAttributeValues=_stored(values),
            )
        except self.dynamodb.exceptions.ConditionalCheckFailedException:
            return False
        return True

    def add(self, pk: str, sk: str, name: str, amount: int) -> None:
        self.dynamodb.update_item(
            TableName=self.name,
            Key=_stored({"pk": pk, "sk": sk}),
            UpdateExpression=f"ADD {name} :amount",
            ExpressionAttributeValues=_stored({":amount": amount}),
        )

    def put(self, items: Iterable[Item]) -> None:
        self._write({"PutRequest": {"Item": _stored(item)}} for item in items)

    def delete(self, items: Iterable[Item]) -> None:
        keys = (_stored({"pk": item["pk"], "sk": item["sk"]}) for item in items)
        self._write({"DeleteRequest": {"Key": key}} for key in keys)

    def starting(self, pk: str, prefix: str) -> Iterator[Item]:
        values = {":pk": pk, ":prefix": prefix}
        return self._query("pk = :pk AND begins_with(sk, :prefix)", values, ConsistentRead=True)

    def between(self, pk: str, first: str, last: str, **how: Any) -> Iterator[Item]:
        values = {":pk": pk, ":first": first, ":last": last}
        condition = "pk = :pk AND sk BETWEEN :first AND :last"
        return self._query(condition, values, ConsistentRead=True, **how)

    def indexed(self, index: str, key: str, value: str) -> Iterator[Item]:
        """An index lags behind the table."""
        return self._query(f"{key} = :value", {":value": value}, IndexName=index)

    def _query(self, condition: str, values: Item, **how: Any) -> Iterator[Item]:
        for page in self.dynamodb.get_paginator("query").paginate(
            TableName=self.name,
            KeyConditionExpression=condition,
            ExpressionAttributeValues=_stored(values),
            **how,
        ):
            yield from map(_plain, page["Items"])

    def _write(self, requests: Iterator[Item]) -> None:
        def send(batch: Sequence[Any]) -> Sequence[Any]:
            answer = self.dynamodb.batch_write_item(RequestItems={self.name: batch})
            return answer["UnprocessedItems"].get(self.name, [])

        concurrently(partial(until_all_done, send), batches(requests, 25), _CONCURRENT_BATCHES)


def _stored(values: Item) -> Item:
    return {name: TypeSerializer().serialize(value) for name, value in values.items()}


def _plain(item: Item) -> Item:
    return {name: TypeDeserializer().deserialize(value) for name, value in item.items()}
