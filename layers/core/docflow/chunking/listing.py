"""`chunks.jsonl`, which in a folder stands for the chunks' records in the table."""

from collections.abc import Iterable
from pathlib import Path

from docflow.model import keys
from docflow.model.manifest import Child, Manifest


def list_chunks(manifest: Manifest, root: Path, chunks: Iterable[Child]) -> None:
    with (root / keys.chunks_key(manifest.id, manifest.revision)).open("wb") as file:
        file.writelines(chunk.model_dump_json().encode() + b"\n" for chunk in chunks)


def listed_chunks(manifest: Manifest, root: Path) -> list[Child]:
    listing = root / keys.chunks_key(manifest.id, manifest.revision)
    lines = listing.read_bytes().splitlines() if listing.exists() else []
    return [Child.model_validate_json(line) for line in lines]
