"""A DynamoDB table whose keys are `pk` and `sk`, spoken to in plain values."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from functools import partial
from typing import TYPE_CHECKING, Any

from boto3.dynamodb.types import TypeDeserializer, TypeSerializer
from pydantic import BaseModel

from docflow.aws.batches import retry_failed_entries, run_concurrently, split_batches

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

DynamoItem = dict[str, Any]

_CONCURRENT_BATCHES = 8
"""A document's items share a partition, which takes 1,000 writes a second."""


def to_item(value: BaseModel) -> DynamoItem:
    return dict(json.loads(value.model_dump_json(), parse_float=Decimal))


@dataclass(frozen=True)
class DynamoTable:
    dynamodb: "DynamoDBClient"
    name: str

    def get(self, pk: str, sk: str) -> DynamoItem | None:
        key = _stored({"pk": pk, "sk": sk})
        found = self.dynamodb.get_item(TableName=self.name, Key=key, ConsistentRead=True)
        return _plain(found["Item"]) if "Item" in found else None

    def put_if(self, item: DynamoItem, condition: str, values: DynamoItem) -> bool:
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

    def put(self, items: Iterable[DynamoItem]) -> None:
        self._write({"PutRequest": {"Item": _stored(item)}} for item in items)

    def delete(self, items: Iterable[DynamoItem]) -> None:
        keys = (_stored({"pk": item["pk"], "sk": item["sk"]}) for item in items)
        self._write({"DeleteRequest": {"Key": key}} for key in keys)

    def query_prefix(self, pk: str, prefix: str) -> Iterator[DynamoItem]:
        values = {":pk": pk, ":prefix": prefix}
        return self._query("pk = :pk AND begins_with(sk, :prefix)", values, ConsistentRead=True)

    def query_range(self, pk: str, first: str, last: str, **how: Any) -> Iterator[DynamoItem]:
        values = {":pk": pk, ":first": first, ":last": last}
        condition = "pk = :pk AND sk BETWEEN :first AND :last"
        return self._query(condition, values, ConsistentRead=True, **how)

    def query_index(self, index: str, key: str, value: str) -> Iterator[DynamoItem]:
        """An index lags behind the table."""
        return self._query(f"{key} = :value", {":value": value}, IndexName=index)

    def _query(self, condition: str, values: DynamoItem, **how: Any) -> Iterator[DynamoItem]:
        for page in self.dynamodb.get_paginator("query").paginate(
            TableName=self.name,
            KeyConditionExpression=condition,
            ExpressionAttributeValues=_stored(values),
            **how,
        ):
            yield from map(_plain, page["Items"])

    def _write(self, requests: Iterator[DynamoItem]) -> None:
        def send(batch: Sequence[Any]) -> Sequence[Any]:
            answer = self.dynamodb.batch_write_item(RequestItems={self.name: batch})
            return answer["UnprocessedItems"].get(self.name, [])

        run_concurrently(
            partial(retry_failed_entries, send), split_batches(requests, 25), _CONCURRENT_BATCHES
        )


def _stored(values: DynamoItem) -> DynamoItem:
    return {name: TypeSerializer().serialize(value) for name, value in values.items()}


def _plain(item: DynamoItem) -> DynamoItem:
    return {name: TypeDeserializer().deserialize(value) for name, value in item.items()}
