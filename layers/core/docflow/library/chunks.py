"""A page's or section's chunks in the library. They lie within its revision, and go with it."""

from collections.abc import Sequence
from dataclasses import dataclass

from docflow.aws.batches import concurrently
from docflow.chunking.chunks import Chunk
from docflow.chunking.tasks import Parent
from docflow.library.objects import TEXT, Objects
from docflow.library.records import Records
from docflow.model import layout
from docflow.model.record import Chunked


@dataclass(frozen=True)
class StoredChunks:
    objects: Objects
    records: Records

    def put(self, parent: Parent, chunks: Sequence[Chunk]) -> None:
        concurrently(lambda c: self.objects.put(c.child.key, c.text.encode(), TEXT), chunks)
        self.records.put_chunks(parent.of, parent.position, [chunk.child for chunk in chunks])

    def mark_done(self, parent: Parent, mark: Chunked) -> None:
        self.records.put_mark(parent.of, parent.position, mark)

    def is_done(self, parent: Parent, publication: int) -> bool:
        mark = self.records.mark(parent.of, parent.position)
        return mark is not None and mark.publication >= publication

    def discard(self, parent: Parent) -> None:
        self.objects.delete(list(self.objects.keys(layout.chunk_prefix(parent.child.key))))
        self.records.delete_chunks(parent.of, parent.position)
