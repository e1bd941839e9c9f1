"""The Markdown renderer, checked against markdown-it-py as a CommonMark parser."""

import re
from dataclasses import replace
from urllib.parse import unquote

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from docflow.model.elements import Category, Cell, Element, Page, Picture, Span, Style, Table
from docflow.model.text import SEPARATOR, sanitize_text
from docflow.rendering import links
from docflow.rendering.markdown import MAX_DEPTH, MarkdownRenderer
from docflow.text.spans import to_spans
from tests.support.reading import read
from tests.unit.test_grouping import grouped, heading, picture, prose

PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
TAG_STYLES = {"strong": Style.BOLD, "em": Style.ITALIC, "code": Style.CODE}
TAG_STYLES |= {"s": Style.STRIKE, "del": Style.STRIKE}
URL = "https://example.org/a"
SAFE_URLS = [URL, 'HTTP://example.org/(a) b|c\\&copy;`)<">', "mailto:a@example.org"]


def markdown(*elements):
    renderer = MarkdownRenderer()
    parts = [part for element in elements for part in renderer.render(element, "image-0001.png")]
    return links.extract("".join(parts[1:]))[0]


def item(text, level=1, marker="", **fields):
    return Element(Category.LIST_ITEM, text, level, marker=marker, **fields)


def table(*rows, header_rows=1):
    return Element(Category.TABLE, Table(rows, header_rows))


def parse(text):
    return lxml.html.fragment_fromstring(PARSER.render(text), create_parent="div")


def visible(text, style=Style.NONE, href=None):
    return [(c, style, href) for c in sanitize_text(text or "") if not c.isspace()]


def shown(node, style=Style.NONE, href=None):
    """Each character that a browser shows, list numbers included, with its style and link."""
    if not isinstance(node.tag, str):
        return []
    if node.tag != "code" or node.getparent().tag != "pre":
        style |= TAG_STYLES.get(node.tag, Style.NONE)
    href = unquote(node.get("href")) if node.tag == "a" else href
    found = visible(node.text, style, href)
    for index, child in enumerate(node):
        found += visible(f"{int(node.get('start', 1)) + index}.") if node.tag == "ol" else []
        found += shown(child, style, href) + visible(child.tail, style, href)
    return found


def written(content):
    """Each character of an element's content, with the style and the link that it should keep."""
    if isinstance(content, Picture):
        return []
    if isinstance(content, Table):
        cells = [c if isinstance(c, Cell) else Cell((c,)) for row in content.rows for c in row]
        return [each for cell in cells for part in cell.content for each in written(part)]
    return [
        each
        for span in to_spans(content)
        for each in visible(span.text, span.style, span.href if span.href in SAFE_URLS else None)
    ]


def without_bold(characters):
    return [(c, style & ~Style.BOLD, href) for c, style, href in characters]


FRAGMENTS = [
    *"*_~`\\[]()<>&#!|:-+=.@/\"' \n\ta1é語€。\u00a0\u2028\x01",
    *("**", "__", "~~", "```", "~~~", "---", "\n\n", "    ", "1. ", "2) ", "- ", "# ", "> ", "a "),
    *("&amp;", "&#35;", "<b>", "<div", "<!--", "<!A", "<a@b.c>", "](", "]:", "[a]: b", "|-|", URL),
]
TEXTS = st.lists(st.sampled_from(FRAGMENTS), max_size=8).map("".join)
STYLES = st.just(Style.NONE) | st.integers(0, 15).map(Style)
HREFS = st.none() | st.sampled_from([None, *SAFE_URLS, "javascript:alert(1)", "a.html"])
INLINES = TEXTS | st.lists(st.builds(Span, TEXTS, STYLES, HREFS), max_size=5).map(tuple)
CELLS = TEXTS | st.builds(Cell, st.tuples(INLINES), colspan=st.sampled_from([1, 1, 1, 2]))
ROWS = st.lists(st.lists(CELLS, min_size=1, max_size=3), min_size=1, max_size=3)
TABLES = st.builds(Table, ROWS, st.integers(0, 1))
MARKERS = st.sampled_from(["", "", "1. ", "2. ", "3.", "10. ", "a) ", "01. ", "1.1 ", "* "])
QUOTES = st.sampled_from([0, 0, 0, 1, 2])
PLACES = {"quote_depth": QUOTES, "list_depth": st.integers(0, 2)}
ITEMS = st.builds(item, INLINES, st.integers(1, 4), MARKERS, quote_depth=QUOTES)
PICTURES = st.builds(Picture, st.binary(max_size=1), st.just("image/png"), alt_text=TEXTS)
ELEMENTS = st.one_of(
    ITEMS,
    st.builds(Element, st.just(Category.NARRATIVE_TEXT), INLINES, **PLACES),
    st.builds(Element, st.just(Category.TITLE), INLINES, st.integers(1, 8), marker=MARKERS),
    st.builds(Element, st.just(Category.CODE_SNIPPET), TEXTS, language=TEXTS, **PLACES),
    st.builds(Element, st.just(Category.TABLE), TABLES, **PLACES),
    st.builds(Element, st.just(Category.IMAGE), PICTURES, **PLACES),
)


@settings(max_examples=400)
@given(INLINES)
def test_a_paragraph_keeps_its_characters_styles_and_safe_links(content):
    page = parse(markdown(prose(content)))

    assert shown(page) == written(content)
    assert {node.tag for node in page} <= {"p"}


@settings(max_examples=200)
@given(st.lists(ELEMENTS, max_size=5))
def test_any_elements_show_their_own_characters_and_pictures(elements):
    page = parse(markdown(*elements))

    expected = [c for each in elements for c in visible(each.marker) + written(each.content)]
    assert without_bold(shown(page)) == without_bold(expected)
    assert len(page.findall(".//img")) == sum(bool(each.picture) for each in elements)


@given(st.lists(st.tuples(st.integers(1, 4), MARKERS), max_size=8))
def test_a_list_item_is_nested_in_the_nearest_shallower_one(items):
    page = parse(markdown(*(item("text", level, marker) for level, marker in items)))

    levels, depths = [], []
    for level, _ in items:
        levels = [*(each for each in levels if each < level), level]
        depths.append(len(levels))
    assert [len(node.xpath("ancestor-or-self::li")) for node in page.iter("li")] == depths


@settings(max_examples=50)
@given(
    st.lists(ELEMENTS, max_size=6),
    st.sampled_from(["heading", "size", "element-type"]),
    st.booleans(),
)
def test_offsets_are_exact_and_sections_are_those_of_plain_text(elements, strategy, has_pages):
    items = [Page(1), *elements[:3], Page(2), *elements[3:]] if has_pages else elements
    options = {"section_strategy": strategy, "section_max_size": 30, "section_within_pages": True}

    result, plain = grouped(items, text_format="markdown", **options), grouped(items, **options)

    kept = iter([e for e in elements if type(e.content) in (Table, Picture) or _has_text(e)])
    document = SEPARATOR.join(result.texts)
    for child, text in zip(result.published, result.texts, strict=True):
        lines = [line for line in result.elements if line["child_id"] == child.id]
        slices = [text[line["char_offset"] :][: line["char_length"]] for line in lines]
        assert text == document[child.char_offset :][: child.char_length]
        renderer, parts = MarkdownRenderer(), []
        for each in slices:
            separator, expected = renderer.render(next(kept), "image.png")
            assert re.sub(r"image-\d+", "image", each) == links.extract(expected)[0]
            parts += [separator, each]
        assert "".join(parts[1:]) == text
    assert next(kept, None) is None
    assert [_outline(c) for c in result.children] == [_outline(c) for c in plain.children]
    assert result.warnings == plain.warnings


def _has_text(element):
    return sanitize_text(element.text).strip()


def _outline(child):
    return child.id, child.parent_id, child.title, child.heading_path, child.element_types


@pytest.mark.parametrize(
    "text",
    [
        "2 * 3 * 4, a price* and snake_case_name",
        "Name: ______ Date: ______",
        r"C:\Users\me at R&D, ~5 to ~10, x<5 and a < b > c",
        "[1] See [2]; #3, 1.5 or -4 | it`s so!",
    ],
)
def test_text_that_cannot_be_misread_is_not_escaped(text):
    assert markdown(prose(text)) == text


def bold(text, href=None):
    return Span(text, Style.BOLD, href)


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("*a* <b> &amp; [c](d)", r"\*a\* \<b> \&amp; [c]\(d)"),
        ("1984. A year\n# of\n\n\n- note", "1984\\. A year  \n\\# of\n\n\\- note"),
        ("\n<div", r"\<div"),
        ((bold("Note: "), Span("text")), "**Note:** text"),
        ((bold("Note:"), Span("text")), "<strong>Note:</strong>text"),
        ((bold("a "), Span("b", Style.BOLD | Style.ITALIC), bold(" c")), "**a _b_ c**"),
        ((bold("see "), bold("this", URL), bold(" now")), f"**see [this]({URL}) now**"),
        ((Span("a`b", Style.CODE), Span(" "), Span("c", Style.STRIKE)), "`` a`b `` ~~c~~"),
        ((Span("~5 a* "), Span("b", href=URL)), f"~5 a* [b]({URL})"),
        ((Span(URL, href=URL),), f"<{URL}>"),
        ((Span("a", href="javascript:go()"), Span("b", href="file:///b")), "ab"),
    ],
)
def test_a_paragraph_is_written_as_a_person_would(content, expected):
    assert markdown(prose(content)) == expected


def test_a_list_keeps_its_own_numbers():
    markers = [(1, "9) "), (1, "10) "), (2, "a. "), (1, "1) ")]

    text = markdown(*(item("x", *each) for each in markers))

    assert text == "9) x\n10) x\n    - a. x\n\n<!-- -->\n1) x"


def test_a_typed_dash_is_the_bullet_unless_it_may_be_a_minus():
    text = markdown(item("milk", marker="* "), item("5 degrees", marker="- "))

    assert text == "- milk\n- \\- 5 degrees"


def test_nesting_stops_at_a_depth_that_parsers_read():
    items = parse(markdown(*(item("x", level) for level in range(1, 40))))

    assert max(len(node.xpath("ancestor-or-self::li")) for node in items.iter("li")) == MAX_DEPTH
    assert markdown(replace(prose("x"), quote_depth=40)) == "> " * MAX_DEPTH + "x"
    assert markdown(heading("x", 9)) == "###### x"


def test_a_simple_table_is_a_pipe_table():
    text = markdown(table([Cell(((bold("A"),),)), "B"], ["a|b", "c\nd"], [Cell(((bold("e"),),))]))

    assert text == "| A | B |\n| --- | --- |\n| a\\|b | c<br>d |\n| **e** |  |"


def test_a_backslash_at_the_end_of_a_cells_line_does_not_escape_the_break():
    assert markdown(table(["C:\\\nD"])).startswith(r"| C:\\<br>D |")


@pytest.mark.parametrize(
    "element",
    [
        table(["a"], ["b"], ["c"], header_rows=2),
        table(["a", "b"], [Cell(("c",), colspan=2)]),
        table(["a", "b"], [Cell(("c",), rowspan=2), "d"], ["e"]),
        table(["a"], [Cell((Table([["b"]]),))]),
        table(["a"], ["b"], ["c"] * 50),
    ],
)
def test_a_table_that_pipes_cannot_hold_is_html_with_a_line_for_each_row(element):
    text = markdown(element)

    assert [text.replace("\n", "")] == grouped([element]).texts
    assert text.count("\n") == len(element.content.rows) + 1


def test_a_table_without_a_header_gets_an_empty_one():
    assert markdown(table(["a", "b"], header_rows=0)) == "|  |  |\n| --- | --- |\n| a | b |"


def test_a_bold_first_row_is_the_header():
    assert markdown(table([Cell(((bold("A"),),)), ""], ["b", "c"], header_rows=0)).startswith(
        "| A |"
    )


def test_code_and_text_stay_inside_their_list_item():
    source = "1. Run:\n\n   ```sh\n   make\n   ```\n\n   Then wait.\n\n2. Done\n   - Really"

    assert markdown(*read("steps.md", source).elements) == source


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.html", '<pre><code class="hljs language-R">x</code></pre>'),
        ("a.rst", ".. code:: r\n\n   x\n"),
        (
            "a.ipynb",
            '{"metadata": {"language_info": {"name": "r"}}, '
            '"cells": [{"cell_type": "code", "source": "x"}]}',
        ),
    ],
)
def test_code_keeps_its_language(name, source):
    assert markdown(*read(name, source).elements) == "```r\nx\n```"


def test_quoted_elements_form_one_quotation():
    quoted = [prose("a"), item("b"), item("c", 2), prose("d")]

    text = markdown(*(replace(each, quote_depth=1) for each in quoted), prose("e"))

    assert text == "> a\n>\n> - b\n>   - c\n>\n> d\n\ne"


@settings(max_examples=150)
@given(st.lists(ELEMENTS, max_size=4), st.sampled_from(["plain", "markdown"]))
def test_a_links_offsets_cover_exactly_its_words(elements, text_format):
    elements = [_with_linked_words_as_z(each) for each in elements]

    result = grouped(elements, text_format=text_format)

    text = "".join(result.texts)
    found = [link for line in result.elements for link in line.get("links", ())]
    labels = [text[link["char_offset"] :][: link["char_length"]] for link in found]
    assert all(re.fullmatch(r"(z+|[ *_~`]|</?\w+>)+", label) for label in labels)
    assert "".join(labels).count("z") == text.count("z")
    assert {unquote(link["url"]) for link in found} <= set(SAFE_URLS)
    assert text == sanitize_text(text)


def _with_linked_words_as_z(value):
    match value:
        case Element() | Cell():
            return replace(value, content=_with_linked_words_as_z(value.content))
        case Table():
            return replace(value, rows=_with_linked_words_as_z(value.rows))
        case list() | tuple():
            return type(value)(map(_with_linked_words_as_z, value))
        case Span() if value.href in SAFE_URLS:
            return replace(value, text="z z ")
    return value


def test_a_picture_links_to_its_file_and_a_page_of_pictures_is_published():
    logo = Element(Category.IMAGE, Picture(b"logo", "image/png", alt_text="Our [old]\nlogo"))

    result = grouped([Page(1), logo, picture(), Page(2), logo, Page(3)], text_format="markdown")

    link = r"![Our \[old\] logo](image-0001.png)"
    assert result.texts == [f"{link}\n\n![](image-0002.jpg)", link]
    assert [warning.code for warning in result.warnings] == ["no-text"]
