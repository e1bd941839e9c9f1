"""Read the sidecars that lie beside uploads in S3."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field

from docflow.library.uploads import Uploads
from docflow.model import attributes, keys
from docflow.model.attributes import MAX_SIDECAR_BYTES, SIDECAR_SUFFIX
from docflow.model.errors import DecodeError, Failed, Rejected
from docflow.model.text import escape_key
from docflow.model.uploads import Location, Upload


@dataclass(frozen=True)
class Sidecar:
    """What lies beside an upload. With no sidecar there, every field is empty."""

    upload: Upload | None = None
    values: Mapping[str, object] = field(default_factory=dict)
    """The attributes, not yet validated. A password's value is left out."""
    error: DecodeError | None = None
    """Why it cannot be read or parsed."""
    is_name_taken: bool = False
    """Whether the sidecar's key holds a document."""

    @property
    def exists(self) -> bool:
        return bool(self.upload or self.error)

    @property
    def token(self) -> str | None:
        """A hash of all that it means for its document, or None if it could not be read.

        The ETag is no part of it, since that is a hash of any password too.
        """
        if self.upload is None:
            return None if self.error else ""
        owner = (self.upload.metadata.get(name, "") for name in ("user", "collection"))
        return keys.derived_id(json.dumps(self.values), str(self.error or ""), *owner)


def is_sidecar(uploads: Uploads, upload: Upload) -> bool:
    """Whether an object holds another's attributes, and so is no document."""
    location = upload.location
    if location.is_inline or not location.key.endswith(SIDECAR_SUFFIX):
        return False
    data = uploads.read_start(upload, MAX_SIDECAR_BYTES + 1)
    if data is None:  # It has been replaced, and the answer is about what is there now.
        return bool((later := uploads.head(location)) and is_sidecar(uploads, later))
    return attributes.is_sidecar(location.key, data)


def read_sidecar_of(uploads: Uploads, file: Location) -> Sidecar:
    """Return what lies beside this location now."""
    if (location := file.sidecar) is None:
        return Sidecar()
    name = escape_key(location.key.rpartition("/")[2])
    try:
        while upload := uploads.head(location):
            if (data := uploads.read_start(upload, MAX_SIDECAR_BYTES + 1)) is not None:
                return _parse(upload, name, data)
    except Failed as unreadable:
        message = f"Its sidecar {name} cannot be read. {unreadable.message}"
        return Sidecar(error=Failed(attributes.BAD_ATTRIBUTES, message))
    return Sidecar()


def _parse(upload: Upload, name: str, data: bytes) -> Sidecar:
    if not attributes.is_sidecar(upload.location.key, data):
        return Sidecar(is_name_taken=True)
    try:
        return Sidecar(upload, attributes.blank_password(attributes.parse_sidecar(name, data)))
    except Rejected as error:
        return Sidecar(upload, error=error)
