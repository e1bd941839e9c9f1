"""An object in S3, as the decoder is told of it and as it finds it."""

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
        return self.document_id != keys.upload_id(self.bucket, self.key)

    def request(self, options: Options, name: str | None = None) -> Request:
        """A request for this object, named after its key unless given a name."""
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
    """What a HEAD request says."""

    location: Location
    etag: str
    version: str | None
    size: int
    content_type: str
    metadata: Mapping[str, str]
    modified: datetime
    stamp: str
    """Tells this upload from every other of the key, in a bucket with or without versions."""


class ReconcileRequest(FrozenModel):
    """A message from a client that has changed a record: do what it now calls for.

    It carries no authority, so it does not matter who sends it, or how often.
    """

    attend_to: str

    @property
    def document_id(self) -> str:
        return self.attend_to
