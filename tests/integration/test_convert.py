"""`docflow convert`, and what `docflow.decode` takes and gives."""

import io
import json
import pickle
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import docflow
from docflow.cli.main import main
from docflow.decoding.element_json import to_element_json
from docflow.model.elements import Category
from docflow.reading.partitioning import loading
from tests.support.serving import SAMPLE

GUIDE = (
    "# Pets\n\nSee *the* [rules](https://example.org/r).\n\n| a | b |\n| --- | --- |\n| 1 | 2 |\n"
)
TABLE = "<table><tr><th>a</th><th>b</th></tr><tr><td>1</td><td>2</td></tr></table>"


@pytest.fixture
def guide(tmp_path):
    (file := tmp_path / "guide.md").write_text(GUIDE)
    return file


@pytest.fixture
def run(capfd):
    def run(*arguments):
        return main(list(map(str, arguments))), *capfd.readouterr()

    return run


def test_convert_prints_markdown_by_default(run, guide):
    assert run("convert", guide) == (0, GUIDE, "")


def test_a_text_format_is_never_ignored(run, guide):
    assert run("convert", guide, "--text-format", "plain")[1].startswith("Pets\n\nSee the rules.")
    assert run("convert", guide, "--to", "elements", "--text-format", "markdown")[:2] == (2, "")


def test_convert_reads_standard_input_and_warns_on_standard_error(run, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(GUIDE.encode())))

    code, out, err = run("convert", "-", "--name", "a.md", "--to", "text", "--pages", "2")

    assert (code, out) == (0, f"Pets\n\nSee the rules.\n\n{TABLE}\n")
    assert err.startswith("docflow: warning: pages-ignored:")


def test_convert_prints_nothing_for_a_file_that_is_rejected(run, tmp_path):
    (file := tmp_path / "a.pdf").write_bytes(b"%PDF-1.7 and no more")

    code, out, err = run("convert", file)

    assert (code, out) == (1, "")
    assert err.startswith("docflow: rejected: corrupt:")


def test_chunks_say_which_file_they_are_from(run, guide):
    _, out, _ = run("convert", guide, "--to", "chunks", "--attribute", "team=a=b")

    (chunk,) = map(json.loads, out.splitlines())
    assert (chunk["file_name"], chunk["attributes"]) == ("guide.md", {"team": "a=b"})
    assert (chunk["context"], chunk["chunk"][:4]) == ("guide.md > Pets", "Pets")


def test_elements_load_in_unstructured(run, guide):
    loading.prepare_import()
    from unstructured.staging.base import elements_from_dicts, elements_from_json

    title, text, table = elements_from_json(text=run("convert", guide, "--to", "elements")[1])

    assert [e.category for e in (title, table)] == ["Title", "Table"]
    assert (table.text, table.metadata.text_as_html) == ("a b 1 2", TABLE)
    assert text.metadata.parent_id == title.id
    assert (text.metadata.link_texts, text.metadata.link_start_indexes) == (["rules"], [8])
    assert len(elements_from_dicts([{"type": c, "text": "a"} for c in Category])) == len(Category)


def test_elements_have_their_boxes_and_pictures():
    document = docflow.decode(SAMPLE)

    elements = list(to_element_json(document))

    pictures = [e["metadata"] for e in elements if e["type"] == "Image"]
    assert [p["image_mime_type"] for p in pictures] == [
        child.kind for child in document.children if child.document_type == "image"
    ]
    assert len(elements) == len(document.elements)
    assert "origin" not in elements[0]["metadata"]
    assert elements[-1]["metadata"]["origin"] == "ocr"
    assert elements[-1]["metadata"]["confidence"] == document.elements[-1].confidence


def test_decode_prints_manifests_and_takes_a_sidecar_for_attributes(run, guide, tmp_path):
    sidecar = tmp_path / "guide.md.metadata.json"
    sidecar.write_text('{"metadataAttributes": {"acl": ["a"], "Password": "s3cret"}}')
    out = tmp_path / "out"

    code, printed, _ = run("decode", tmp_path, "--out", out, "--json", "--attribute", "team=x")

    (manifest,) = map(json.loads, printed.splitlines())
    assert (code, manifest["attributes"]) == (0, {"acl": ["a"], "team": "x"})
    assert manifest == json.loads(next(out.glob("doc/*/manifest.json")).read_text())
    assert [warning["code"] for warning in manifest["warnings"]] == ["password-dropped"]
    assert "s3cret" not in printed


def test_only_a_change_of_attributes_makes_a_revision(guide, tmp_path):
    given = ({"a": 1, "b": "x"}, {"b": "x", "a": 1}, {"a": 2, "b": "x"}, None)

    revisions = [docflow.decode(guide, tmp_path, attributes=each).revision for each in given]

    assert revisions == [1, 1, 2, 3]


def test_a_bad_sidecar_rejects_its_file(guide):
    Path(f"{guide}.metadata.json").write_text('{"metadataAttributes": {"acl": ')

    assert docflow.decode(guide).error.code == "bad-attributes"


def test_a_dash_is_no_folder(run, guide, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    code, _, err = run("decode", guide, "--out", "-")

    assert (code, "docflow convert" in err, Path("-").exists()) == (2, True, False)


def test_bytes_and_open_files_decode_as_a_path_does(guide):
    with guide.open("rb") as file:
        documents = [docflow.decode(file), docflow.decode(GUIDE.encode(), name="guide.md")]

    assert [(d.file_name, d.text) for d in documents] == [
        ("guide.md", docflow.decode(guide).text)
    ] * 2
    assert docflow.decode(SAMPLE.read_bytes()).kind == "application/pdf"
    with guide.open() as file, pytest.raises(TypeError, match="binary mode"):
        docflow.decode(file)


@pytest.mark.parametrize("position", [4, len(GUIDE)])
def test_a_file_that_was_just_sniffed_or_written_is_read_from_its_start(position):
    (file := io.BytesIO(GUIDE.encode())).seek(position)

    assert docflow.decode(file, name=Path("a.md"), text_format="markdown").text == GUIDE.strip()


def test_other_bytes_under_one_name_are_another_document(tmp_path):
    first, second = (docflow.decode(data, tmp_path, name="a.txt") for data in (b"One.", b"Two."))

    assert (first.text, second.text) == ("One.", "Two.")


def test_a_stream_is_not_read_far_past_the_size_limit():
    class Endless:
        def read(self, size):
            return b"a" * size

    assert docflow.decode(Endless(), max_file_size=10).error.code == "too-large"


def test_elements_are_typed_and_have_their_text(guide):
    _, text, table = docflow.decode(guide).elements

    assert (table.category, table.text) == ("Table", TABLE)
    assert [(link.url, link.char_offset) for link in text.links] == [("https://example.org/r", 14)]


def test_a_pickled_document_keeps_its_content(guide):
    data = pickle.dumps(docflow.decode(guide, flow="chunk"))

    document = pickle.loads(data)

    assert document.read(document.chunks[0]).decode() == document.text != ""


def test_threads_can_decode_one_file_into_one_folder(guide, tmp_path):
    with ThreadPoolExecutor(2) as pool:
        texts = set(pool.map(lambda _: docflow.decode(guide, tmp_path).text, range(30)))

    assert texts == {docflow.decode(guide).text}
    assert sorted(path.name for path in tmp_path.glob("doc/*/*")) == ["1", "manifest.json"]


def test_a_request_to_end_leaves_no_unfinished_work(tmp_path):
    (file := tmp_path / "long.csv").write_text("fruit,count\n" + "pear,1\n" * 3_000_000)
    command = [Path(sys.executable).with_name("docflow"), "decode", file, "--out", tmp_path]

    with subprocess.Popen(command) as process:
        while process.poll() is None and not list(tmp_path.glob("doc/*/.work-*")):
            time.sleep(0.01)
        process.terminate()

    assert (process.returncode, list(tmp_path.glob("doc/*/*"))) == (128 + signal.SIGTERM, [])
