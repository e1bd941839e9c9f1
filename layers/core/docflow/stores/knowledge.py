"""The triple store and the row store: one table, in which every entry belongs to one revision.

Two documents that state one fact each have an entry for it. So a revision's entries can be deleted
with no counting of references, and the fact stays for as long as either does.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple, Self

from pydantic import TypeAdapter

from docflow.aws.batches import split_batches
from docflow.aws.table import DynamoItem, DynamoTable
from docflow.model.keys import derived_id
from docflow.model.knowledge import EMBEDDING_FAILED, Hit, SourcedFact, SourcedRow
from docflow.model.manifest import FrozenModel, Problem, Revision
from docflow.model.ownership import Owner
from docflow.model.record import Record

if TYPE_CHECKING:
    from mypy_boto3_dynamodb import DynamoDBClient

_FACTS = TypeAdapter(list[SourcedFact])
_FACTS_IN_AN_ENTRY = 100
_SIZE_OF_AN_ENTRY = 200_000


class IndexProgress(FrozenModel):
    """That one message has been through the indexer."""

    chunks: int = 0
    """Chunks that it indexed."""
    extracted: int = 0
    """Chunks whose findings it indexed. The rest describes those."""
    facts: int = 0
    rows: int = 0
    discarded: int = 0
    problems: Mapping[str, Sequence[Problem]] = {}
    """By chunk."""
    embedding_tokens: int = 0

    def with_problem(self, problem: Problem, chunk_ids: Iterable[str]) -> Self:
        more = {each: [*self.problems.get(each, ()), problem] for each in chunk_ids}
        return self.replace(problems={**self.problems, **more})

    @property
    def lacks_vectors(self) -> bool:
        return any(p.code == EMBEDDING_FAILED for own in self.problems.values() for p in own)

    @property
    def is_document_level(self) -> bool:
        return not (self.chunks or self.extracted)


class KnowledgeItem(NamedTuple):
    key: str
    body: str
    lookup: str | None = None
    vectors: tuple[str, ...] = ()
    """Recorded before they are stored, since an index of vectors deletes only by key."""


def build_fact_items(
    owner: Owner, series: str, facts: Iterable[SourcedFact]
) -> Iterator[KnowledgeItem]:
    """What was extracted is found from either end, and provenance from its subject."""
    about: defaultdict[str | None, list[SourcedFact]] = defaultdict(list)
    for known in facts:
        for iri in {end.iri for end in known.fact.ends[: 1 if known.fact.graph else 2]}:
            about[iri].append(known)
    for iri, own in about.items():
        lookup = _lookup(owner, "entity", iri or "")
        parts = split_batches(
            own, _FACTS_IN_AN_ENTRY, _SIZE_OF_AN_ENTRY, lambda k: len(k.model_dump_json())
        )
        for number, part in enumerate(parts):
            yield KnowledgeItem(
                f"facts/{series}/{lookup}/{number}", _FACTS.dump_json(part).decode(), lookup
            )


def build_row_item(owner: Owner, schema: str, place: str, row: SourcedRow) -> KnowledgeItem:
    return KnowledgeItem(f"row/{place}", row.model_dump_json(), _lookup(owner, "rows", schema))


def build_hit_item(name: str, hit: Hit, vector_count: int) -> KnowledgeItem:
    vectors = tuple(derived_id(name, number) for number in range(vector_count))
    return KnowledgeItem(f"hit/{name}", hit.model_dump_json(), vectors=vectors)


class KnowledgeStore:
    def __init__(self, dynamodb: "DynamoDBClient", table: str) -> None:
        self._table = DynamoTable(dynamodb, table)

    def put(self, of: Revision, entries: Iterable[KnowledgeItem]) -> None:
        self._table.put(_item(of, entry) for entry in entries)

    def delete_superseded(self, record: Record, forget: Callable[[Sequence[str]], object]) -> None:
        """Delete dead revisions' entries, each after `forget` has taken its vectors."""
        for items in split_batches(self._dead(record), 500):
            forget([key for item in items for key in item.get("vectors", ())])
            self._table.delete(items)

    def has_superseded(self, record: Record) -> bool:
        return any(self._dead(record, Limit=1))

    def find_facts(self, owner: Owner, iri: str) -> Iterator[SourcedFact]:
        for item in self._found(_lookup(owner, "entity", iri)):
            yield from _FACTS.validate_json(item["body"])

    def find_rows(self, owner: Owner, schema: str) -> Iterator[SourcedRow]:
        for item in self._found(_lookup(owner, "rows", schema)):
            yield SourcedRow.model_validate_json(item["body"])

    def get_hit(self, document_id: str, revision: int, key: str) -> Hit | None:
        item = self._table.get(document_id, _key(revision, key))
        return Hit.model_validate_json(item["body"]) if item else None

    def get_progress(self, of: Revision, name: str, publication: int) -> IndexProgress | None:
        item = self._table.get(of.id, _key(of.revision, _mark_key(name, publication)))
        return IndexProgress.model_validate_json(item["body"]) if item else None

    def put_progress(self, of: Revision, name: str, publication: int, mark: IndexProgress) -> None:
        self.put(of, [KnowledgeItem(_mark_key(name, publication), mark.model_dump_json())])

    def list_progress(self, record: Record) -> list[IndexProgress]:
        """Of the readable revision, as last published."""
        prefix = _key(record.readable_revision or 0, _mark_key("", record.publication))
        return [
            IndexProgress.model_validate_json(i["body"])
            for i in self._table.query_prefix(record.id, prefix)
        ]

    def add_tokens(self, of: Revision, tokens: int) -> None:
        self._table.add(of.id, _key(of.revision, "tokens"), "spent", tokens)

    def get_token_count(self, document_id: str, revision: int) -> int:
        return int((self._table.get(document_id, _key(revision, "tokens")) or {}).get("spent", 0))

    def delete_token_count(self, of: Revision) -> None:
        self._table.delete([{"pk": of.id, "sk": _key(of.revision, "tokens")}])

    def _found(self, lookup: str) -> Iterator[DynamoItem]:
        """By document, and within one in the order of their keys."""
        return self._table.query_index("by-lookup", "lookup_key", lookup)

    def _dead(self, record: Record, **how: int) -> Iterator[DynamoItem]:
        for dead in record.dead_revisions:
            yield from self._table.query_range(record.id, _key(dead.start), _key(dead.stop), **how)


def _lookup(owner: Owner, kind: str, name: str) -> str:
    return derived_id(owner.user, owner.collection, kind, name)


def _key(revision: int, rest: str = "") -> str:
    return f"{revision:09}/{rest}"


def _mark_key(name: str, publication: int) -> str:
    return f"mark/{publication}/{name}"


def _item(of: Revision, entry: KnowledgeItem) -> DynamoItem:
    key = _key(of.revision, entry.key)
    found_by = {"lookup_key": entry.lookup, "order_key": f"{of.id}/{key}"} if entry.lookup else {}
    return {"pk": of.id, "sk": key, "body": entry.body, "vectors": entry.vectors} | found_by
