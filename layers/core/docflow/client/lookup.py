"""From what a person types to a document or a child."""

from collections.abc import Iterator
from typing import Self, get_args
from unicodedata import normalize

from docflow.client.stack import LibraryError, Stack
from docflow.model import keys
from docflow.model.errors import Failed
from docflow.model.manifest import Child, Manifest, Problem, Revision
from docflow.model.record import Record, Status
from docflow.model.text import key_spellings
from docflow.model.uploads import Location, Upload

_CHILD_PREFIXES = tuple(f"urn:{kind}:" for kind in ("page", "section", "image", "chunk"))
_ADVICE = {
    "stored": "`docflow reprocess` decodes it.",
    "processing": "Try again in a moment.",
    "removed": "Reprocess it if its upload is still there, or upload it again.",
}


class DocumentInfo(Revision):
    """A document in the library. The inherited fields describe its latest attempt."""

    status: Status
    error: Problem | None = None
    readable_revision: int | None = None
    """The last good revision."""

    @classmethod
    def from_record(cls, record: Record) -> Self:
        """The user and collection are where it is now, even if a move has not succeeded yet."""
        return cls.from_model(record, **record.owner.model_dump())


class StillQueued(LibraryError):
    """The key holds an upload, but the decoder has not made a record of it yet."""

    def __init__(self, name: str, upload: Upload) -> None:
        advice = "Try again in a moment. If it is older than the stack, run `docflow backfill`."
        super().__init__(f"{name} is uploaded, but the decoder has not come to it yet. {advice}")
        self.upload = upload


def is_child_id(name: str) -> bool:
    return name.startswith(_CHILD_PREFIXES)


def split_address(address: str) -> tuple[str, str]:
    bucket, _, key = address.removeprefix("s3://").partition("/")
    return bucket, key


def get_record(stack: Stack, name: str) -> Record:
    """Find a document by its id, its address or its key, as that is stored or as it is shown."""
    if is_child_id(name):
        raise LibraryError(f"{name} is a part of a document. `docflow trace` gives the whole.")
    as_an_id = name.removeprefix("urn:uuid:").removeprefix(keys.inline_key(""))
    if keys.is_id(as_an_id) and (record := _find_by_id(stack, as_an_id)):
        return record
    bucket, typed = split_address(name) if name.startswith("s3://") else (stack.input_bucket, name)
    for key in key_spellings(typed):
        location = Location.from_key(bucket, key)
        if record := _find_by_id(stack, location.document_id):
            return record
        if upload := get_upload(stack, location):
            raise StillQueued(name, upload)
    if record := _find_by_normalized_key(stack, bucket, typed):
        return record
    raise LibraryError(f"The library has no {name}. `docflow ls` gives each document's id and key.")


def _find_by_id(stack: Stack, document_id: str) -> Record | None:
    record = stack.records.get(document_id)
    return record if record and record.revision else None


def _find_by_normalized_key(stack: Stack, bucket: str, typed: str) -> Record | None:
    """The one document whose key is the same text, with only some of its accents decomposed."""
    spellings = key_spellings(typed)
    if normalize("NFC", spellings[-1]) == normalize("NFD", spellings[-1]):
        return None
    ids = {
        record.id
        for record in list_records(stack, None, None, None)
        if record.source.bucket == bucket and normalize("NFC", record.source.key) in spellings
    }
    return _find_by_id(stack, ids.pop()) if len(ids) == 1 else None


def get_child(stack: Stack, child_id: str) -> tuple[Child, Record]:
    if not is_child_id(child_id):
        advice = "`docflow status DOCUMENT --children` lists them, and `docflow facts` a fact's."
        raise LibraryError(f"Give a child's id. {advice}")
    found = stack.records.child(child_id)
    record = found and stack.records.get(found.document_id)
    if not (found and record and record.readable_revision == found.revision):
        raise LibraryError(
            f"The library has no {child_id}. Each revision has ids of its own, and "
            "`docflow status DOCUMENT --children` lists the current ones."
        )
    return found.child, record


def get_manifest(stack: Stack, record: Record) -> Manifest:
    """Of the readable revision."""
    if record.readable_revision is None:
        why = f": {record.error.message}" if record.error else f". {_ADVICE[record.status]}"
        raise LibraryError(f"{record.source.key} is {record.status}, and has no content{why}")
    return stack.revisions.manifest(record.id, record.readable_revision)


def list_records(
    stack: Stack, status: Status | None, user: str | None, collection: str | None
) -> Iterator[Record]:
    if user and collection and status != "removed":
        records = stack.records.in_collection(user, collection)
    else:
        statuses = [status] if status else [s for s in get_args(Status) if s != "removed"]
        records = (record for each in statuses for record in stack.records.with_status(each))
    for record in records:
        owner = record.owner
        is_theirs = user in (None, owner.user) and collection in (None, owner.collection)
        if is_theirs and status in (None, record.status):
            yield record


def get_upload(stack: Stack, location: Location) -> Upload | None:
    """None too if this user may not look at it."""
    try:
        return stack.uploads.head(location)
    except Failed:
        return None
