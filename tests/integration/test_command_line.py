import json
import os
import subprocess
import sys
import zipfile

import pytest

import docflow as library
from docflow.aws.clients import Clients
from tests.support.serving import ROOT, SAMPLE, docflow, serving


def manifests(out):
    found = (json.loads(path.read_text()) for path in out.glob("doc/*/manifest.json"))
    return {manifest["file_name"]: manifest for manifest in found}


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in/deeper").mkdir(parents=True)
    (tmp_path / "in/deeper/guide.md").write_text("# One\n\nFirst.\n\n# Two\n\nSecond.\n")
    (tmp_path / "in/broken.pdf").write_bytes(b"%PDF-1.7 and no more")
    (tmp_path / "in/.DS_Store").write_bytes(b"\0\0\0\1")
    return tmp_path / "in"


def test_decode_writes_a_manifest_for_every_file_and_exits_1_if_one_is_rejected(folder):
    result = docflow("decode", folder, "--out", folder / "out", "--section-strategy", "heading")

    found = manifests(folder / "out")
    assert result.returncode == 1
    assert {name: m["status"] for name, m in found.items()} == {
        "broken.pdf": "rejected",
        "guide.md": "decoded",
    }
    assert [(folder / "out" / c["key"]).read_text() for c in found["guide.md"]["children"]] == [
        "One\n\nFirst.",
        "Two\n\nSecond.",
    ]
    assert "corrupt: The file is damaged" in result.stdout
    assert "1 of 2 files decoded." in docflow("decode", folder, "--out", folder / "out").stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--section-max-size", "0"], "section-max-size cannot be '0'"),
        (["--strategy", "best"], "strategy cannot be 'best': it should be 'auto', 'fast',"),
        (["--timeout", "0"], "--timeout: give more than 0 seconds"),
        (["missing.pdf"], "missing.pdf is not a file or a folder."),
    ],
)
def test_a_bad_argument_is_refused_by_name(tmp_path, arguments, message):
    result = docflow("decode", SAMPLE, *arguments, "--out", tmp_path)

    assert (result.returncode, list(tmp_path.iterdir())) == (2, [])
    assert message in result.stderr


def test_a_missing_program_is_named_with_how_to_install_it(tmp_path):
    (rtf := tmp_path / "a.rtf").write_text(r"{\rtf1 Text.}")

    result = docflow("decode", rtf, "--out", tmp_path, env=os.environ | {"PATH": str(tmp_path)})

    assert manifests(tmp_path)["a.rtf"]["status"] == "failed"
    assert "needs LibreOffice" in result.stdout
    assert "apt-get install libreoffice-writer" in result.stdout


def test_names_and_text_reach_the_terminal_as_text(tmp_path):
    file = tmp_path / os.fsdecode(b"[bold]\x1b[31m\xff.txt")
    file.write_text("[red]Alarm[/nothing] :smile: \x1b[2J and so on, for a while.")

    shown = docflow("run", file).stdout + docflow("decode", file, "--out", tmp_path).stdout

    assert shown.count("decoded  ") == 2
    assert "[bold]%1B[31m%FF.txt" in shown
    assert "[red]Alarm[/nothing] :smile:" in shown
    assert "\x1b" not in shown


def test_run_prints_one_json_object(folder):
    (folder / "guide.md").write_text("Another of that name.")
    hostile = {
        "AWS_PROFILE": "absent",
        "AWS_DEFAULT_PROFILE": "absent",
        "HTTP_PROXY": "http://127.0.0.1:9",
    }

    result = docflow("run", folder, "--json", "--collection", "c", env=os.environ | hostile)

    printed = json.loads(result.stdout)
    assert (result.returncode, result.stderr) == (1, "")
    assert [(d["status"], d["revision"]) for d in printed["documents"]] == [
        ("rejected", 1),
        ("decoded", 1),
        ("decoded", 1),
    ]
    assert [(e["text"][:7], e["metadata"]["collection"]) for e in printed["events"]["text"]] == [
        ("One\n\nFi", "c"),
        ("Another", "c"),
    ]
    assert len(printed["events"]["triples"]) == 2


def test_serve_decodes_what_is_uploaded():
    with serving() as (endpoint, process):
        aws = Clients.local(endpoint)
        aws.s3.put_object(Bucket="docflow-input-local", Key="a.txt", Body=b"Served.")

        assert next(line for line in process.stdout if "a.txt" in line).startswith("decoded")
        queue = aws.sqs.get_queue_url(QueueName="docflow-text-queue")["QueueUrl"]
        (message,) = aws.sqs.receive_message(QueueUrl=queue)["Messages"]
        assert json.loads(message["Body"])["text"] == "Served."
        taken = docflow("serve", "--port", endpoint.rpartition(":")[2])
        assert (taken.returncode, "already in use" in taken.stderr) == (2, True)


def test_serve_refuses_a_port_that_cannot_be():
    result = docflow("serve", "--port", "99999")

    assert (result.returncode, "give a port up to 65535" in result.stderr) == (2, True)


def test_the_wheel_carries_the_template_and_runs_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    (tmp_path / "a.txt").write_text("From a wheel.")
    script = "import docflow.cli.main as m; print(m.__file__); m.main(['run', '../a.txt'])"

    shown = subprocess.check_output(
        [sys.executable, "-c", script], cwd=tmp_path / "site", text=True
    )

    assert shown.startswith(str(tmp_path.resolve() / "site"))
    assert "From a wheel." in shown


def test_python_gets_the_text_and_the_images():
    document = library.decode(SAMPLE, strategy="fast")

    assert document.text.startswith("Orchard report\n\nThe harvest rose")
    assert document.read(document.children[1]).startswith(b"\x89PNG")
    assert [(w.code, w.page_number) for w in document.warnings] == [("ocr-skipped", 2)]


def test_python_is_told_of_a_bad_option_and_of_text_that_is_not_there(folder):
    with pytest.raises(ValueError, match="no option named section-stratgy"):
        library.decode(SAMPLE, section_stratgy="heading")
    with pytest.raises(ValueError, match=r"broken\.pdf was not decoded: The file is damaged"):
        _ = library.decode(folder / "broken.pdf").text


def test_a_folder_counts_revisions_and_keeps_the_last_good_one(tmp_path):
    file, out = tmp_path / "a.txt", tmp_path / "out"

    def decoded(data, **options):
        file.write_bytes(data)
        document = library.decode(file, out, **options)
        return document.revision, sorted(path.name for path in out.glob("doc/*/*"))

    assert decoded(b"One.") == decoded(b"One.") == (1, ["1", "manifest.json"])
    assert decoded(b"One.", keep_source=True) == (2, ["2", "manifest.json"])
    assert decoded(b"") == (3, ["2", "manifest.json"])
    assert next(out.glob("doc/*/2/source")).read_bytes() == b"One."
    assert decoded(b"Two.") == (4, ["4", "manifest.json"])
    next(out.glob("doc/*/manifest.json")).write_text("{")
    assert decoded(b"Two.") == (5, ["5", "manifest.json"])


def test_text_read_in_another_encoding_is_another_revision(tmp_path):
    (file := tmp_path / "a.txt").write_text("Crème brûlée is on the menu.", "utf-8")
    wrong = library.decode(file, tmp_path, encoding="latin-1")

    right = library.decode(file, tmp_path)

    assert (wrong.revision, right.revision, right.text) == (1, 2, file.read_text("utf-8"))


def test_an_encoding_that_a_byte_order_mark_overrules_makes_no_new_revision(tmp_path):
    (file := tmp_path / "a.txt").write_text("Café", encoding="utf-8-sig")

    documents = [library.decode(file, tmp_path / "out", encoding="latin-1") for _ in range(2)]

    assert [(each.revision, each.text) for each in documents] == [(1, "Café")] * 2
