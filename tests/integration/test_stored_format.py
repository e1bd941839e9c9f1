"""A library that 0.1.0 wrote, in stored format 1, opens whole."""

import shutil

import pytest

from docflow import Document
from docflow.chunking.folder import read_chunk_list
from docflow.viewing.page import write_view
from tests.support import snapshots
from tests.support.serving import ROOT

LIBRARY = ROOT / "tests/libraries/format-1"
ANN = {"user": "ann", "collection": "hr"}


@pytest.fixture
def stack(deploy):
    stack = deploy(Extraction="true")
    snapshots.load(stack, LIBRARY)
    return stack


def facts(stack, entity):
    return [(str(known.fact), known.page_number) for known in stack.client.facts(entity, **ANN)]


def test_every_document_is_listed_and_read(stack, tmp_path):
    client = stack.client

    found = {e.file_name: (e.status, client.text(e.id)[:18]) for e in client.documents()}

    assert found == {
        "locks.pdf": ("decoded", "Tom keeps Tannery."),
        "report.pdf": ("decoded", "Orchard report\n\nTh"),
        "rows.md": ("decoded", "Sam keeps Weir."),
        "moved.txt": ("decoded", "Salaries are not p"),
        "kept.md": ("decoded", "One\n\nFirst.\n\nTwo\n\n"),
        "overwritten.txt": ("rejected", "Mia keeps Quarry."),
        "deferred.txt": ("stored", "Joe keeps Ferry."),
        "note.txt": ("decoded", "Inline."),
    }
    assert all(client.is_done(entry.id) for entry in client.documents())
    assert client.status("removed.txt").status == "removed"
    saved = client.download("report.pdf", tmp_path)
    assert (saved / "1/image-0001.png").read_bytes().startswith(b"\x89PNG")


def test_its_flows_findings_rows_and_vectors_answer(stack):
    client = stack.client

    (hit,) = client.search("Who keeps Mill?", kind="chunk", limit=1, **ANN)

    assert (hit.file_name, hit.page_number, hit.text) == ("locks.pdf", 2, "Ada keeps Mill.")
    assert facts(stack, "Ada") == [("Ada · keeps · Mill", 2)]
    assert [row.values["lock"] for row in client.rows("locks")] == ["Weir"]
    assert client.flows()["canal"].chunk_size == 40
    assert [round(place.bbox[3], -1) for place in client.trace(hit.chunk_id).boxes] == [400]


def test_a_republish_asks_the_model_nothing_and_adds_no_vector(stack):
    before = stack.backends().vectors.keys()

    stack.client.republish("locks.pdf")
    stack.run_until_idle()

    assert sorted(event["chunk"] for event in stack.chunk_events()) == [
        "Ada keeps Mill.",
        "The water is high in spring.",
        "Tom keeps Tannery.",
    ]
    assert (stack.model.requests, stack.backends().vectors.keys()) == ([], before)
    assert facts(stack, "Ada") == [("Ada · keeps · Mill", 2)]
    assert stack.client.is_done("locks.pdf")


def test_a_reprocess_keeps_each_documents_flow_and_collection(stack):
    names = "locks.pdf", "moved.txt", "kept.md"

    for name in names:
        stack.client.reprocess(name)
    stack.run_until_idle()

    entries = map(stack.client.status, names)
    assert [(e.status, e.revision, e.user, e.collection, e.options.flow) for e in entries] == [
        ("decoded", 2, "ann", "hr", "canal"),
        ("decoded", 3, "ann", "restricted", "decode"),
        ("decoded", 2, "ann", "hr", "decode"),
    ]
    assert facts(stack, "Ada") == [("Ada · keeps · Mill", 2)]


def test_a_backfill_decodes_nothing_again_and_brings_nothing_back(stack):
    def states():
        removed = stack.client.documents("removed")
        return {
            (e.id, e.status, e.readable_revision) for e in (*stack.client.documents(), *removed)
        }

    before = states()

    stack.client.backfill(f"s3://{stack.input_bucket}/")
    stack.run_until_idle()

    assert (states(), stack.text_events()) == (before, [])


@pytest.mark.parametrize(
    ("key", "names", "outcome"),
    [
        ("locks.pdf", {}, ("decoded", "ann", "hr")),
        ("locks.pdf", {"user": "bo"}, ("rejected", "ann", "hr")),
        ("moved.txt", ANN, ("decoded", "ann", "restricted")),
        ("moved.txt", {"user": "bo"}, ("rejected", "ann", "restricted")),
        ("overwritten.txt", {"user": "bo", "collection": "sales"}, ("rejected", "ann", "hr")),
        ("removed.txt", {"user": "bo"}, ("decoded", "bo", "default")),
    ],
)
def test_its_documents_keep_their_owners_through_a_new_upload(stack, key, names, outcome):
    stack.decode(key, b"New text.", **names)

    entry = stack.client.status(key)

    assert (entry.status, entry.user, entry.collection) == outcome


def test_a_decoded_folder_opens(tmp_path):
    root = shutil.copytree(LIBRARY / "folder", tmp_path / "out")
    manifest = Document.model_validate_json(next(root.glob("doc/*/manifest.json")).read_bytes())

    chunks = read_chunk_list(manifest, root)
    write_view(manifest, root, chunks, None, tmp_path / "page.html", lambda: None)

    assert [chunk.heading_path for chunk in chunks] == [("The Tannery Canal",)] * 2
    assert "The Tannery Canal" in (tmp_path / "page.html").read_text()
