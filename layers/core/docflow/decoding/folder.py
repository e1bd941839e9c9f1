"""Decode to a local folder, with no AWS."""

import tempfile
from pathlib import Path

from docflow.model import layout
from docflow.model.manifest import Manifest, Origin, Revision
from docflow.model.options import Limits, Options

Document = Manifest


def decode(path: Path, out: Path, **options: object) -> Document:
    from docflow.decoding.job import decode_file

    origin = Origin(bucket=None, key=str(path), size=path.stat().st_size)
    revision = Revision(
        id=layout.file_id(str(path)),
        file_name=path.name,
        title=path.name,
        options=Options().overridden(options),
        source=origin,
        revision=1,
    )
    with tempfile.TemporaryDirectory() as scratch:
        manifest = decode_file(path, revision, Limits(), out, Path(scratch))
    (out / layout.document_prefix(manifest.id)).mkdir(parents=True, exist_ok=True)
    (out / layout.manifest_key(manifest.id)).write_text(manifest.model_dump_json(indent=2))
    return manifest
