"""The way into reading, for an upload and for an attachment alike."""

import errno
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager

from docflow.model.elements import Item, ReadWarning
from docflow.model.errors import DecodeError, Failed, Rejected, corrupt
from docflow.reading.detect import detect
from docflow.reading.formats import Format, by_extension
from docflow.reading.source import Source, too_deep


def identify(source: Source) -> Format:
    """Find the file's format, and refuse it at once if it is empty or past a limit."""
    size = source.path.stat().st_size
    if size == 0:
        raise Rejected("empty", "The file has no bytes. Check its export and upload it again.")
    source.limits.enforce(max_file_size=size, max_attachment_depth=source.depth)
    with translate_errors("a document"):
        found = detect(source)
        if found.storage == "zip":
            with zipfile.ZipFile(source.path) as archive:
                unpacked = sum(member.file_size for member in archive.infolist())
            source.limits.enforce(max_unpacked_size=unpacked)
    return found


def read(source: Source, found: Format) -> Iterator[Item]:
    named = by_extension(source.name)
    if named and not named.is_textual and found.is_textual:  # It may be a saved error page.
        yield ReadWarning(
            "wrong-extension", f"The file is named as {named.name}, but it is {found.name}."
        )
    if found.storage == "text" and source.is_encoding_a_guess:
        advice = "If letters look wrong, save the file as UTF-8 or set the encoding option."
        yield ReadWarning("encoding-guessed", f"The text was taken for {source.encoding}. {advice}")
    with translate_errors(found.name):
        yield from found.read(source)


@contextmanager
def translate_errors(what: str) -> Iterator[None]:
    """Turn whatever a parsing library raises into an answer for the file's owner."""
    try:
        yield
    except (DecodeError, MemoryError):
        raise
    except RecursionError:
        raise too_deep() from None
    except ImportError as error:
        raise Failed("missing-program", f"Reading {what} needs a library: {error}.") from error
    except Exception as error:
        if isinstance(error, OSError) and error.errno == errno.ENOSPC:
            raise
        # Only the exception's type: its text may quote the document.
        raise corrupt(f"reading it as {what} raised {type(error).__name__}") from error
