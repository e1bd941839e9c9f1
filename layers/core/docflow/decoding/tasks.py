"""The worker process's tasks and answers, which cross a pipe as JSON."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, TypeAdapter

from docflow.model.manifest import FrozenModel, Manifest, PageRange, Revision
from docflow.model.options import Limits


class _Task(FrozenModel):
    path: Path
    revision: Revision
    limits: Limits


class Decode(_Task):
    """A task to write the document's children under `root`."""

    do: Literal["decode"] = "decode"
    root: Path
    split_above: float | None = None
    """Answer with `Split` instead if reading is estimated at more seconds than this."""
    parts: tuple[Path, ...] = ()
    """The results of `ReadRange` for all its pages, to use in place of reading."""


class ReadRange(_Task):
    """A task to read some pages, and save their items to the file `part`."""

    do: Literal["read-range"] = "read-range"
    pages: PageRange
    part: Path


class Split(FrozenModel):
    """The answer that a document is too slow to read whole, with the page ranges to read."""

    ranges: tuple[PageRange, ...]


Task = Decode | ReadRange
Answer = Manifest | Split | None
"""A manifest gives the outcome, good or bad. None says that a range was read."""

TASK: TypeAdapter[Task] = TypeAdapter(Annotated[Task, Field(discriminator="do")])
ANSWER: TypeAdapter[Answer] = TypeAdapter(Answer)
