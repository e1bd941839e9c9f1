"""The chunker's Lambda function: a TextDocument becomes stored and published chunks.

It may write after its revision was swept away, so it looks at the record again when it is done.
"""

import os
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

from pydantic import TypeAdapter

from docflow.aws.batches import batches
from docflow.aws.clients import Clients
from docflow.chunking.chunks import Chunk, chunks_of
from docflow.chunking.tasks import Parent, ToChunk
from docflow.library.chunks import StoredChunks
from docflow.library.objects import Objects
from docflow.library.records import Records
from docflow.model import layout
from docflow.model.manifest import Value
from docflow.model.record import Chunked
from docflow.publishing import messages
from docflow.publishing.queues import Queue
from docflow.service import reporting
from docflow.service.deliveries import Deliveries
from docflow.service.invocation import Context, Invocation, clean_workspace
from docflow.service.settings import ChunkerSettings

_MOST_CHUNKS_IN_AN_INVOCATION = 2000
_CHUNKS_AT_ONCE = 200
_SIZE_AT_ONCE = 900_000
"""Bytes, so that they fit in one message."""


class _TextDocument(ToChunk):
    count: int
    publication: int


class _Share(Value):
    """The chunker's own message to itself: some of a long section's chunks, to store."""

    parent: Parent
    chunks: Sequence[Chunk]


_MESSAGE: TypeAdapter[_TextDocument | _Share] = TypeAdapter(_TextDocument | _Share)


class Chunker:
    def __init__(self, settings: ChunkerSettings, aws: Clients, workspace: Path) -> None:
        self._settings, self._workspace = settings, workspace
        self._objects = Objects(aws.s3, settings.library_bucket)
        self._records = Records(aws.dynamodb, settings.library_table)
        self._stored = StoredChunks(self._objects, self._records)
        self._own_queue = Queue(aws.sqs, settings.chunker_queue)
        self._chunk_queue = Queue(aws.sqs, settings.chunk_queue)
        self._triples_queue = Queue(aws.sqs, settings.triples_queue)

    @classmethod
    def in_lambda(cls) -> Self:
        settings = ChunkerSettings.from_environment(os.environ)
        return cls(settings, Clients.connect(settings.endpoint_url), clean_workspace())

    def handle(self, event: dict[str, Any], context: Context) -> dict[str, Any]:
        try:
            deliveries = Deliveries(self._process, [self._own_queue])
            return deliveries.handle(event, Invocation.of(context))
        finally:
            reporting.flush()

    def _process(self, body: str, _: Invocation) -> None:
        with reporting.faults_logged():
            asked = _MESSAGE.validate_json(body)
        with reporting.about(asked.parent.of.id), reporting.faults_logged():
            if self._is_readable(asked.parent):
                if isinstance(asked, _Share):
                    self._store_and_publish(asked.parent, asked.chunks)
                elif not self._stored.is_done(asked.parent, asked.publication):
                    self._stored.mark_done(asked.parent, self._chunk(asked))
            if not self._is_readable(asked.parent):
                self._stored.discard(asked.parent)

    def _is_readable(self, parent: Parent) -> bool:
        record = self._records.get(parent.of.id)
        return record is not None and record.readable_revision == parent.of.revision

    def _chunk(self, task: _TextDocument) -> Chunked:
        parent, revision = task.parent, task.parent.of
        with tempfile.TemporaryDirectory(dir=self._workspace) as folder:
            text, elements = Path(folder, "text"), Path(folder, "elements")
            self._objects.download(parent.child.key, text)
            key = layout.elements_key(revision.id, revision.revision)
            self._objects.download(key, elements, range(*task.elements))
            with elements.open("rb") as lines:
                count = self._share_out(parent, chunks_of(task, text, lines))
        return Chunked(publication=task.publication, chunk_count=count, parent_count=task.count)

    def _share_out(self, parent: Parent, chunks: Iterable[Chunk]) -> int:
        """Cutting is quick and storing is not, so other invocations store a long section's rest."""
        count = 0

        def for_others() -> Iterable[str]:
            nonlocal count
            for share in batches(chunks, _CHUNKS_AT_ONCE, _SIZE_AT_ONCE, _size_of):
                count += len(share)
                if count <= _MOST_CHUNKS_IN_AN_INVOCATION or _size_of(share[0]) > _SIZE_AT_ONCE:
                    self._store_and_publish(parent, share)
                else:
                    yield _Share(parent=parent, chunks=share).model_dump_json()

        self._own_queue.send(for_others())
        return count

    def _store_and_publish(self, parent: Parent, chunks: Sequence[Chunk]) -> None:
        self._stored.put(parent, chunks)
        bucket, inline_size = self._objects.bucket, self._settings.inline_text_size
        self._chunk_queue.send(
            messages.chunk(parent.of, each.child, each.text, bucket, inline_size) for each in chunks
        )
        self._triples_queue.send(messages.chunk_triples(parent.of, [c.child for c in chunks]))
        reporting.count("Chunks", len(chunks))


def _size_of(chunk: Chunk) -> int:
    return messages.size_of(chunk.model_dump_json())
