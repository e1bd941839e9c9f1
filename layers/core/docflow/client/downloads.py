"""Read a document's text, files and triples from the library."""

import shutil
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path
from typing import Any

from botocore.exceptions import ClientError

from docflow.aws.batches import run_concurrently
from docflow.aws.clients import is_missing
from docflow.chunking.folder import write_chunk_list
from docflow.client import lookup
from docflow.client.stack import LibraryError, Stack
from docflow.library.bucket import LibraryBucket
from docflow.model import keys
from docflow.model.errors import Failed
from docflow.model.knowledge import Fact
from docflow.model.manifest import Manifest
from docflow.model.outcome import Child
from docflow.model.record import Record
from docflow.model.text import SEPARATOR
from docflow.model.uploads import Location
from docflow.publishing import provenance


def read_content(stack: Stack, name: str, page: int | None) -> Iterator[bytes]:
    """Yield the bytes of a document's published children, of one page, or of one child."""
    for index, child in enumerate(_find_children(stack, name, page)):
        yield SEPARATOR.encode() * bool(index) + _read_child(stack, child)


def read_text(stack: Stack, child: Child) -> str:
    return _read_child(stack, child).decode()


def read_message_text(objects: LibraryBucket, message: Mapping[str, Any]) -> str | None:
    """Return a message's text, or None if its revision is no longer the current one.

    Both the object and the manifest are checked. An old revision's objects outlive its manifest
    for a moment, and a late invocation can briefly restore a removed document's manifest.
    """
    body = objects.read(message["location"]["key"])
    current = objects.rank(keys.manifest_key(message["metadata"]["root"]))
    if body is None or current is None or current > message["revision"]:
        return None
    return body.decode()


def _read_child(stack: Stack, child: Child) -> bytes:
    if (body := stack.objects.read(child.key)) is None:
        raise lookup.Replaced
    return body


def _find_children(stack: Stack, name: str, page: int | None) -> list[Child]:
    if lookup.is_child_id(name):
        if page is not None:
            raise LibraryError("Give a page with a document, and not with a part of one.")
        return [lookup.get_child(stack, name)[0]]
    manifest = lookup.get_manifest(stack, lookup.get_record(stack, name))
    if page is None:
        return manifest.published
    pages = {c.page_number: c for c in manifest.children if c.document_type == "page"}
    if page not in pages:
        last = max(filter(None, pages), default=0)
        chosen = manifest.options.page_selection.within(1, last)
        numbers = chosen if manifest.options.skips_pages else f"1 to {last}"
        has = f"pages {numbers}" if pages else "sections, and no pages"
        raise LibraryError(f"There is no page {page}: {manifest.file_name} has {has}.")
    return [pages[page]]


def download_tree(stack: Stack, record: Record, out: Path) -> Path:
    """Download the last good revision. An earlier download is replaced only once this is whole."""
    manifest = lookup.get_manifest(stack, record)
    chunks = _chunks(stack.records.children(record))
    wanted = {child.key for child in (*manifest.children, *chunks)}
    wanted |= set(filter(None, (manifest.elements_key, manifest.source_key)))
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".docflow-", dir=out) as folder:
        work, prefix = Path(folder), keys.document_prefix(manifest.id)
        run_concurrently(lambda key: _download(stack, key, work / key), wanted)
        if manifest.options.makes_chunks:
            write_chunk_list(manifest, work, chunks)
        (work / keys.manifest_key(manifest.id)).write_bytes(manifest.to_bytes())
        shutil.rmtree(out / prefix, ignore_errors=True)
        (out / prefix).parent.mkdir(exist_ok=True)
        return (work / prefix).rename(out / prefix)


def download_source(stack: Stack, manifest: Manifest, path: Path) -> bool:
    """Save the kept copy or else the unchanged upload, and return whether there was either."""
    if manifest.source_key:
        _download(stack, manifest.source_key, path)
        return True
    with suppress(Failed):
        upload = stack.uploads.head(Location.from_source(manifest.id, manifest.source))
        if upload and stack.uploads.fetch(upload, path) == manifest.source.sha256:
            return True
    path.unlink(missing_ok=True)
    return False


def _download(stack: Stack, key: str, path: Path) -> None:
    try:
        stack.objects.download(key, path)
    except ClientError as error:
        if is_missing(error):
            raise lookup.Replaced from None
        raise


def provenance_statements(manifest: Manifest, children: Sequence[Child]) -> Iterator[Fact]:
    """Yield the statements that describe a revision, its children and its chunks."""
    yield from provenance.describe_document(manifest)
    for _, siblings in groupby(_chunks(children), lambda chunk: chunk.parent_id):
        yield from provenance.describe_chunks(manifest, list(siblings))


def graph_statements(stack: Stack, manifest: Manifest, children: Sequence[Child]) -> Iterator[Fact]:
    """Yield the statements that were extracted from a revision's chunks."""
    for chunk in _chunks(children) if stack.flows.get(manifest).patterns else ():
        if found := stack.findings.get(chunk):
            yield from provenance.describe_findings(manifest, chunk, found)


def _chunks(children: Sequence[Child]) -> list[Child]:
    return [child for child in children if child.document_type == "chunk"]
