"""Save a stack's buckets, tables and vectors as files, and load them into another stack.

`python -m tests.support.snapshots FOLDER` fills a stack and saves it. Run that once for each stored
format, with the release that wrote it, and never again: the files stand for users' data.
"""

import base64
import json
import shutil
import sys
import tempfile
from datetime import datetime
from pathlib import Path

from moto.s3.models import s3_backends

import docflow
from docflow.decoding.supervisor import Supervisor
from docflow.library.bucket import LibraryBucket
from docflow.local.template import ACCOUNT
from docflow.stores.vectors import VectorPoint
from tests.support.deployment import deployed
from tests.support.printing import pdf, together, typed
from tests.support.serving import ROOT, SAMPLE

BUCKETS = "InputBucket", "LibraryBucket"
TABLES = "LibraryTable", "KnowledgeTable"


def save(stack, folder):
    for name in BUCKETS:
        bucket = stack.template.name(name)
        keys = LibraryBucket(stack.aws.s3, bucket).keys("")
        _write(folder / f"{name}.jsonl", (_saved_object(stack, bucket, key) for key in keys))
    for name in TABLES:
        _write(folder / f"{name}.jsonl", stack.items(name))
    points = stack.backends().vectors.store._client.scroll("test", limit=10_000, with_vectors=True)[
        0
    ]
    vectors = ((p.id, [round(number, 4) for number in p.vector], p.payload) for p in points)
    _write(folder / "vectors.jsonl", vectors)


def load(stack, folder):
    for name in BUCKETS:
        for saved in _read(folder / f"{name}.jsonl"):
            _load_object(stack, stack.template.name(name), saved)
    for name in TABLES:
        for item in _read(folder / f"{name}.jsonl"):
            stack.aws.dynamodb.put_item(TableName=stack.template.name(name), Item=item)
    stack.backends().vectors.put([VectorPoint(*saved) for saved in _read(folder / "vectors.jsonl")])
    stack.take(stack.uploads.url)  # The uploads are not new.


def _saved_object(stack, bucket, key):
    found = stack.aws.s3.get_object(Bucket=bucket, Key=key)
    body = found["Body"].read()
    try:
        content = {"text": body.decode()}
    except UnicodeDecodeError:
        content = {"base64": base64.b64encode(body).decode()}
    headers = {name: found[name] for name in ("ContentType", "Metadata")}
    return {"key": key, "modified": found["LastModified"].isoformat(), "headers": headers} | content


def _load_object(stack, bucket, saved):
    body = saved["text"].encode() if "text" in saved else base64.b64decode(saved["base64"])
    stack.aws.s3.put_object(Bucket=bucket, Key=saved["key"], Body=body, **saved["headers"])
    stored = s3_backends[ACCOUNT]["aws"].get_object(bucket, saved["key"])
    stored.last_modified = datetime.fromisoformat(saved["modified"]).replace(tzinfo=None)


def _write(path, values):
    path.write_text("".join(json.dumps(value) + "\n" for value in values))


def _read(path):
    return map(json.loads, path.read_text().splitlines())


def _fill(stack):
    """One document in each state that a library can hold."""
    client = stack.client
    client.define_flow("canal", like="graph-rag", chunk_size=40, chunk_overlap=0)
    client.define_flow("rows", row_schema=ROOT / "examples/locks.yaml")
    second = together(typed("The water is high in spring."), typed("Ada keeps Mill.", top=400))
    ann = {"user": "ann", "collection": "hr"}
    stack.decode("locks.pdf", pdf(typed("Tom keeps Tannery."), second), flow="canal", **ann)
    stack.decode("report.pdf", SAMPLE.read_bytes(), strategy="fast", flow="chunk")
    stack.decode("rows.md", b"Sam keeps Weir.", flow="rows")
    stack.decode("moved.txt", b"Salaries are not public.", **ann)
    client.reprocess("moved.txt", collection="restricted")
    stack.decode("kept.md", b"# One\n\nFirst.\n\n# Two\n\nSecond.", keep_source="true", **ann)
    stack.delete("kept.md")
    stack.decode("overwritten.txt", b"Mia keeps Quarry.", flow="document-rag", **ann)
    stack.decode("overwritten.txt", b"", user="bo", collection="sales")
    stack.decode("deferred.txt", b"Joe keeps Ferry.", flow="document-rag")
    stack.decode("deferred.txt", b"Not yet.", process="false")
    stack.decode("removed.txt", b"Gone for good.")
    client.remove("removed.txt")
    stack.send({"metadata": {"id": "note.txt", "user": "ann"}, "data": "SW5saW5lLg=="})
    stack.run_until_idle()


def _main(folder):
    folder.mkdir()
    with tempfile.TemporaryDirectory() as work:
        with deployed(Supervisor(), Path(work), Extraction="true") as stack:
            _fill(stack)
            save(stack, folder)
        file = shutil.copy(ROOT / "examples/locks.md", "/tmp")
        docflow.decode(file, folder / "folder", flow="chunk", chunk_size=200)


if __name__ == "__main__":
    _main(Path(sys.argv[1]))
