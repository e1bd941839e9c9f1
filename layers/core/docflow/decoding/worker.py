"""The process that opens documents: detect the format, read it, and write its children.

`supervisor.py` starts it with no credentials, sends it one task at a time, and kills it if need be.
"""

import errno
import gc
import json
import os
import pickle
import shutil
import signal
import sys
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

from docflow.decoding import parts
from docflow.decoding.tasks import (
    Answer,
    Decode,
    Divide,
    PreparedPictures,
    PreparePictures,
    ReadRange,
    ReadWhole,
    Split,
    Task,
)
from docflow.grouping.tree import write_tree
from docflow.model import keys
from docflow.model.elements import Item, ReadWarning
from docflow.model.errors import DecodeError, Failed, out_of_memory
from docflow.model.outcome import Outcome, Problem, RevisionSpec
from docflow.reading import dispatch
from docflow.reading.formats import Format
from docflow.reading.metadata import describe
from docflow.reading.source import Source

_OBJECTS_BETWEEN_COLLECTIONS = 50_000
"""At its default of 700, the garbage collector keeps walking the objects of imports and readers."""


def perform(task: Task, scratch: Path) -> Answer:
    """Carry out a task. If the file cannot be decoded, return an outcome with the error."""
    revision = task.revision
    # A link with a plain name, since libraries stumble over some that a file can have.
    (link := Path(tempfile.mkdtemp(dir=scratch), "upload")).symlink_to(task.path.resolve())
    source = Source(link, revision.file_name, scratch, revision.options, task.limits, revision.kind)
    try:
        if isinstance(task, PreparePictures):
            return _prepare_pictures(task)
        source = replace(source, passwords=task.passwords, ocr_models=task.ocr_models)
        source, found = dispatch.identify(source)
        encoding = source.encoding if found.storage == "text" else None
        options = revision.options.replace(encoding=encoding)
        revision = revision.replace(kind=found.kind, options=options)
        return _read(task, revision, source, found)
    except DecodeError as error:
        return Outcome.from_error(revision, error)
    except MemoryError:
        return Outcome.from_error(revision, out_of_memory())
    except OSError as error:
        if error.errno != errno.ENOSPC:
            raise
        message = "The disk filled up. Split the file, or give the decoder more storage."
        return Outcome.from_error(revision, Failed("out-of-space", message))


def _read(
    task: Decode | ReadWhole | ReadRange | Divide,
    revision: RevisionSpec,
    source: Source,
    found: Format,
) -> Answer:
    """Carry out a task on a file whose format has been found."""
    options = revision.options
    if isinstance(task, ReadRange):
        pages = options.page_selection.within(*task.pages)
        parts.save(dispatch.read(replace(source, pages=pages), found), task.part)
        return None
    if isinstance(task, Divide):
        return _divide(source, found)
    if split := _split(task, source, found):
        return split
    if found.has_pages and options.skips_pages:
        source = replace(source, pages=options.page_selection)
    if isinstance(task, ReadWhole):
        return _read_whole(task, revision, source, found)
    return _decode(task, revision, source, found)


def _split(task: Decode | ReadWhole, source: Source, found: Format) -> Split | None:
    """Return the page ranges to read, or None if the file is quick enough to read whole."""
    if task.split_above is None:
        return None
    selected = source.options.page_selection
    estimates = dispatch.estimate_page_seconds(source, found)
    seconds = [each * (number in selected) for number, each in enumerate(estimates, 1)]
    ranges = parts.plan_ranges(seconds, task.split_above)
    return Split(ranges=ranges) if len(ranges) > 1 else None


def _divide(source: Source, found: Format) -> Split | None:
    quick = replace(source, options=source.options.replace(strategy="fast"))
    page_count = len(dispatch.estimate_page_seconds(quick, found))
    ranges = parts.divide_range((1, page_count), source.options.page_selection)
    return Split(ranges=ranges) if len(ranges) > 1 else None


def _read_whole(task: ReadWhole, revision: RevisionSpec, source: Source, found: Format) -> Outcome:
    """Save the items. The outcome has their warnings, which may call for other passwords."""
    warnings: dict[Problem, None] = {}

    def note(item: Item) -> Item:
        if isinstance(item, ReadWarning):
            warnings.setdefault(Problem(code=item.code, message=item.message))
        return item

    parts.save(map(note, dispatch.read(source, found)), task.part)
    options = revision.options
    return Outcome(status="decoded", kind=revision.kind, options=options, warnings=tuple(warnings))


def _prepare_pictures(task: PreparePictures) -> PreparedPictures:
    from docflow.decoding.pictures import prepare

    return prepare(parts.load(task.parts), task.revision.options, task.limits, task.folder)


def _decode(task: Decode, revision: RevisionSpec, source: Source, found: Format) -> Outcome:
    items = parts.load(task.parts) if task.parts else dispatch.read(source, found)
    if task.descriptions:
        from docflow.decoding.pictures import insert_descriptions

        items = insert_descriptions(items, task.descriptions, revision.options)
    outcome = write_tree(items, found.has_pages, revision, task.root)
    warnings = outcome.warnings + (task.descriptions.warnings if task.descriptions else ())
    outcome = outcome.replace(file_metadata=describe(source, found), warnings=warnings)
    if not revision.options.keep_source:
        return outcome
    source_key = keys.kept_source_key(revision.id, revision.revision)
    shutil.copyfile(task.path, task.root / source_key)
    return outcome.replace(source_key=source_key)


def _exit_with_parent(parent: int, home: str) -> None:
    """Wait for the parent to die, and then kill this process and the programs that it started."""
    while os.getppid() == parent:
        time.sleep(1)
    shutil.rmtree(home, ignore_errors=True)
    os.killpg(0, signal.SIGKILL)


def main(home: str) -> None:
    """Answer each task on standard input with a line on standard output.

    `home` is this process's temporary folder. It deletes that if its parent ends without doing so.
    """
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    threading.Thread(target=_exit_with_parent, args=(os.getppid(), home), daemon=True).start()
    # Libraries and the programs they start may read and print. Keep both away from the pipes.
    tasks, answers = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    for descriptor in (0, 1):
        os.dup2(os.open(os.devnull, os.O_RDWR), descriptor)
    while tasks.peek():
        with tempfile.TemporaryDirectory(dir=home) as scratch:
            tempfile.tempdir = os.environ["TMPDIR"] = scratch  # For what libraries leave behind.
            answer = perform(pickle.load(tasks), Path(scratch))
        answers.write(json.dumps(answer, default=vars).encode() + b"\n")
        answers.flush()
    shutil.rmtree(home, ignore_errors=True)


if __name__ == "__main__":
    main(sys.argv[1])
