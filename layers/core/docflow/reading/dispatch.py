"""Identify a file and hand it to its reader. Uploads and attachments both enter here."""

import errno
import traceback
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from docflow.model.elements import Item, ReadWarning
from docflow.model.errors import DecodeError, Failed, Rejected, reader_error
from docflow.model.installation import advise_install
from docflow.reading import pending_pictures
from docflow.reading.detect import detect, unpacked_size
from docflow.reading.formats import Format, by_extension
from docflow.reading.source import Source, too_deep
from docflow.reading.unwrapping import unwrap

_PACKAGE_FOLDER = Path(__file__).parents[1]


def identify(source: Source) -> tuple[Source, Format]:
    """Return the file to read and its format. Refuse it at once if it is empty or past a limit."""
    size = source.path.stat().st_size
    if size == 0:
        raise Rejected("empty", "The file has no bytes. Check its export and upload it again.")
    source.limits.enforce(max_file_size=size, max_attachment_depth=source.depth)
    with translate_errors("a document"):
        source = unwrap(source)
        found = detect(source)
        if found.storage == "zip":
            source.count_unpacked(size=unpacked_size(source.path))
    return source, found


def read(source: Source, found: Format) -> Iterator[Item]:
    """Yield the file's items in reading order, from the reader that its options choose."""
    named = by_extension(source.name)
    # It may be a saved error page, or a package that has lost its main part.
    if (
        named
        and named is not found
        and not named.is_textual
        and (found.is_textual or found.name == "ZIP")
    ):
        yield ReadWarning(
            "wrong-extension", f"The file is named as {named.name}, but it is {found.name}."
        )
    # A card or a calendar may name its charset on any line, so their reader gives this warning.
    is_plain = found.storage == "text" and found.name not in ("iCalendar", "vCard")
    if is_plain and source.is_encoding_a_guess:
        advice = "If letters look wrong, save the file as UTF-8 or set the encoding option."
        yield ReadWarning("encoding-guessed", f"The text was taken for {source.encoding}. {advice}")
    with translate_errors(found.name):
        if source.options.reader == "native":
            yield from _with_picture_text(found.read(source), source, found)
        else:
            yield from pending_pictures.unmark_all(_read_with_unstructured(source, found))


def estimate_page_seconds(source: Source, found: Format) -> list[float]:
    """Estimate each page's seconds of work. The list is empty if the file must be read whole."""
    with translate_errors(found.name):
        return found.page_seconds(source) if source.options.reader == "native" else []


def _with_picture_text(items: Iterator[Item], source: Source, found: Format) -> Iterator[Item]:
    """Follow each picture of text by what OCR reads in it.

    That is done for the upload as a whole, so an attachment only passes its marked pictures on.
    """
    is_hi_res = found.name == "PDF" and source.options.strategy == "hi_res"
    if is_hi_res or found.kind.startswith("image/"):  # These have read their pictures.
        yield from pending_pictures.unmark_all(items)
        return
    items = pending_pictures.locate(items, source)
    for item in items:
        if source.depth == 0 and pending_pictures.pending_picture(item):
            from docflow.reading import picture_text

            is_split = found.estimator is not None
            yield from picture_text.read(chain([item], items), source, is_split=is_split)
        else:
            yield item


def _read_with_unstructured(source: Source, found: Format) -> Iterator[Item]:
    """Read with unstructured, and if that raises, find out whether the file is to blame.

    Its exceptions do not tell a damaged or encrypted file from a bug. So docflow's own reader
    then runs, only to see whether it rejects the file. Its output is discarded. That reader skips
    a zip archive's unused parts, so those are checked too.
    """
    from docflow.reading.partitioning import integrity, reader

    if not find_spec("unstructured"):  # Importing it here would come before its switches are set.
        raise ModuleNotFoundError(name="unstructured")
    try:
        yield from reader.read(source, found)
    except Exception as error:
        if _has_own_code(error):
            raise
        options = source.options.replace(reader="native", strategy="fast")
        with suppress(Failed):
            deque(read(replace(source, options=options), found), maxlen=0)
        if found.storage == "zip":
            integrity.check_archive(source)
        raise reader_error(found.name, _describe(error), rescue="native") from error


@contextmanager
def translate_errors(what: str) -> Iterator[None]:
    """Turn a reader's unexpected exception into `reader-error`.

    A reader raises `corrupt` itself where it parses the file, so whatever gets here is a bug.
    """
    try:
        yield
    except RecursionError:
        raise too_deep() from None
    except Exception as error:
        if _has_own_code(error):
            raise
        if isinstance(error, ImportError) and (error.name or "").partition(".")[0] != "docflow":
            raise Failed("missing-program", advise_install(f"Reading {what}", error)) from error
        raise reader_error(what, _describe(error), rescue="unstructured") from error


def _has_own_code(error: Exception) -> bool:
    """Whether it is a `DecodeError`, or a lack of memory or disk, which the worker makes one."""
    is_disk_full = isinstance(error, OSError) and error.errno == errno.ENOSPC
    return is_disk_full or isinstance(error, DecodeError | MemoryError)


def _describe(error: Exception) -> str:
    """Name the exception's type and the last line of docflow that it passed through.

    Its own message is left out, because that may quote the document.
    """
    frames = ((Path(f.f_code.co_filename), n) for f, n in traceback.walk_tb(error.__traceback__))
    path, line = [(path, n) for path, n in frames if path.is_relative_to(_PACKAGE_FOLDER)][-1]
    return f"{type(error).__name__} at {path.relative_to(_PACKAGE_FOLDER.parent)}:{line}"
