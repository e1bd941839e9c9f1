"""The library's commands against `docflow serve`, as a new user would meet them."""

import json
import shutil
import subprocess
import sys

import pytest

from docflow.cli.main import main
from tests.support.serving import DOCFLOW, SAMPLE, serving


@pytest.fixture(scope="module")
def endpoint():
    with serving("--strategy", "fast") as (endpoint, _):
        yield endpoint


@pytest.fixture
def docflow(endpoint, capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, code=0):
        assert main([*map(str, arguments), "--endpoint", endpoint]) == code
        out, error = capfd.readouterr()
        return json.loads(out) if "--json" in arguments else out + error

    return run


def test_a_folder_is_uploaded_looked_into_reprocessed_traced_and_removed(docflow, tmp_path):
    (tmp_path / "mixed/deeper").mkdir(parents=True)
    shutil.copy(SAMPLE, tmp_path / "mixed")
    (tmp_path / "mixed/deeper/guide.md").write_text("# One\n\nFirst.\n\n# Two\n\nSecond.\n")
    (tmp_path / "mixed/cut.pdf").write_bytes(b"%PDF-1.7 and no more")

    assert "1 rejected, 2 decoded" in docflow("upload", "mixed", "--wait", code=1)
    rejected = docflow("ls", "--status", "rejected")
    assert rejected.startswith("rejected mixed/cut.pdf")
    assert "corrupt: The file is damaged" in rejected
    assert "ocr-skipped on page 2" in docflow("status", "mixed/report.pdf")
    assert docflow("cat", "mixed/report.pdf", "--page", "1").startswith("Orchard report")

    again = ("--section-strategy", "heading", "--flow", "chunk", "--to-collection", "c")
    docflow("reprocess", "--status", "decoded", *again, "--wait")
    assert "2 sections, 2 chunks" in docflow("status", "mixed/deeper/guide.md")
    children = docflow("status", "mixed/report.pdf", "--json")["children"]
    chunk = next(child["id"] for child in children if child["document_type"] == "chunk")
    trace = docflow("trace", chunk)
    assert all(fact in trace for fact in ("← Page 1", "← report.pdf", "Title", "> Orchard report"))
    assert docflow("view", chunk, "--json")["url"].endswith(f"/out/report.pdf.html#{chunk}")
    assert f"<{chunk}> " in docflow("export", "--collection", "c")
    (saved,) = docflow("get", "mixed/report.pdf", "--json")
    assert (tmp_path / saved["folder"] / "2/page-0001-chunk-0001.txt").exists()

    assert docflow("rm", "mixed/report.pdf").startswith("removed")
    assert [each["file_name"] for each in docflow("ls", "--collection", "c", "--json")] == [
        "guide.md"
    ]
    assert "The library has no urn:chunk:" in docflow("cat", chunk, code=2)


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["status", "absent.pdf"], "`docflow ls` gives each document's id and key"),
        (["trace", "a.pdf"], "Give a child's id"),
        (["reprocess"], "Either name documents, or pick them"),
        (["reprocess", "a", "--collection", "c"], "--to-collection moves one"),
        (["upload", SAMPLE, "--strategy", "best"], "strategy cannot be 'best'"),
        (["backfill", "bucket"], "such as s3://bucket/prefix"),
        (["ls", "--region", "eu-west-1"], "Name it with --stack"),
    ],
)
def test_an_error_names_the_fix(docflow, arguments, advice):
    assert advice in docflow(*arguments, code=2)


def test_with_no_stack_running_the_error_says_how_to_get_one(capfd):
    assert main(["upload", str(SAMPLE), "--endpoint", "http://127.0.0.1:9"]) == 2
    assert "Start `docflow serve`, or name a deployed stack" in capfd.readouterr().err


def test_tail_prints_each_event_as_it_comes(docflow, endpoint, tmp_path):
    (tmp_path / "note.txt").write_text("Seen.")
    command = [DOCFLOW, "tail", "--endpoint", endpoint]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as tail:
        try:
            assert tail.stdout.readline().startswith("Watching")
            docflow("upload", "note.txt", "--no-process", "--wait")
            docflow("rm", "note.txt")
            assert tail.stdout.readline().startswith("removed  note.txt  revision 1")
        finally:
            tail.terminate()


def test_the_client_and_the_chunker_need_only_what_the_layer_holds():
    script = "import sys, docflow.service.chunker; docflow.Client; print(*sys.modules)"

    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()

    assert not {"docflow.reading", "docflow.decoding", "psutil", "rich", "moto"} & set(loaded)
