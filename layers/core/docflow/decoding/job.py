"""Decode one file: detect its format, read it, and write its children to a folder."""

import shutil
from pathlib import Path

from docflow.grouping.tree import write_tree
from docflow.model import layout
from docflow.model.errors import Undecodable
from docflow.model.manifest import Manifest, Revision
from docflow.model.options import Limits
from docflow.reading import dispatch
from docflow.reading.source import Source


def decode_file(
    path: Path, revision: Revision, limits: Limits, root: Path, scratch: Path
) -> Manifest:
    source = Source(path, revision.file_name, scratch, revision.options, limits, revision.kind)
    try:
        found = dispatch.identify(source)
        encoding = source.encoding if found.storage == "text" else None
        revision = revision.replace(
            kind=found.kind, options=revision.options.overridden({"encoding": encoding})
        )
        return write_tree(dispatch.read(source, found), found.has_pages, revision, root)
    except Undecodable as error:
        shutil.rmtree(root / layout.revision_prefix(revision.id, revision.revision), True)
        return Manifest.undecoded(revision, error)
