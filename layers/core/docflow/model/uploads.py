"""An object in S3, as the decoder is told of it and as it finds it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from docflow.model import layout


@dataclass(frozen=True)
class Location:
    document_id: str
    bucket: str
    key: str

    @classmethod
    def of_upload(cls, bucket: str, key: str) -> Self:
        return cls(layout.upload_id(bucket, key), bucket, key)

    @property
    def is_inline(self) -> bool:
        return self.document_id != layout.upload_id(self.bucket, self.key)


@dataclass(frozen=True)
class Upload:
    """What a HEAD request says."""

    location: Location
    etag: str
    version: str | None
    size: int
    content_type: str
    metadata: Mapping[str, str]
