"""Each input decodes to exactly what `expected/` holds. `make golden` rewrites those files.

What Tesseract and LibreOffice give differs between their releases, so a file that needs one is
compared only where the release is the one in `programs.json`.
"""

import json
import os
import re
import subprocess
from functools import cache
from pathlib import Path

import pytest

import docflow
from docflow.decoding.tasks import Decode, ReadRange
from docflow.decoding.worker import perform
from docflow.model.manifest import Manifest, Revision
from docflow.model.options import Limits
from docflow.reading.formats import FORMATS
from docflow.reading.programs import LIBREOFFICE, TESSERACT
from tests.golden.snapshot import snapshot, snapshot_of
from tests.support.reading import CASES

HERE = Path(__file__).parent
IS_UPDATING = bool(os.environ.get("UPDATE_GOLDEN"))
FILES = sorted(
    file
    for file in (*CASES.iterdir(), *(HERE / "inputs").rglob("*"))
    if file.is_file() and file.name != "cases.json"
)
NEEDS = {
    TESSERACT: r"scan|notice\.",
    LIBREOFFICE: r"\.(doc|f?odt|rtf|ppt|f?odp|fods)$|rents-2003|uncalculated",
}
VARIATIONS = {
    "rules.docx+heading": {"section_strategy": "heading"},
    "rules.html+size": {"section_strategy": "size", "section_max_size": 150},
    "rents.xlsx+element-type": {"section_strategy": "element-type", "section_within_pages": True},
    **{
        f"{name}+markdown": {"text_format": "markdown"}
        for name in ("guide.html", "rules.docx", "rules.pptx", "rents.xlsx")
    },
}


@cache
def release_of(program):
    said = subprocess.check_output([program.locate(), "--version"], text=True)
    return re.search(r"\d+\.\d+", said)[0]


def compare(name, actual):
    expected = HERE / "expected" / f"{name}.txt"
    if IS_UPDATING:
        expected.write_bytes(actual.encode())
    assert actual == expected.read_bytes().decode()


def test_every_format_has_an_input_and_every_expected_file_a_test():
    expected = {path.stem: path.read_text("utf-8") for path in (HERE / "expected").iterdir()}

    kinds = {json.loads(text.splitlines()[1])["kind"] for text in expected.values()}

    assert kinds == {each.kind for each in FORMATS}
    assert expected.keys() == {file.name for file in FILES} | VARIATIONS.keys()


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_a_file_decodes_to_its_golden_output(file):
    releases = json.loads((HERE / "programs.json").read_text())
    for program, names in NEEDS.items():
        if re.search(names, file.name) and release_of(program) != releases[program.name]:
            pytest.skip(f"The golden output is that of {program.name} {releases[program.name]}")

    compare(file.name, snapshot(file))


@pytest.mark.parametrize("name", VARIATIONS)
def test_an_option_gives_its_golden_output(name):
    compare(name, snapshot(HERE / "inputs" / name.partition("+")[0], **VARIATIONS[name]))


def test_a_long_pdf_read_in_ranges_gives_the_same_as_read_whole(tmp_path):
    file = HERE / "inputs/handbook.pdf"
    whole = docflow.decode(file, tmp_path / "whole")
    revision = Revision.from_model(whole)
    task = {"path": file, "revision": revision.spec, "limits": Limits()}
    ranges = {
        tmp_path / str(pages): pages for pages in ((1, 2), (3, 37), (38, len(whole.children)))
    }

    for part, pages in ranges.items():
        perform(ReadRange(**task, pages=pages, part=part), tmp_path)
    outcome = perform(Decode(**task, root=tmp_path, parts=tuple(ranges)), tmp_path)
    joined = Manifest.from_outcome(revision, outcome)

    assert snapshot_of(joined, tmp_path) == snapshot_of(whole, tmp_path / "whole")
