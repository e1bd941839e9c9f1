import json
from base64 import b64encode
from io import BytesIO

import pytest
from PIL import Image

from docflow.model.errors import Rejected
from tests.support.reading import read

Image.new("RGB", (4, 3)).save(_file := BytesIO(), "PNG")
PNG = b64encode(_file.getvalue()).decode()


def notebook(*cells, **options):
    return read("a.ipynb", json.dumps({"cells": cells, "nbformat": 4}), **options)


def code(*outputs, **fields):
    return {"cell_type": "code", "source": "run()", "outputs": outputs, **fields}


def display(**forms):
    return {
        "output_type": "display_data",
        "data": {k.replace("_", "/"): v for k, v in forms.items()},
    }


@pytest.mark.parametrize(
    ("outputs", "shown"),
    [
        ([{"output_type": "stream", "text": t} for t in (["a: 1"], "\ra: 2\n", "b")], "a: 2\nb"),
        ([{"ename": "E", "traceback": ["\x1b[0;31mKeyError\x1b[0m", "'a'"]}], "KeyError\n'a'"),
        ([{"ename": "KeyError", "evalue": "'a'", "traceback": []}], "KeyError: 'a'"),
        ([display(text_plain="<HTML object>", text_html="<b>12</b> mm")], "12 mm"),
        ([display(text_plain="Chart", text_html="<script>draw()</script>")], "Chart"),
        ([display(text_plain="<Markdown object>", text_markdown="**Wet**")], "Wet"),
        ([display(text_plain="x**2", text_latex="$x^2$")], "x^2"),
        ([display(text_latex="Area: $x^2$")], "Area: $x^2$"),
        ([display(text_plain="4"), display(text_plain="<IPython.display.SVG object>")], "4"),
        ([display(application_json={"a": 1}, text_plain="<JSON object>")], '{"a": 1}'),
        ([display(text_plain="half an emoji \ud83d")], "half an emoji \ufffd"),
    ],
)
def test_an_output_is_given_once_as_jupyter_shows_it(outputs, shown):
    reading = notebook(code(*outputs))

    assert (reading.texts, reading.notices) == (["run()", shown], [])


def test_the_pictures_of_outputs_and_of_markdown_are_stored():
    markdown = {"cell_type": "markdown", "source": "![](attachment:a%20b.png)"}
    markdown["attachments"] = {"a b.png": {"image/png": PNG}}

    reading = notebook(markdown, code(display(image_png=PNG + "\n", text_plain="<Figure>")))

    assert ([p.width for p in reading.pictures], reading.texts) == ([4, 4], ["run()"])


@pytest.mark.parametrize(
    ("metadata", "texts"),
    [
        ({"tags": ["remove-cell"]}, []),
        ({"tags": ["remove_input"]}, ["12"]),
        ({"tags": ["remove-output"]}, ["run()"]),
        ({"tags": ["hide-input"], "jupyter": {"source_hidden": True}}, ["run()", "12"]),
    ],
)
def test_a_removed_cell_is_hidden_and_a_folded_one_is_not(metadata, texts):
    cell = code(display(text_plain="12"), metadata=metadata)

    reading, kept = notebook(cell), notebook(cell, hidden="keep")

    assert (reading.texts, bool(reading.notices)) == (texts, len(texts) < 2)
    assert (kept.texts, kept.notices) == (["run()", "12"], [])


def test_a_notebook_of_version_3_is_read():
    cells = [{"cell_type": "heading", "level": 2, "source": ["Rain"]}]
    cells += [{"cell_type": "code", "input": ["6*2"], "outputs": [{"text": ["12"]}]}]

    reading = read("a.ipynb", json.dumps({"worksheets": [{"cells": cells}]}))

    assert reading.texts == ["Rain", "6*2", "12"]


@pytest.mark.parametrize("text", ['{"cells": [', "[1]", '{"a": 1}'])
def test_what_is_no_notebook_is_corrupt(text):
    with pytest.raises(Rejected) as refusal:
        read("a.ipynb", text)
    assert refusal.value.code == "corrupt"
