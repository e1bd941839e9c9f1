"""The real image. `SAM_PARAMETERS="Variant=standard" make test-container` tests another one."""

import os
import re
import subprocess

import pytest
import yaml

from tests.container.scans import GERMAN, RUSSIAN, clean_scan
from tests.support.office import saved_as, word_file, workbook_file
from tests.support.reading import CASES
from tests.support.serving import ROOT, SAMPLE

PARAMETERS = os.environ.get("SAM_PARAMETERS", "Variant=full")
OVERRIDES = dict(pair.split("=", 1) for pair in PARAMETERS.split())
LACKING = {
    "full": set(),
    "standard": {"parts of unstructured"},
    "light": {"parts of unstructured", "LibreOffice", "Tesseract"},
}[OVERRIDES.get("Variant", "full")]
os.environ["SAM_CLI_TELEMETRY"] = "0"


@pytest.fixture(scope="session")
def built_template(tmp_path_factory):
    folder = tmp_path_factory.mktemp("build")
    command = ["sam", "build", "--build-dir", folder, "--parameter-overrides", PARAMETERS]
    subprocess.run(command, cwd=ROOT, check=True)
    return folder / "template.yaml"


@pytest.fixture(scope="session")
def image(built_template):
    resources = yaml.safe_load(built_template.read_text())["Resources"]
    return resources["DecoderFunction"]["Properties"]["ImageUri"]


@pytest.fixture(scope="session")
def documents(tmp_path_factory):
    """By name: a file's bytes, a passage of its text, and what a smaller image may lack for it."""
    memo = tmp_path_factory.mktemp("documents") / "memo.docx"
    memo.write_bytes(word_file("Pets are not allowed."))
    scan = (CASES / "pdf-turned-scan-a.pdf").read_bytes()
    documents = {
        "report.pdf": (SAMPLE.read_bytes(), "<td>Apples</td><td>42</td>", None),
        "scan.pdf": (scan, "The water meter is behind the kitchen door", "Tesseract"),
        "german.png": (clean_scan(GERMAN), GERMAN[0], "Tesseract"),
        "russian.png": (clean_scan(RUSSIAN), RUSSIAN[0], "Tesseract"),
        "memo.doc": (saved_as(memo, "doc").read_bytes(), "Pets are not allowed.", "LibreOffice"),
        "memo.docx": (memo.read_bytes(), "Pets are not allowed.", None),
        "stock.xlsx": (workbook_file(["Part", "Count"], ["Hinge", 7]), "<td>Hinge</td>", None),
        "guide.rst": (b"Guide\n=====\n\nTurn the *key*.\n", "Turn the key.", None),
    }
    return documents | {
        "unstructured.pdf": (SAMPLE.read_bytes(), "Apples", "parts of unstructured"),
        "unstructured.docx": documents["memo.docx"],
        "unstructured.xlsx": (*documents["stock.xlsx"][:2], "parts of unstructured"),
    }


def metadata_for(name):
    return {"reader": "unstructured"} if name.startswith("unstructured") else {}


@pytest.fixture
def check(documents):
    def check(name, manifest, read):
        _, passage, needs = documents[name]
        assert manifest.options.reader == metadata_for(name).get("reader", "native")
        if needs in LACKING:
            assert (manifest.status, manifest.error.code) == ("failed", "missing-program")
            assert needs in manifest.error.message
        else:
            assert (manifest.status, manifest.error) == ("decoded", None)
            text = "".join(read(child.key).decode() for child in manifest.published)
            if manifest.options.text_format == "markdown":
                passage, text = (re.sub(r"</?td>|\W", "", each) for each in (passage, text))
            assert passage in text

    return check
