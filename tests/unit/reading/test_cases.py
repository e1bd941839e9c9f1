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


ALL = [
    pytest.param(listing.parent, case, id=case["file"])
    for listing in sorted(CASES.rglob("cases.json"))
    for case in json.loads(listing.read_bytes())
]


@pytest.mark.parametrize(("folder", "case"), ALL)
def test_a_file_decodes_to_what_a_person_sees(folder, case):
    reading = read(folder / case["file"])

    rest = text = normal(reading.text)
    assert [passage for passage in case.get("contains", []) if passage not in text] == []
    assert [passage for passage in case.get("absent", []) if passage in text] == []
    assert [pattern for pattern in case.get("matches", []) if not re.search(pattern, text)] == []
    assert [passage for passage in case.get("once", []) if text.count(passage) != 1] == []
    assert bool(reading.notices) == case.get("warns", bool(reading.notices))
    for passage in case.get("order", []):
        _, found, rest = rest.partition(passage)
        assert found == passage
    assert [row for row in case.get("rows", []) if row not in reading.rows] == []
    assert set(case.get("pages", [])) <= set(pages_with_text(reading.items))
    assert len(reading.pictures) >= case.get("images", 0)
