"""Read a file that another holds: an attachment, or a file in an archive or a PDF portfolio."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from docflow.model.elements import Category, Element, Item, Page, ReadWarning
from docflow.model.errors import DecodeError
from docflow.reading import dispatch
from docflow.reading.pictures import picture_element
from docflow.reading.source import Source

_WORKBOOKS = ("XLSX", "XLSB", "XLS", "ODS", "FODS", "Excel XML")


def read_under_heading(
    name: str,
    source: Source,
    read: Callable[[Source], Iterator[Item]],
    picture: bytes = b"",
    label: str = "Attachment: ",
) -> Iterator[Item]:
    """Yield a heading with the name, and then what `read` finds, with no pages or boxes.

    An attachment that cannot be read becomes a warning. If it is a `picture`, it is still stored.
    """
    yield Element(Category.TITLE, label + name, level=1)
    try:
        for item in read(replace(source, depth=source.depth + 1)):
            if isinstance(item, ReadWarning):
                yield replace(item, message=f"{name}: {item.message}")
            elif not isinstance(item, Page):
                level = (item.level or 1) + 1 if item.category == Category.TITLE else item.level
                doubtful = tuple(replace(word, bbox=None) for word in item.doubtful_words)
                yield replace(item, level=level, bbox=None, doubtful_words=doubtful)
    except DecodeError as error:
        if picture and error.code != "too-large":
            yield picture_element(picture)
        yield ReadWarning("attachment-unreadable", f"{name} is not read ({error.code}). {error}")


def read_file(
    name: str, data: bytes, source: Source, kind: str | None = None, encoding: str | None = None
) -> Iterator[Item]:
    """Detect the format of an attached file, and read it."""
    with as_source(name, data, source, kind, encoding) as file:
        yield from read_source(file)


def read_source(file: Source) -> Iterator[Item]:
    """Do the same for a file that is already on disk."""
    file, found = dispatch.identify(file)
    for item in dispatch.read(file, found):
        # Pages are dropped, so a sheet's name would be lost. A slide's is in its text.
        if isinstance(item, Page) and item.title and found.name in _WORKBOOKS:
            yield Element(Category.TITLE, item.title, level=1)
        yield item


@contextmanager
def as_source(
    name: str, data: bytes, outer: Source, kind: str | None, encoding: str | None
) -> Iterator[Source]:
    """Write the bytes to a temporary file, and yield it with the options and limits of `outer`."""
    with TemporaryDirectory(dir=outer.scratch) as folder:
        path = Path(folder, "part")
        path.write_bytes(data)
        options = outer.options.replace(encoding=encoding)
        yield replace(
            outer,
            path=path,
            name=name,
            scratch=path.parent,
            options=options,
            declared_type=kind,
            pages=None,
        )
