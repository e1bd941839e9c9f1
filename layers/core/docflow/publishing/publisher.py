"""Publish a revision's text and provenance, and announce what became of a document."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from docflow.aws.batches import until_all_done
from docflow.model.manifest import Child, Manifest
from docflow.model.record import Record
from docflow.publishing import messages
from docflow.publishing.queues import Queue

if TYPE_CHECKING:
    from mypy_boto3_events import EventBridgeClient

EVENT_SOURCE = "docflow"


@dataclass(frozen=True)
class Publisher:
    text_queue: Queue
    triples_queue: Queue
    events: "EventBridgeClient"
    bucket: str
    inline_size: int

    def publish(self, manifest: Manifest, read: Callable[[Child], bytes]) -> None:
        self.text_queue.send(messages.text_documents(manifest, self.bucket, read, self.inline_size))
        self.triples_queue.send(messages.triples(manifest))

    def announce(self, outcome: Manifest | Record) -> None:
        entry = {
            "Source": EVENT_SOURCE,
            "DetailType": f"Document {outcome.status.title()}",
            "Detail": messages.encoded(messages.lifecycle_detail(outcome, self.bucket)),
            # Tells the stacks that share an account's bus apart.
            "Resources": [f"arn:{self.events.meta.partition}:s3:::{self.bucket}"],
        }
        until_all_done(self._put, [entry])

    def _put(self, entries: Sequence[Any]) -> list[Any]:
        results = self.events.put_events(Entries=entries)["Entries"]
        return [
            entry for entry, result in zip(entries, results, strict=True) if "ErrorCode" in result
        ]
