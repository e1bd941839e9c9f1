import ast
import json
import os
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from docflow.reading.partitioning import loading, tagger
from tests.support.reading import CASES, read

UNSTRUCTURED = Path(find_spec("unstructured").origin).parent

# Every attempt to reach a host or start a program is recorded and stopped before it happens.
FRESH_PROCESS = """
import json, sys, threading
attempts = []
def refuse(event, arguments):
    is_probe = event == "subprocess.Popen" and "nvidia-smi" in str(arguments[0])
    if is_probe or event in ("socket.getaddrinfo", "socket.connect"):
        attempts.append(event)
        raise OSError("refused")
sys.addaudithook(refuse)
from tests.support.reading import read
native = [read(path).text for path in sys.argv[1:]]
loaded_by_native = [name for name in sys.modules if name.startswith("unstructured")]
texts = [read(path, reader="unstructured").text for path in sys.argv[1:]]
for thread in set(threading.enumerate()) - {threading.current_thread()}:
    thread.join(5)
from unstructured.utils import _telemetry_opt_out
print(json.dumps({"attempts": attempts, "opted_out": _telemetry_opt_out(), "read": all(texts),
                  "modules": list(sys.modules), "loaded_by_native": loaded_by_native}))
"""


def imports(path):
    """(module, name) for each import in a file, those inside functions too."""
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield from ((node.module or "", alias.name) for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from ((alias.name, "") for alias in node.names)


def test_the_replaced_module_is_unstructureds_only_way_to_spacy_and_we_offer_all_it_asks():
    files = [
        p
        for p in UNSTRUCTURED.rglob("*.py")
        if any(w in p.read_text() for w in ("spacy", "tokenize"))
    ]
    found = {(path, module, name) for path in files for module, name in imports(path)}
    users = {path for path, module, _ in found if module.split(".")[0] == "spacy"}
    asked = {name for _, module, name in found if module == loading.TAGGER_MODULE}
    assert users == {UNSTRUCTURED.parent / f"{loading.TAGGER_MODULE.replace('.', '/')}.py"}
    assert asked == {"pos_tag", "sent_tokenize", "word_tokenize"}


def test_unstructured_asks_our_tagger():
    loading.prepare_import()
    from unstructured.partition import text_type

    assert text_type.pos_tag is tagger.pos_tag
    assert text_type.contains_verb("No verb here.")
    assert not text_type.contains_verb("It has one")


def test_only_its_own_reader_imports_unstructured_and_that_loads_no_model_and_reports_nothing():
    names = ("docx-list-numbers-a.docx", "html-pre-a.html", "txt-prose-with-commas-a.txt")
    opt_outs = ("DO_NOT_TRACK", "SCARF_NO_ANALYTICS", "UNSTRUCTURED_DISABLE_NOTICE")
    done = subprocess.run(
        [sys.executable, "-c", FRESH_PROCESS, *(CASES / name for name in names)],
        env={name: value for name, value in os.environ.items() if name not in opt_outs},
        cwd=CASES.parents[1],
        capture_output=True,
        check=True,
    )
    seen = json.loads(done.stdout)
    assert seen["read"]
    assert seen["loaded_by_native"] == []
    assert {"torch", "spacy"}.isdisjoint(seen["modules"])
    assert "unstructured.partition.text_type" in seen["modules"]
    assert seen["opted_out"]
    assert seen["attempts"] == []


def test_the_word_list_serves_only_the_checks_that_are_off():
    users = {
        path.name
        for path in UNSTRUCTURED.rglob("*.py")
        if "english_words" in path.read_text()
        for module, _ in imports(path)
        if module == loading.WORD_LIST_MODULE
    }
    assert users == {"text_type.py"}
    reading = read("a.txt", "Die Schleuse ist geöffnet.", reader="unstructured")
    assert reading.elements[0].category == "NarrativeText"


def test_importing_docflow_leaves_the_program_as_it_was():
    script = """
import os, sys
before = dict(os.environ)
import docflow, docflow.client.flows, docflow.reading.dispatch, docflow.reading.hi_res
docflow.Client
print(os.environ == before, [name for name in sys.modules if name.startswith("unstructured")])
"""
    clean = {"PATH": os.environ["PATH"], "PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", script], env=clean) == b"True []\n"
