"""Store and read chunks in the library. They are kept under their revision and deleted with it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from botocore.exceptions import ClientError

from docflow.aws.batches import MAX_CONCURRENT_CALLS, RetryLater, run_concurrently, split_batches
from docflow.aws.clients import error_code
from docflow.chunking.chunks import Chunk
from docflow.chunking.sizes import Tokenizer, unusable_tokenizer
from docflow.chunking.tasks import Parent
from docflow.library.bucket import LibraryBucket, text_content_type
from docflow.library.table import LibraryTable
from docflow.model import keys
from docflow.model.errors import Rejected
from docflow.model.options import Options
from docflow.model.outcome import Child
from docflow.model.record import ChunkProgress

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client

ChunkOffsets = dict[int | None, tuple[int | None, int | None]]
"""The offset and length of each chunk, by its index."""

_CHUNKS_PER_READ = 200
_UNREADABLE = ("NoSuchKey", "NoSuchBucket", "AccessDenied", "InvalidObjectState")


@dataclass(frozen=True)
class StoredChunks:
    """The stored chunks: their text in the bucket, and their records in the table."""

    objects: LibraryBucket
    records: LibraryTable

    def put(self, parent: Parent, chunks: Sequence[Chunk]) -> None:
        """Store the chunks' text, and then their records."""
        kind = text_content_type(parent.child.kind)
        run_concurrently(lambda c: self.objects.put(c.child.key, c.text.encode(), kind), chunks)
        self.records.put_chunks(parent.of, parent.position, [chunk.child for chunk in chunks])

    def put_progress(self, parent: Parent, progress: ChunkProgress) -> None:
        """Record that the parent has been chunked."""
        self.records.put_progress(parent.of, parent.position, progress)

    def get_progress(self, parent: Parent) -> ChunkProgress | None:
        """Return the record that the parent has been chunked, if there is one."""
        return self.records.get_progress(parent.of, parent.position)

    def get_offsets(self, parent: Parent) -> ChunkOffsets:
        """Return the offsets of the parent's stored chunks."""
        children = self.records.chunks(parent.of, parent.position)
        return {child.chunk_index: (child.char_offset, child.char_length) for child in children}

    def read(self, parent: Parent) -> Iterator[Chunk]:
        """Yield the parent's stored chunks with their text, in order."""
        children = self.records.chunks(parent.of, parent.position)
        with ThreadPoolExecutor(MAX_CONCURRENT_CALLS) as pool:
            for batch in split_batches(children, _CHUNKS_PER_READ):
                yield from pool.map(self._read_chunk, batch)

    def _read_chunk(self, child: Child) -> Chunk:
        if (body := self.objects.read(child.key)) is None:
            raise RetryLater("a chunk was deleted while it was being sent again")
        return Chunk(child=child, text=body.decode())

    def discard(self, parent: Parent) -> None:
        """Delete the parent's chunks, and whatever is stored beside them."""
        self.objects.delete(list(self.objects.keys(keys.chunk_prefix(parent.child.key))))
        self.records.delete_chunks(parent.of, parent.position)


@dataclass(frozen=True)
class StoredTokenizer:
    """The stack's `tokenizer.json`, which is read from S3 when it is first needed."""

    s3: "S3Client"
    uri: str | None
    """Such as `s3://bucket/tokenizer.json`, or None if the stack has none."""

    def get_for(self, options: Options) -> Tokenizer | None:
        """Return the tokenizer if the options need one. Raise `Rejected` if it is not usable."""
        return self._tokenizer if options.needs_tokenizer else None

    @cached_property
    def _tokenizer(self) -> Tokenizer:
        if not self.uri:
            advice = "deploy the stack with Tokenizer=s3://BUCKET/tokenizer.json first"
            raise Rejected("bad-option", f"chunk-unit cannot be 'tokens': {advice}.")
        bucket, _, key = self.uri.removeprefix("s3://").partition("/")
        try:
            return Tokenizer(self.s3.get_object(Bucket=bucket, Key=key)["Body"].read(), self.uri)
        except ClientError as error:
            if (code := error_code(error)) in _UNREADABLE:
                raise unusable_tokenizer(self.uri, f"S3 answers {code}") from None
            raise
