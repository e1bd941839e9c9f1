"""Store chunks in a local folder, where `chunks.jsonl` takes the place of the library's table."""

from collections.abc import Iterable, Iterator
from io import BytesIO
from pathlib import Path

from docflow.chunking.chunks import split_into_chunks
from docflow.chunking.sizes import ChunkSize, Tokenizer
from docflow.chunking.tasks import plan_chunk_tasks
from docflow.model import keys
from docflow.model.manifest import Manifest
from docflow.model.outcome import Child


def write_chunks(manifest: Manifest, root: Path, tokenizer: Tokenizer | None = None) -> None:
    """Split a document that was decoded to `root`, and write its chunks and their list.

    Sizes are counted with the tokenizer, if there is one.
    """
    size = ChunkSize.from_options(manifest.options, tokenizer)

    def write_each() -> Iterator[Child]:
        with (root / (manifest.elements_key or "")).open("rb") as elements:
            for task in plan_chunk_tasks(manifest, root.joinpath):
                start, end = task.elements
                elements.seek(start)
                lines = BytesIO(elements.read(end - start))
                for chunk in split_into_chunks(task, root / task.parent.child.key, lines, size):
                    (root / chunk.child.key).write_bytes(chunk.text.encode())
                    yield chunk.child

    write_chunk_list(manifest, root, write_each())


def write_chunk_list(manifest: Manifest, root: Path, chunks: Iterable[Child]) -> None:
    """Write the chunks' records to `chunks.jsonl`."""
    with (root / keys.chunks_key(manifest.id, manifest.revision)).open("wb") as file:
        file.writelines(chunk.model_dump_json().encode() + b"\n" for chunk in chunks)


def read_chunk_list(manifest: Manifest, root: Path) -> list[Child]:
    """Return the records in `chunks.jsonl`, or none if the document was not chunked."""
    listing = root / keys.chunks_key(manifest.id, manifest.revision)
    lines = listing.read_bytes().splitlines() if listing.exists() else []
    return [Child.model_validate_json(line) for line in lines]
