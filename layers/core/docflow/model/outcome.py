"""What the worker process is told of a revision, and the children and problems that it reports."""

from typing import Literal, Self

from docflow.model.errors import DecodeError
from docflow.model.geometry import Box
from docflow.model.options import Options
from docflow.model.text import sanitize_text
from docflow.model.value import Sparse, Value

Status = Literal["decoded", "rejected", "failed"]
DocumentType = Literal["page", "section", "image", "chunk"]
PageRange = tuple[int, int]
"""The first and the last page's number."""


class RevisionSpec(Value):
    """The fields of a revision that shape its children."""

    id: str
    revision: int
    file_name: str
    kind: str | None
    options: Options


class Problem(Sparse, Value):
    """An error or a warning."""

    code: str
    message: str
    page_number: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "message", sanitize_text(self.message))

    @classmethod
    def from_error(cls, error: DecodeError) -> Self:
        return cls(code=error.code, message=error.message)


class FileMetadata(Sparse, Value):
    """What a file says of itself. Times are in ISO 8601."""

    title: str | None = None
    authors: tuple[str, ...] | None = None
    created: str | None = None
    modified: str | None = None
    language: str | None = None
    page_count: int | None = None
    to: tuple[str, ...] | None = None
    cc: tuple[str, ...] | None = None


class Child(Sparse, Value):
    """A page, section, image or chunk of a document."""

    id: str
    document_type: DocumentType
    parent_id: str
    key: str
    kind: str
    title: str
    published: bool
    """Whether it is sent as an event. Images, empty pages and pages cut into sections are not."""
    page_number: int | None = None
    page_size: tuple[float, float] | None = None
    """A page's width and height, in the unit of its elements' boxes."""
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
    """A chunk's index within its page or section, from 0."""


class Outcome(Value):
    """The fields of a manifest that reading the file decides."""

    status: Status
    kind: str | None
    options: Options
    error: Problem | None = None
    warnings: tuple[Problem, ...] = ()
    file_metadata: FileMetadata = FileMetadata()
    elements_key: str | None = None
    source_key: str | None = None
    children: tuple[Child, ...] = ()

    @classmethod
    def from_error(cls, revision: RevisionSpec, error: DecodeError) -> Self:
        problem = Problem.from_error(error)
        return cls(status=error.status, kind=revision.kind, options=revision.options, error=problem)
