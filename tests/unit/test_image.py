"""What can be checked of the decoder's image without building it."""

import re

import pytest

from tests.support.serving import ROOT


def locked(variant):
    return set(re.findall(r"(?m)^([\w-]+)==", (ROOT / f"requirements/{variant}.txt").read_text()))


@pytest.mark.parametrize("variant", ["standard", "full"])
def test_an_image_with_ocr_can_download_and_run_pp_ocr(variant):
    assert {"huggingface-hub", "numpy", "onnxruntime", "pyyaml"} <= locked(variant)
    assert "rapidocr" not in locked(variant)


def test_the_standard_image_has_none_of_the_large_libraries():
    assert not {"torch", "transformers", "numba", "opencv-python", "spacy"} & locked("standard")


def test_the_modules_that_download_the_weights_import_no_others():
    dockerfile = (ROOT / "functions/decoder/Dockerfile").read_text()
    copied = re.findall(r"layers/core/(docflow/\S+)\.py", dockerfile)
    code = "".join((ROOT / f"layers/core/{module}.py").read_text() for module in copied)

    imported = re.findall(r"(?:from|import) (docflow\S*)", code)

    assert "docflow/reading/ocr/weights" in copied
    assert {module.replace(".", "/") for module in imported} <= set(copied)


def test_what_the_dockerfile_imports_exists():
    text = (ROOT / "functions/decoder/Dockerfile").read_text()
    statements = re.findall(r"from docflow[\w.]* import \w+(?:, \w+)*", text)
    assert len(statements) >= 3
    for statement in statements:
        exec(statement, {})
