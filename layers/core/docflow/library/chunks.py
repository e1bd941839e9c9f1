"""A page's or section's chunks in the library. They lie within its revision, and go with it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from docflow.aws.batches import MAX_CONCURRENT_CALLS, RetryLater, run_concurrently, split_batches
from docflow.chunking.chunks import Chunk
from docflow.chunking.tasks import Parent
from docflow.library.bucket import TEXT, LibraryBucket
from docflow.library.table import LibraryTable
from docflow.model import keys
from docflow.model.manifest import Child
from docflow.model.record import ChunkProgress

ChunkOffsets = dict[int | None, tuple[int | None, int | None]]
"""The offset and length of each chunk, by its index."""

_READ_AT_ONCE = 200


@dataclass(frozen=True)
class StoredChunks:
    objects: LibraryBucket
    records: LibraryTable

    def put(self, parent: Parent, chunks: Sequence[Chunk]) -> None:
        run_concurrently(lambda c: self.objects.put(c.child.key, c.text.encode(), TEXT), chunks)
        self.records.put_chunks(parent.of, parent.position, [chunk.child for chunk in chunks])

    def put_progress(self, parent: Parent, mark: ChunkProgress) -> None:
        self.records.put_progress(parent.of, parent.position, mark)

    def get_progress(self, parent: Parent) -> ChunkProgress | None:
        return self.records.get_progress(parent.of, parent.position)

    def get_offsets(self, parent: Parent) -> ChunkOffsets:
        children = self.records.chunks(parent.of, parent.position)
        return {child.chunk_index: (child.char_offset, child.char_length) for child in children}

    def read(self, parent: Parent) -> Iterator[Chunk]:
        """The stored chunks with their text, in order."""
        with ThreadPoolExecutor(MAX_CONCURRENT_CALLS) as pool:
            for some in split_batches(
                self.records.chunks(parent.of, parent.position), _READ_AT_ONCE
            ):
                yield from pool.map(self._with_text, some)

    def _with_text(self, child: Child) -> Chunk:
        if (body := self.objects.read(child.key)) is None:
            raise RetryLater("a chunk was deleted while it was being sent again")
        return Chunk(child=child, text=body.decode())

    def discard(self, parent: Parent) -> None:
        self.objects.delete(list(self.objects.keys(keys.chunk_prefix(parent.child.key))))
        self.records.delete_chunks(parent.of, parent.position)
