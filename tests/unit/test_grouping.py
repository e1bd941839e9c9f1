import json
import tempfile
from pathlib import Path
from types import SimpleNamespace
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from docflow.grouping.tree import write_tree
from docflow.model.elements import Category, Cell, Element, Page, Picture, ReadWarning, Span, Table
from docflow.model.errors import Rejected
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


def margin(text):
    return Element(Category.FOOTER, text, is_margin=True)


PAGES_WITH_MARGINS = [Page(1), margin("Acme"), heading("A"), margin("1"), Page(2), margin("2")]


def test_a_margin_is_kept_and_marked_by_default():
    result = grouped(PAGES_WITH_MARGINS)

    assert result.texts == ["Acme\n\nA\n\n1", "2"]
    assert [line.get("is_margin") for line in result.elements] == [True, None, True, True]
    assert not any("text" in line for line in result.elements)


@pytest.mark.parametrize("within_pages", [False, True])
def test_a_dropped_margin_has_its_words_only_in_its_line(within_pages):
    options = {"section_strategy": "heading", "section_within_pages": within_pages}

    result = grouped(PAGES_WITH_MARGINS, margins="drop", **options)

    assert result.texts == ["A"]
    assert result.published[0].title == ("A" if within_pages else "Page 1")
    assert [(e["char_offset"], e["char_length"], e.get("text")) for e in result.elements] == [
        (0, 0, "Acme"),
        (0, 1, None),
        (1, 0, "1"),
        (0, 0, "2"),
    ]


@pytest.mark.parametrize("text_format", ["plain", "markdown"])
def test_links_are_listed_with_the_offsets_of_their_words(text_format):
    url = "https://example.org/?a=1&b=2"
    content = (Span("See "), Span("the rules", href=url), Span(" now", href="file:///x"))
    cell = Cell(((Span("a < b "), Span("price", href="mailto:a@example.org")),))
    items = [prose("First."), prose(content), Element(Category.TABLE, Table([["h"], [cell]]))]

    result = grouped(items, text_format=text_format)

    links = [link for line in result.elements for link in line.get("links", ())]
    assert [(k["url"], result.texts[0][k["char_offset"] :][: k["char_length"]]) for k in links] == [
        (url, "the rules"),
        ("mailto:a@example.org", "price"),
    ]


FIVE_PAGES = [item for n in range(1, 6) for item in (Page(n), prose(str(n)), ReadWarning("w", ""))]


@pytest.mark.parametrize(
    ("pages", "expected", "recorded"),
    [
        ("2", [2], "2"),
        ("4-, 1", [1, 4, 5], "1,4-"),
        ("2 – 3; 3-4,9", [2, 3, 4], "2-4,9"),
        ("1-", [1, 2, 3, 4, 5], "all"),
    ],
)
def test_selected_pages_keep_their_numbers(pages, expected, recorded):
    result = grouped(FIVE_PAGES, pages=pages)

    assert [child.page_number for child in result.children] == expected
    assert [warning.page_number for warning in result.warnings] == expected
    assert result.texts == list(map(str, expected))
    assert Options().with_overrides({"pages": pages}).pages == recorded


@pytest.mark.parametrize("pages", ["0", "3-1", "a", "", "-2", "6-9", "1," * 600, "9" * 40])
def test_pages_that_cannot_be_or_that_the_file_lacks_are_refused(pages):
    with pytest.raises(Rejected, match="pages cannot be"):
        grouped(FIVE_PAGES, pages=pages)


def test_a_format_without_pages_is_read_whole_with_a_warning():
    result = grouped([prose("a")], pages="2")

    assert (result.texts, [w.code for w in result.warnings]) == (["a"], ["pages-ignored"])
