"""The worker process's tasks and answers.

A task crosses the pipe as a pickle. An answer crosses as JSON and is validated, since the worker
opens files that cannot be trusted.
"""

import re
from dataclasses import field, fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Self

from docflow.model.options import Limits
from docflow.model.outcome import Outcome, PageRange, RevisionSpec
from docflow.model.value import Checked, Value

if TYPE_CHECKING:
    from docflow.model.descriptions import Descriptions


class _Task(Value):
    path: Path
    revision: RevisionSpec
    limits: Limits
    passwords: tuple[str, ...] = field(default=(), repr=False)
    ocr_models: Path | None = None

    @classmethod
    def for_file_of(cls, other: "_Task", **more: Any) -> Self:
        """Return a task of this kind for the same file as another."""
        return cls(**{each.name: getattr(other, each.name) for each in fields(_Task)}, **more)


class Decode(_Task):
    """A task to write the document's children under `root`."""

    root: Path
    split_above: float | None = None
    """Answer with `Split` instead if reading is estimated at more seconds than this."""
    parts: tuple[Path, ...] = ()
    """The results of `ReadWhole`, or of `ReadRange` for all pages, to use in place of reading."""
    descriptions: "Descriptions | None" = None
    """What to write after each picture."""


class ReadWhole(_Task):
    """A task to read the document and save its items to `part`. Its outcome has no children."""

    part: Path
    split_above: float | None = None


class ReadRange(_Task):
    """A task to read some pages, and save their items to the file `part`."""

    pages: PageRange
    part: Path


class Divide(_Task):
    """A task to plan short ranges for a document that ran out of time, if it can be split."""


class PreparePictures(_Task):
    """A task to write the pictures in `parts` to a folder, in a form that vision models take."""

    parts: tuple[Path, ...]
    folder: Path


def _validate_digest(value: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", value):
        raise ValueError("it is no SHA-256 digest")
    return value


class PreparedPictures(Value):
    """The answer that names a document's distinct pictures by their digests, in reading order."""

    ready: tuple[Annotated[str, Checked(_validate_digest)], ...]
    """Those that were written, each to a file of that name."""
    faults: dict[str, str]
    """Those that could not be converted, and why."""
    past_limit: int
    """How many more there are than may be described."""


class Split(Value):
    """The answer that a document is too slow to read whole, with the page ranges to read."""

    ranges: tuple[PageRange, ...]


Task = Decode | ReadWhole | ReadRange | Divide | PreparePictures
Answer = Outcome | Split | PreparedPictures | None
"""None says that a range was read, or that a document cannot be divided."""
