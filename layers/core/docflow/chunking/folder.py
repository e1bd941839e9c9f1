"""Chunk a document that was decoded to a folder."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from docflow.chunking.chunks import chunks_of
from docflow.chunking.listing import list_chunks
from docflow.chunking.tasks import tasks_of
from docflow.model.manifest import Child, Manifest


def write_chunks(manifest: Manifest, root: Path) -> None:
    def written() -> Iterator[Child]:
        with (root / (manifest.elements_key or "")).open("rb") as elements:
            for task in tasks_of(manifest, root.joinpath):
                start, end = task.elements
                lines = BytesIO(elements.read(end - start))
                for chunk in chunks_of(task, root / task.parent.child.key, lines):
                    (root / chunk.child.key).write_bytes(chunk.text.encode())
                    yield chunk.child

    list_chunks(manifest, root, written())
