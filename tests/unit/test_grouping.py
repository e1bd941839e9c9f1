import json
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docflow.grouping.tree import write_tree
from docflow.model.elements import Category, Element, Page, Picture, ReadWarning, Table
from docflow.model.manifest import Manifest, Origin, Revision
from docflow.model.options import Options, SectionStrategy
from docflow.model.text import sanitize_text
from docflow.rendering import plain


def heading(text, level=1):
    return Element(Category.TITLE, text, level)


def prose(text):
    return Element(Category.NARRATIVE_TEXT, text)


def table(text):
    return Element(Category.TABLE, Table([[text]], header_rows=0))


def picture(data=b"pixels"):
    return Element(Category.IMAGE, Picture(data, "image/jpeg", 8, 6), bbox=(1, 2, 3, 4))


def grouped(items, **options):
    origin = Origin(bucket="b", key="k", size=1)
    chosen = Options().with_overrides(options)
    revision = Revision(id="d", revision=1, file_name="k", title="k", options=chosen, source=origin)
    has_pages = any(isinstance(item, Page) for item in items)
    with tempfile.TemporaryDirectory() as folder:
        outcome = write_tree(iter(items), has_pages, revision.spec, Path(folder))
        manifest = Manifest.from_outcome(revision, outcome)
        stored = {c.id: Path(folder, c.key).read_bytes() for c in manifest.children}
        lines = Path(folder, manifest.elements_key).read_bytes().splitlines()
    return SimpleNamespace(
        children=manifest.children,
        published=manifest.published,
        warnings=manifest.warnings,
        stored=stored,
        texts=[stored[child.id].decode() for child in manifest.published],
        elements=[json.loads(line) for line in lines],
    )


ITEMS = [prose("aa"), heading("B"), prose("cccc"), table("t"), table("u"), prose("d")]
T, U = (f"<table><tr><td>{cell}</td></tr></table>" for cell in "tu")


@pytest.mark.parametrize(
    ("options", "sections"),
    [
        ({}, [f"aa B cccc {T} {U} d"]),
        ({"section_strategy": "heading"}, ["aa", f"B cccc {T} {U} d"]),
        ({"section_strategy": "element-type"}, ["aa B cccc", f"{T} {U}", "d"]),
        ({"section_strategy": "count", "section_element_count": 4}, [f"aa B cccc {T}", f"{U} d"]),
        ({"section_strategy": "size", "section_max_size": 8}, ["aa B", "cccc", T, U, "d"]),
        ({"section_strategy": "size", "section_max_size": 73}, [f"aa B cccc {T}", f"{U} d"]),
        (
            {"section_strategy": "size", "section_max_size": 2},
            ["aa", "B", "cccc", T, U, "d"],
        ),
    ],
)
def test_where_each_strategy_starts_a_section(options, sections):
    assert grouped(ITEMS, **options).texts == [text.replace(" ", "\n\n") for text in sections]


def test_a_deeper_heading_is_a_child_of_the_enclosing_one():
    items = [
        prose("intro"),
        heading("A"),
        heading("B", 3),
        heading("C", 2),
        heading("D", 3),
        heading("E"),
    ]

    children = grouped(items, section_strategy="heading").children

    titles = {child.id: child.title for child in children}
    assert [(titles.get(c.parent_id), "/".join(c.heading_path)) for c in children] == [
        (None, ""),
        (None, "A"),
        ("A", "A/B"),
        ("A", "A/C"),
        ("C", "A/C/D"),
        (None, "E"),
    ]


def test_pages_ignore_the_strategy_unless_it_is_to_apply_within_them():
    items = [Page(1), heading("A"), prose("a"), heading("B", 2), Page(2, "Costs"), prose("b")]

    assert grouped(items, section_strategy="heading").texts == ["A\n\na\n\nB", "b"]
    within = grouped(items, section_strategy="heading", section_within_pages=True)
    assert within.texts == ["A\n\na", "B", "b"]
    first, _, _, second, last = within.children
    assert [c.parent_id for c in within.published] == [first.id, first.id, second.id]
    assert (first.published, second.title, last.heading_path) == (False, "Costs", ("A", "B"))


def test_a_page_without_text_keeps_its_number_its_images_and_an_empty_object():
    result = grouped(
        [Page(1), prose(" \0"), picture(), Page(2), ReadWarning("odd", "Odd."), prose("b")]
    )

    page, image, second = result.children
    assert (page.page_number, page.published, result.stored[page.id]) == (1, False, b"")
    assert (image.parent_id, image.kind, image.bbox) == (page.id, "image/jpeg", (1, 2, 3, 4))
    assert image.key == "doc/d/1/image-0001.jpg"
    assert second.char_offset == 0
    assert [(w.code, w.page_number) for w in result.warnings] == [("odd", 2)]


def test_a_document_without_text_says_so():
    assert [warning.code for warning in grouped([picture()]).warnings] == ["no-text"]


def test_a_repeated_picture_is_stored_once():
    result = grouped([Page(1), picture(), Page(2), picture(), picture(b"other")])

    keys = [child.key[-14:] for child in result.children if child.document_type == "image"]
    assert keys == ["image-0001.jpg", "image-0001.jpg", "image-0003.jpg"]


texts = st.text(st.characters(codec=None) | st.sampled_from("ab \r\n😀\ud800"), max_size=12)
elements = st.one_of(
    st.builds(prose, texts),
    st.builds(table, texts),
    st.builds(heading, texts, st.integers(1, 4)),
    st.builds(picture, st.binary(min_size=1, max_size=2)),
)
paged = st.lists(st.lists(elements, max_size=5), min_size=1, max_size=4).map(
    lambda pages: [item for number, on in enumerate(pages, 1) for item in (Page(number), *on)]
)
documents = st.lists(elements, max_size=12) | paged
options = st.fixed_dictionaries(
    {
        "section_element_count": st.integers(1, 4),
        "section_max_size": st.integers(1, 30),
        "section_within_pages": st.booleans(),
    }
)
every_strategy = pytest.mark.parametrize("strategy", get_args(SectionStrategy))


@every_strategy
@given(documents, options)
def test_every_element_is_kept_once_in_order_and_its_offsets_slice_it_out(strategy, items, options):
    result = grouped(items, section_strategy=strategy, **options)

    given_elements = [item for item in items if isinstance(item, Element)]
    sliced = [
        (
            e["category"],
            result.stored[e["child_id"]].decode()[e["char_offset"] :][: e["char_length"]],
        )
        for e in result.elements
        if e["category"] != "Image"
    ]
    assert sliced == [
        (e.category, text)
        for e in given_elements
        if (text := sanitize_text(plain.render(e))).strip()
    ]
    assert "\n\n".join(result.texts) == "\n\n".join(text for _, text in sliced)
    images = [result.stored[c.id] for c in result.children if c.document_type == "image"]
    assert images == [element.picture.data for element in given_elements if element.picture]
    assert {e["child_id"] for e in result.elements} == {child.id for child in result.published}


@every_strategy
@given(documents, options)
def test_every_child_slices_its_text_out_of_the_document(strategy, items, options):
    result = grouped(items, section_strategy=strategy, **options)

    whole, earlier = "\n\n".join(result.texts), {"d"}
    for child in result.children:
        if child.document_type != "image":
            sliced = whole[child.char_offset or 0 :][: child.char_length]
            assert sliced == result.stored[child.id].decode()
        assert child.parent_id in earlier
        assert child.id not in earlier
        earlier.add(child.id)
