"""Small files as people save them, each with what it must decode to (model-labelled)."""

import html
import json
import re

import pytest

from docflow.model.elements import Element, Page
from tests.support.reading import CASES, read


def normal(text):
    return " ".join(html.unescape(text).split())


def pages_with_text(items):
    number = None
    for item in items:
        if isinstance(item, Page):
            number = item.number
        elif isinstance(item, Element) and item.text:
            yield number


@pytest.mark.parametrize(
    "case", json.loads((CASES / "cases.json").read_bytes()), ids=lambda c: c["file"]
)
def test_a_file_decodes_to_what_a_person_sees(case):
    reading = read(CASES / case["file"])

    rest = text = normal(reading.text)
    assert [passage for passage in case.get("contains", []) if passage not in text] == []
    assert [passage for passage in case.get("absent", []) if passage in text] == []
    assert [pattern for pattern in case.get("matches", []) if not re.search(pattern, text)] == []
    for passage in case.get("order", []):
        _, found, rest = rest.partition(passage)
        assert found == passage
    assert [row for row in case.get("rows", []) if row not in reading.rows] == []
    assert set(case.get("pages", [])) <= set(pages_with_text(reading.items))
    assert len(reading.pictures) >= case.get("images", 0)
