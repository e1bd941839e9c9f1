"""Decide a file's format."""

from pathlib import PurePath

import magic

from docflow.model.errors import Rejected
from docflow.reading.formats import BY_EXTENSION, BY_MIME_TYPE, Format
from docflow.reading.source import Source


def detect(source: Source) -> Format:
    sniffed = BY_MIME_TYPE.get(magic.from_file(source.path, mime=True))
    named = BY_EXTENSION.get(PurePath(source.name).suffix.lower())
    found = named if named and sniffed and sniffed.storage == "text" else sniffed
    if found is None:
        raise Rejected("unsupported-format", "Not supported.")
    return found
