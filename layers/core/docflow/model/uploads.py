"""Uploads in S3: where one is, and what a HEAD request says of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Self

from docflow.model import keys
from docflow.model.manifest import FrozenModel, Origin, Request
from docflow.model.options import Options
from docflow.model.text import short_title


@dataclass(frozen=True)
class Location:
    """The bucket and key of a document's source."""

    document_id: str
    bucket: str
    key: str

    @classmethod
    def from_key(cls, bucket: str, key: str) -> Self:
        return cls(keys.upload_id(bucket, key), bucket, key)

    @classmethod
    def from_source(cls, document_id: str, source: Origin) -> Self:
        return cls(document_id, source.bucket or "", source.key)

    @property
    def is_inline(self) -> bool:
        """Whether the bytes came in a message, and so are stored in the library."""
        return self.document_id != keys.upload_id(self.bucket, self.key)

    def request(self, options: Options, name: str | None = None) -> Request:
        """Return a request for this object, named after its key unless given a name."""
        file_name = (name or self.key).rpartition("/")[2]
        return Request(
            id=self.document_id,
            file_name=file_name,
            title=short_title(file_name),
            options=options,
            source=Origin(bucket=self.bucket, key=self.key, size=0),
        )


@dataclass(frozen=True)
class Upload:
    """An uploaded object, as a HEAD request describes it."""

    location: Location
    etag: str
    version: str | None
    size: int
    content_type: str
    metadata: Mapping[str, str]
    modified: datetime
    stamp: str
    """A token that tells this upload from every other of its key, with or without versioning."""


class ReconcileRequest(FrozenModel):
    """A client's message that it has changed a record, and that the decoder should act on it.

    It carries no authority, so it does not matter who sends it, or how often.
    """

    attend_to: str
    """The document's id."""

    @property
    def document_id(self) -> str:
        return self.attend_to
