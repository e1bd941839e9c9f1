"""Publish a revision's text and provenance, and announce what became of a document."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from docflow.aws.batches import retry_failed_entries
from docflow.chunking.tasks import plan_chunk_tasks
from docflow.model.manifest import Manifest, Revision
from docflow.model.record import Record
from docflow.model.stage_messages import RevisionChanged
from docflow.publishing import messages
from docflow.publishing.queues import Queue

if TYPE_CHECKING:
    from mypy_boto3_events import EventBridgeClient

EVENT_SOURCE = "docflow"


def library_arn(events: "EventBridgeClient", bucket: str) -> str:
    """As an event's resource, it tells apart the stacks that share an account's bus."""
    return f"arn:{events.meta.partition}:s3:::{bucket}"


@dataclass(frozen=True)
class Publisher:
    text_queue: Queue
    triples_queue: Queue
    chunker_queue: Queue | None
    indexer_queue: Queue | None
    events: "EventBridgeClient"
    bucket: str
    inline_size: int

    def publish(self, manifest: Manifest, file_of: Callable[[str], Path], publication: int) -> None:
        """`file_of` gives the file that holds a key."""
        self.text_queue.send(
            messages.build_text_documents(manifest, self.bucket, file_of, self.inline_size)
        )
        self.triples_queue.send(messages.build_triples(manifest))
        if manifest.options.makes_chunks and self.chunker_queue:
            tasks = plan_chunk_tasks(manifest, file_of)
            self.chunker_queue.send(
                messages.build_chunker_messages(manifest, self.bucket, tasks, publication)
            )

    def put_lifecycle_event(self, outcome: Manifest | Record, publication: int) -> None:
        if self.indexer_queue:
            news = RevisionChanged(of=Revision.from_model(outcome), publication=publication)
            self.indexer_queue.send([news.model_dump_json()])
        entry = {
            "Source": EVENT_SOURCE,
            "DetailType": f"Document {outcome.status.title()}",
            "Detail": messages.to_json(messages.build_lifecycle_detail(outcome, self.bucket)),
            "Resources": [library_arn(self.events, self.bucket)],
        }
        retry_failed_entries(self._put, [entry])

    def _put(self, entries: Sequence[Any]) -> list[Any]:
        results = self.events.put_events(Entries=entries)["Entries"]
        return [
            entry for entry, result in zip(entries, results, strict=True) if "ErrorCode" in result
        ]
