"""`docflow.Client`: one stack's library."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import boto3

from docflow.aws.clients import Clients
from docflow.client import downloads, lookup, queries, tail, trace, updates, uploads, waiters
from docflow.client.extraction import Extraction, summarize_extraction
from docflow.client.lookup import DocumentInfo
from docflow.client.stack import LibraryError, Stack
from docflow.library.bucket import LibraryBucket
from docflow.model import rdf
from docflow.model.flows import Flow
from docflow.model.knowledge import Hit, HitKind, SearchRequest, SourcedFact, SourcedRow
from docflow.model.manifest import DEFAULT_SCOPE, Child, Manifest
from docflow.model.options import DEFAULT_TIMEOUT
from docflow.model.ownership import Owner
from docflow.model.record import Record, Status

_MAX_POLL_SECONDS = 2


class Client:
    """A `name` is a document's id, its upload's s3:// address, or its key in the input bucket."""

    def __init__(
        self,
        stack: str = "docflow",
        *,
        session: boto3.Session | None = None,
        endpoint: str | None = None,
    ) -> None:
        """For the stack of that name on AWS or, given its `endpoint`, for `docflow serve`."""
        self._name, self._session, self._endpoint = stack, session, endpoint
        self._aws = Clients.local(endpoint) if endpoint else Clients.connect(None, session)

    @cached_property
    def _stack(self) -> Stack:
        """Found on first use, so that `text_of` needs no right but to read the bucket."""
        if self._endpoint:
            return Stack.from_local_server(self._endpoint, self._aws)
        return Stack.from_cloudformation(self._name, self._session or boto3.Session(), self._aws)

    @property
    def input_bucket(self) -> str:
        return self._stack.input_bucket

    def text_of(self, message: Mapping[str, Any]) -> str | None:
        """A TextDocument's or a Chunk's text, or None once its revision is removed or replaced."""
        return downloads.read_message_text(
            LibraryBucket(self._aws.s3, message["location"]["bucket"]), message
        )

    def upload(
        self,
        path: str | os.PathLike[str],
        name: str | None = None,
        *,
        title: str | None = None,
        user: str | None = None,
        collection: str | None = None,
        process: bool = True,
        **options: object,
    ) -> str:
        """Returns the upload's s3:// address. Its key is `name` within its owner's folder."""
        key = uploads.key_for(
            self._stack, uploads.key_name(name or Path(path).name), user, collection
        )
        labels = {"title": title, "user": user, "collection": collection}
        metadata = {label: value for label, value in labels.items() if value}
        metadata |= uploads.options_as_metadata(self._stack, options)
        metadata |= {} if process else {"process": "false"}
        return uploads.put(self._stack, Path(path), key, metadata)

    def wait(self, name: str, timeout: float = DEFAULT_TIMEOUT) -> DocumentInfo:
        """Until its latest upload, and whatever else was asked for it, has been seen to."""
        deadline, pause = time.monotonic() + timeout, 0.05
        while not (record := waiters.finished_record(self._stack, name)):
            if time.monotonic() > deadline:
                advice = "`docflow status` shows how far it is."
                raise LibraryError(f"{name} is not done after {timeout:g} seconds. {advice}")
            time.sleep(pause := min(pause * 1.5, _MAX_POLL_SECONDS))
        return DocumentInfo.from_record(record)

    def is_done(self, name: str) -> bool:
        return waiters.finished_record(self._stack, name) is not None

    def documents(
        self, status: Status | None = None, user: str | None = None, collection: str | None = None
    ) -> Iterator[DocumentInfo]:
        """In no order. Removed ones are listed only when asked for."""
        return map(
            DocumentInfo.from_record, lookup.list_records(self._stack, status, user, collection)
        )

    def status(self, name: str) -> DocumentInfo:
        return DocumentInfo.from_record(self._record(name))

    def document_of(self, child_id: str) -> DocumentInfo:
        return DocumentInfo.from_record(lookup.get_child(self._stack, child_id)[1])

    def manifest(self, name: str) -> Manifest:
        """Of the last good revision."""
        return lookup.get_manifest(self._stack, self._record(name))

    def children(self, name: str) -> list[Child]:
        """In reading order, chunks included."""
        return self._stack.records.children(self._record(name))

    def read(self, name: str, page: int | None = None) -> Iterator[bytes]:
        """Piece by piece: a document's or one page's text, or any child's bytes by its id."""
        return downloads.read_content(self._stack, name, page)

    def text(self, name: str, page: int | None = None) -> str:
        return b"".join(self.read(name, page)).decode()

    def download(self, name: str, out: str | os.PathLike[str]) -> Path:
        """Write the tree that `docflow.decode` would, and return its folder, `out/doc/<id>`."""
        return downloads.download_tree(self._stack, self._record(name), Path(out))

    def download_source(self, name: str, path: str | os.PathLike[str]) -> bool:
        """The file that the last good revision was decoded from. False if that is gone."""
        return downloads.download_source(self._stack, self.manifest(name), Path(path))

    def trace(self, child_id: str) -> trace.Trace:
        """It takes a fact's or a subgraph's id too."""
        return trace.build_trace(self._stack, child_id)

    def provenance(self, name: str) -> Iterator[rdf.Triple]:
        """The triples of the decoder's and the chunker's `Triples` events."""
        return map(
            rdf.to_triple, downloads.provenance_statements(*self._manifest_and_children(name))
        )

    def graph(self, name: str) -> Iterator[rdf.Triple]:
        """The triples of the extractor's: the facts, and the subgraphs that hold them."""
        return map(
            rdf.to_triple,
            downloads.graph_statements(self._stack, *self._manifest_and_children(name)),
        )

    def export(self, name: str) -> Iterator[rdf.Triple]:
        """Its provenance and then its graph, both of one revision."""
        parts = self._manifest_and_children(name)
        facts = chain(
            downloads.provenance_statements(*parts), downloads.graph_statements(self._stack, *parts)
        )
        return map(rdf.to_triple, facts)

    def extraction(self, name: str) -> Extraction | None:
        """None if its flow ends at the chunker."""
        return summarize_extraction(self._stack, self._record(name))

    def search(
        self,
        question: str,
        *,
        kind: HitKind | None = None,
        limit: int = 5,
        user: str = DEFAULT_SCOPE,
        collection: str = DEFAULT_SCOPE,
    ) -> list[Hit]:
        asked = SearchRequest(
            question=question, kind=kind, limit=limit, user=user, collection=collection
        )
        return queries.search(self._stack, asked)

    def facts(
        self, entity: str, *, user: str = DEFAULT_SCOPE, collection: str = DEFAULT_SCOPE
    ) -> Iterator[SourcedFact]:
        """By a name or an IRI. A fact comes once for each chunk that states it."""
        return queries.facts(self._stack, entity, Owner(user=user, collection=collection))

    def rows(
        self, schema: str, *, user: str = DEFAULT_SCOPE, collection: str = DEFAULT_SCOPE
    ) -> Iterator[SourcedRow]:
        return queries.rows(self._stack, schema, Owner(user=user, collection=collection))

    def flows(self) -> dict[str, Flow]:
        return self._stack.flows.all()

    def define_flow(self, name: str, *, like: str | None = None, **parameters: object) -> str:
        """Make or change one. `ontology` and `row_schema` are paths. Returns its name as stored."""
        from docflow.client.flows import define  # The layer lacks what reads those files.

        return define(self._stack, name, like, parameters)

    def reprocess(
        self, name: str, *, collection: str | None = None, restore: bool = True, **options: object
    ) -> None:
        """Make a new revision. The options hold until the next upload, and a move for good.

        A removed document is decoded again from its upload, unless `restore` is false.
        """
        changes = uploads.options_as_metadata(self._stack, options)
        updates.reprocess(self._stack, self._record(name), changes, collection, restore)

    def republish(self, name: str) -> None:
        updates.republish(self._stack, self._record(name))

    def remove(self, name: str, *, delete_upload: bool = False) -> None:
        updates.remove(self._stack, name, delete_upload)

    def backfill(self, address: str, on_key: Callable[[str], object] = lambda _: None) -> int:
        """Have every object under `s3://bucket/prefix` looked at, and return how many."""
        return sum(1 for _ in map(on_key, uploads.backfill(self._stack, address)))

    def redrive(self) -> dict[str, int]:
        """Try dead letters again. Returns how many went back to each queue."""
        return dict(Counter(updates.redrive(self._stack)))

    def tail(self) -> AbstractContextManager[Iterator[tail.Event]]:
        """`with client.tail() as events:` gives lifecycle events as EventBridge delivers them."""
        return tail.tail(self._stack)

    def _manifest_and_children(self, name: str) -> tuple[Manifest, list[Child]]:
        record = self._record(name)
        return lookup.get_manifest(self._stack, record), self._stack.records.children(record)

    def _record(self, name: str) -> Record:
        return lookup.get_record(self._stack, name)
