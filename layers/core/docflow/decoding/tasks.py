"""The worker process's tasks and answers.

A task crosses the pipe as a pickle. An answer crosses as JSON and is validated, since the worker
opens files that cannot be trusted.
"""

from dataclasses import field
from pathlib import Path

from docflow.model.options import Limits
from docflow.model.outcome import Outcome, PageRange, RevisionSpec
from docflow.model.value import Value


class _Task(Value):
    path: Path
    revision: RevisionSpec
    limits: Limits
    passwords: tuple[str, ...] = field(default=(), repr=False)
    ocr_models: Path | None = None


class Decode(_Task):
    """A task to write the document's children under `root`."""

    root: Path
    split_above: float | None = None
    """Answer with `Split` instead if reading is estimated at more seconds than this."""
    parts: tuple[Path, ...] = ()
    """The results of `ReadRange` for all its pages, to use in place of reading."""


class ReadRange(_Task):
    """A task to read some pages, and save their items to the file `part`."""

    pages: PageRange
    part: Path


class Split(Value):
    """The answer that a document is too slow to read whole, with the page ranges to read."""

    ranges: tuple[PageRange, ...]


Task = Decode | ReadRange
Answer = Outcome | Split | None
"""None says that a range was read."""
