"""Files that hang, crash or exhaust the process that reads them."""

import json
import pickle
import re
import subprocess
import sys

import psutil
import pytest

from docflow.decoding.supervisor import Supervisor
from docflow.decoding.tasks import Decode
from docflow.local.event_sources import LocalContext
from docflow.model.options import Limits, Options
from docflow.model.outcome import RevisionSpec
from tests.support.office import word_file
from tests.support.printing import pdf, typed
from tests.support.reading import CASES


@pytest.fixture
def supervisor(tmp_path):
    supervisor = Supervisor(tmp_path, (sys.executable, "-m", "tests.support.unruly_worker"))
    yield supervisor
    supervisor.close()


def ended(stack, order, seconds=900):
    document_id = stack.put(f"{len(stack.function.tasks)}.txt", order.encode())
    answer = stack.function.invoke(stack.uploads.receive(), LocalContext(seconds, 1024))
    assert answer == {"batchItemFailures": []}
    return stack.manifest(document_id)


def report(stack):
    return json.loads(stack.text(ended(stack, "behave").id))


def is_running(pid):
    try:
        psutil.Process(pid).wait(1)
    except psutil.TimeoutExpired:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        pass
    return False


@pytest.mark.parametrize(
    ("order", "code"),
    [("crash", "crashed"), ("swell", "out-of-memory"), ("start-what-swells", "out-of-memory")],
)
def test_a_poison_file_ends_with_a_reason_and_the_next_file_decodes(stack, tmp_path, order, code):
    manifest = ended(stack, order)

    assert (manifest.status, manifest.error.code) == ("failed", code)
    assert list(tmp_path.iterdir()) == []
    assert ended(stack, "behave").status == "decoded"


def test_a_file_that_hangs_is_stopped_with_the_programs_that_it_started(stack, tmp_path_factory):
    note = tmp_path_factory.mktemp("hang") / "pid"
    report(stack)

    manifest = ended(stack, f"hang {note}", seconds=3)

    assert (manifest.status, manifest.error.code) == ("failed", "timeout")
    assert not is_running(int(note.read_text()))
    assert ended(stack, "behave").status == "decoded"


def test_the_worker_stays_warm_and_leaves_no_file_behind(stack, tmp_path):
    assert report(stack)["pid"] == report(stack)["pid"]
    assert stack.decode("a.docx", word_file("Text.")).status == "decoded"
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


@pytest.mark.parametrize("name", ["docx-footnotes-a.docx", "formats/slide-notes-unmarked-a.pptx"])
def test_a_plain_office_file_makes_the_worker_import_no_heavy_library(name, tmp_path):
    revision = RevisionSpec(id="a", revision=1, file_name=name, kind=None, options=Options())
    task = Decode(path=CASES / name, revision=revision, limits=Limits(), root=tmp_path)
    (home := tmp_path / "home").mkdir()
    command = [sys.executable, "-X", "importtime", "-m", "docflow.decoding.worker", home]

    run = subprocess.run(command, input=pickle.dumps(task), capture_output=True, check=True)

    imported = {line.split()[-1] for line in run.stderr.decode().splitlines()}
    assert json.loads(run.stdout)["status"] == "decoded"
    assert "lxml" in imported
    assert not home.exists()
    assert imported.isdisjoint({"pydantic", "PIL", "magic", "chardet", "olefile"})


def test_a_worker_that_died_between_documents_is_replaced(stack):
    first = report(stack)["pid"]
    psutil.Process(first).kill()
    while psutil.Process(first).status() != psutil.STATUS_ZOMBIE:
        pass

    assert report(stack)["pid"] != first


def test_the_worker_is_not_handed_credentials(stack, monkeypatch):
    for name in (
        "AWS_SECRET_ACCESS_KEY",
        "AWS_SESSION_TOKEN",
        "AWS_CONTAINER_AUTHORIZATION_TOKEN",
        "HF_TOKEN",
    ):
        monkeypatch.setenv(name, "hush")

    environment = report(stack)["environment"]

    assert "PATH" in environment
    assert "hush" not in environment.values()


def test_a_fault_in_a_reader_is_failed_and_the_other_reader_rescues_the_file(stack, docflow):
    manifest = ended(stack, "raise a secret")

    assert (manifest.status, manifest.error.code) == ("failed", "reader-error")
    assert "secret" not in manifest.error.message
    assert stack.announced() == [("Failed", 1)]

    command = re.search("`docflow (.*?)`", manifest.error.message)[1]
    docflow(*command.split())
    stack.run_until_idle()

    assert [event["text"] for event in stack.text_events()] == ["raise a secret"]


@pytest.mark.usefixtures("two_pages_a_range")
def test_a_fault_in_a_page_range_is_retried_and_then_fails_the_document(stack):
    pages = ("One.", "Two.", "raise here", "Four.", "Five.")

    manifest = stack.decode("a.pdf", pdf(*map(typed, pages)))

    assert (manifest.status, manifest.error.code) == ("failed", "reader-error")
    assert [getattr(task, "pages", None) for task in stack.function.tasks].count((3, 4)) == 3
    assert (stack.announced(), stack.text_events()) == ([("Failed", 1)], [])
