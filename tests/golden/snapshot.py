"""Everything that decoding a file stores, as one text that is easy to read in a diff.

`python -m tests.golden.snapshot OUT FILE_OR_FOLDER...` writes one for each file. It uses only the
public interface, so with another checkout on `PYTHONPATH` it shows what that one makes of them.
"""

import hashlib
import json
import sys
import tempfile
from pathlib import Path

import docflow

_FIXED = ("status", "error", "kind", "title", "format_version")


def snapshot(file, **options):
    with tempfile.TemporaryDirectory() as out:
        return snapshot_of(docflow.decode(file, out, **options), Path(out))


def snapshot_of(manifest, root):
    """Ids give way to names, and the time, the path and the version are left out."""
    fields = manifest.model_dump(mode="json")
    names = {manifest.id: "document", f"doc/document/{manifest.revision}/": ""}
    for number, child in enumerate(manifest.children, 1):
        names[child.id] = f"{child.document_type}#{number}"
    header = {name: fields[name] for name in _FIXED} | {"encoding": manifest.options.encoding}
    parts = {"manifest": _lines([header, *fields["warnings"], *fields["children"]])}
    if manifest.elements_key:
        parts["elements.jsonl"] = (root / manifest.elements_key).read_text("utf-8")
    for old, new in names.items():
        parts = {title: body.replace(old, new) for title, body in parts.items()}
    for child in manifest.children:
        data = (root / child.key).read_bytes()
        body = hashlib.sha256(data).hexdigest() if child.document_type == "image" else data.decode()
        parts[Path(child.key).name] = f"{body}\n"
    return "".join(f"==> {title} <==\n{body}\n" for title, body in parts.items())


def _lines(values):
    return "".join(json.dumps(value, ensure_ascii=False) + "\n" for value in values)


def _main(out, *paths):
    out.mkdir(parents=True, exist_ok=True)
    for path in paths:
        for file in sorted(path.iterdir()) if path.is_dir() else [path]:
            if file.is_file():
                target = out / f"{file.parent.name}--{file.name}.txt"
                target.write_bytes(snapshot(file).encode())


if __name__ == "__main__":
    _main(*map(Path, sys.argv[1:]))
