"""No file is left out in silence, and a name that a command prints can be typed back."""

import json
import os
from pathlib import Path
from unicodedata import normalize

import pytest

from docflow.cli.main import main
from tests.integration.test_triggers import inline
from tests.support import serving


@pytest.fixture
def folder(tmp_path):
    """Three files to read, three paths to name as skipped, and some to pass over."""
    for name in ("in/own/a.txt", "in/z.txt", "elsewhere/b.txt", "private.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"The text of {name}.")
    folder = tmp_path / "in"
    for name in ("Icon\r", "Thumbs.db", "Desktop.ini", "~$z.docx"):
        (folder / name).write_bytes(b"\0\1")
    links = {"linked": "../elsewhere", "alias": "own", "loop": ".", "up": "..", "broken": "gone"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    os.mkfifo(folder / "pipe")
    return folder


def skipped(output):
    return sorted(Path(s.split()[1]).name for s in output.splitlines() if s.startswith("skipped"))


def test_decode_follows_links_and_names_what_it_cannot_read(folder, tmp_path):
    result = serving.docflow("decode", folder, "--out", tmp_path / "out")

    assert (result.returncode, skipped(result.stdout)) == (1, ["broken", "pipe", "up"])
    assert "3 of 6 files decoded." in result.stdout
    assert f"{folder}/linked/b.txt" in result.stdout


def test_run_goes_on_past_a_name_with_a_line_break(folder):
    (folder / "a\rb.txt").write_text("Text.")

    result = serving.docflow("run", folder, "--json")

    documents = json.loads(result.stdout)["documents"]
    assert sorted(each["file_name"] for each in documents) == ["a.txt", "b.txt", "z.txt"]
    assert (result.returncode, skipped(result.stderr)) == (
        1,
        ["a\\x0db.txt", "broken", "pipe", "up"],
    )


def test_upload_keeps_each_files_own_key_and_names_the_rest(stack, docflow, folder, tmp_path):
    (folder / "a\rb.txt").write_text("Text.")
    (tmp_path / "empty").mkdir()

    shown = docflow("upload", folder, tmp_path / "empty", code=1)

    stack.run_until_idle()
    keys = sorted(entry.source.key for entry in stack.client.documents())
    assert keys == ["in/linked/b.txt", "in/own/a.txt", "in/z.txt"]
    assert skipped(shown) == ["a\\x0db.txt", "broken", "pipe", "up"]


def test_names_that_are_not_text_get_keys_of_their_own(stack, docflow, tmp_path):
    (folder := tmp_path / "in").mkdir()
    for name in (b"caf\xe8.txt", b"caf\xe9.txt", b"caf\x01.txt", b"caf.txt"):
        (folder / os.fsdecode(name)).write_text("Text.")

    docflow("upload", folder)

    stack.run_until_idle()
    names = {entry.file_name for entry in stack.client.documents()}
    assert names == {"caf%E8.txt", "caf%E9.txt", "caf%01.txt", "caf.txt"}


@pytest.mark.parametrize(("call", "name"), [("iterdir", "shut"), ("open", "a.txt")])
def test_what_may_not_be_read_is_skipped_by_name(docflow, tmp_path, monkeypatch, call, name):
    (tmp_path / "shut").mkdir()
    for each in ("shut/a.txt", "z.txt"):
        (tmp_path / each).write_text("Text.")
    allowed = getattr(Path, call)

    def denied(path, *arguments, **how):  # File modes would not stop root.
        if path.name == name:
            raise PermissionError(13, "Permission denied")
        return allowed(path, *arguments, **how)

    monkeypatch.setattr(Path, call, denied)
    shown = docflow("upload", tmp_path, code=1)

    assert skipped(shown) == [name]
    assert "Permission denied" in shown
    assert "1 uploaded, 1 skipped" in shown


def test_a_users_own_doc_folder_is_read_and_only_decoded_documents_are_not(
    tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    Path("doc").mkdir()
    Path("doc/guide.md").write_text("# Guide")

    for _ in range(2):
        assert main(["decode", ".", "--out", "."]) == 0
        assert "1 of 1 file decoded." in capsys.readouterr().out


@pytest.mark.parametrize(
    "key",
    [
        normalize("NFD", "café.txt"),
        "été/" + normalize("NFD", "café.txt"),
        "two  spaces.txt",
        " ends.txt ",
        "10.15\u202fAM\t\x1b[2J.txt",
        "back\\x41slash.txt",
    ],
    ids=ascii,
)
def test_a_key_can_be_typed_as_it_is_listed(stack, docflow, key):
    document_id = stack.decode(key, b"Found.").id

    listed = docflow("ls").splitlines()[0]

    shown = listed.removeprefix("decoded  ").removesuffix(f"  default/default  {document_id}")
    assert (shown.isprintable(), shown.strip()) == (True, shown)
    assert docflow("cat", normalize("NFC", shown)) == "Found."


def test_of_two_keys_that_look_alike_the_one_that_was_typed_is_meant(stack):
    for form in ("NFC", "NFD"):
        stack.decode(normalize(form, "café.txt"), form.encode())

    assert [stack.client.text(normalize(f, "café.txt")) for f in ("NFC", "NFD")] == ["NFC", "NFD"]


def test_an_inline_document_and_one_of_another_bucket_are_listed_by_names_that_work(stack, docflow):
    stack.aws.s3.create_bucket(Bucket="old")
    stack.aws.s3.put_object(Bucket="old", Key="a.txt", Body=b"Old.")
    stack.grants["DecoderRole"] += [(f"s3:{action}", "*") for action in ("GetObject", "ListBucket")]
    stack.send(
        {"source": "aws.s3", "detail": {"bucket": {"name": "old"}, "object": {"key": "a.txt"}}}
    )
    stack.send(inline(b"Inline.", id="a.txt"))
    stack.run_until_idle()

    names = [line.split()[1] for line in docflow("ls").splitlines()[:-1]]

    assert [docflow("cat", name) for name in names] == ["Old.", "Inline."]


@pytest.mark.parametrize(
    "terminal",
    [
        {"PYTHONIOENCODING": "latin-1"},
        {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"},
    ],
    ids=["latin-1", "ascii"],
)
@pytest.mark.slow
def test_a_terminal_that_is_not_utf_8_gets_escapes_that_can_be_typed_back(tmp_path, terminal):
    (file := tmp_path / "報告😀.txt").write_text("Found.")
    with serving.serving() as (endpoint, _):

        def docflow(*arguments):
            done = serving.docflow(*arguments, "--endpoint", endpoint, env=os.environ | terminal)
            assert (done.returncode, "Traceback" in done.stderr) == (0, False)
            return done.stdout

        docflow("upload", file, "--wait")
        shown = docflow("ls").split()[1]

        assert (shown, docflow("cat", shown)) == ("\\u5831\\u544a\\U0001f600.txt", "Found.")


@pytest.mark.parametrize("flags", [(), ("--json",)])
def test_status_exits_1_for_a_rejected_file(stack, docflow, flags):
    stack.decode("good.txt", b"Good.")
    stack.decode("bad.txt", b"")

    docflow("status", "good.txt", *flags)
    assert "empty" in str(docflow("status", "bad.txt", *flags, code=1))
