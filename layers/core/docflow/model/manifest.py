"""`manifest.json`: one revision of a document, and all its children."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    SerializerFunctionWrapHandler,
    model_serializer,
)

from docflow.model.errors import DecodeError
from docflow.model.geometry import Box
from docflow.model.keys import derived_id
from docflow.model.options import Options
from docflow.model.text import sanitize_text
from docflow.model.version import __version__

FORMAT_VERSION = 1
DEFAULT_SCOPE = "default"
"""The user and the collection of a document that names none."""

Text = Annotated[str, BeforeValidator(sanitize_text)]
DocumentType = Literal["page", "section", "image", "chunk"]
PageRange = tuple[int, int]
"""The first and the last page's number."""


class FrozenModel(BaseModel):
    model_config = ConfigDict(frozen=True)

    def replace(self, **changes: object) -> Self:
        return self.model_copy(update=changes)

    @classmethod
    def from_model(cls, other: BaseModel, **more: object) -> Self:
        """With the fields that this class shares with `other`."""
        return cls.model_validate({k: v for k, v in other if k in cls.model_fields} | more)


class SparseModel(FrozenModel):
    """Written without the fields that do not apply."""

    @model_serializer(mode="wrap")
    def _without_nulls(self, serialize: SerializerFunctionWrapHandler) -> dict[str, Any]:
        return {name: value for name, value in serialize(self).items() if value is not None}


class Problem(SparseModel):
    """An error or a warning."""

    code: str
    message: Text
    page_number: int | None = None

    @classmethod
    def from_error(cls, error: DecodeError) -> Self:
        return cls(code=error.code, message=error.message)


class Origin(FrozenModel):
    """Where the bytes came from. A local file has no bucket, and its key is its path."""

    bucket: str | None
    key: str
    version: str | None = None
    size: int
    sha256: str | None = None
    """Unknown for a file that was refused without being read."""


class Child(SparseModel):
    id: str
    document_type: DocumentType
    parent_id: str
    key: str
    kind: str
    title: str
    published: bool
    page_number: int | None = None
    char_offset: int | None = None
    char_length: int | None = None
    element_types: tuple[str, ...] | None = None
    table_count: int | None = None
    image_count: int | None = None
    heading_path: tuple[str, ...] | None = None
    element_id: str | None = None
    bbox: Box | None = None
    width: int | None = None
    height: int | None = None
    chunk_index: int | None = None
    """From 0, within its page or section."""


class Request(FrozenModel):
    """A file, and what was asked for it."""

    id: str
    file_name: Text
    title: Text
    user: Text = DEFAULT_SCOPE
    collection: Text = DEFAULT_SCOPE
    kind: Text | None = None
    """The MIME type: as declared in a request, as found in a manifest."""
    options: Options
    flow_id: str | None = None
    """Of the flow's definition, unless that is the shipped one."""
    source: Origin

    def fingerprint(self) -> str:
        """Changes with anything that shapes the result. An option added later leaves it alone."""
        options = self.options.model_dump_json(exclude_defaults=True)
        labels = (
            self.file_name,
            self.title,
            self.user,
            self.collection,
            *filter(None, [self.flow_id]),
        )
        return derived_id(self.source.sha256 or "", self.kind or "", options, *labels)


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


class Revision(Request):
    """A request with its number and start time fixed, so that a retry gives the same result."""

    format_version: int = FORMAT_VERSION
    revision: int
    started_at: str = Field(default_factory=_now)
    component_version: str = __version__


class Manifest(Revision):
    status: Literal["decoded", "rejected", "failed"]
    error: Problem | None = None
    warnings: tuple[Problem, ...] = ()
    elements_key: str | None = None
    source_key: str | None = None
    """The copy of the original, under `keep-source`."""
    children: tuple[Child, ...] = ()

    @classmethod
    def from_error(cls, revision: Revision, error: DecodeError) -> Self:
        return cls.from_model(revision, status=error.status, error=Problem.from_error(error))

    def to_bytes(self) -> bytes:
        return self.model_dump_json(indent=1).encode() + b"\n"

    @property
    def published(self) -> list[Child]:
        return [child for child in self.children if child.published]
