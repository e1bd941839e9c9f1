from itertools import pairwise

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docflow.chunking.folder import read_chunk_list, write_chunks
from docflow.grouping.tree import write_tree
from docflow.model.elements import Category, Cell, Element, Page, Picture, Table, table_elements
from docflow.model.manifest import Manifest, Origin, Revision
from docflow.model.options import Options


def prose(text):
    return Element(Category.NARRATIVE_TEXT, text)


def heading(text, level=1):
    return Element(Category.TITLE, text, level)


@pytest.fixture(scope="module")
def chunked(tmp_path_factory):
    def chunked(*items, **options):
        """Each chunk as its text, the text that its offsets cover, and its record."""
        root = tmp_path_factory.mktemp("tree")
        source = Origin(bucket=None, key="a", size=1)
        revision = Revision(
            id="d", revision=1, file_name="a", title="a", options=Options(**options), source=source
        )
        outcome = write_tree(items, isinstance(items[0], Page), revision.spec, root)
        manifest = Manifest.from_outcome(revision, outcome)
        write_chunks(manifest, root)
        text = "\n\n".join((root / c.key).read_text("utf-8") for c in manifest.published)
        return [
            ((root / c.key).read_text("utf-8"), text[c.char_offset :][: c.char_length], c)
            for c in read_chunk_list(manifest, root)
        ]

    return chunked


PARAGRAPHS = st.text("ab é😀.\n", min_size=1, max_size=900).filter(str.strip)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(PARAGRAPHS, min_size=1, max_size=6), st.integers(1, 50), st.integers(0, 30))
def test_prose_is_covered_in_order_by_chunks_that_fit(chunked, paragraphs, size, overlap):
    items = [item for n, text in enumerate(paragraphs) for item in (Page(n // 2 + 1), prose(text))]

    chunks = chunked(*items, chunk_size=size, chunk_overlap=overlap)

    assert all(text == covered and 0 < len(text) <= size for text, covered, _ in chunks)
    spans = [range(c.char_offset, c.char_offset + c.char_length) for *_, c in chunks]
    assert all(a.start < b.start and a.stop - b.start <= overlap for a, b in pairwise(spans))
    shown = {at for at, sign in enumerate("\n\n".join(paragraphs)) if not sign.isspace()}
    assert shown <= set().union(*spans)


def test_by_default_prose_is_cut_between_sentences_with_an_overlap(chunked):
    text = " ".join(f"Rule {n} says that pets are not allowed." for n in range(3000))

    chunks = [child for chunk, _, child in chunked(prose(text)) if chunk.startswith("Rule")]

    assert [child.chunk_index for child in chunks] == list(range(len(chunks)))
    for first, second in pairwise(chunks):
        assert 1900 < first.char_length <= 2000
        assert 0 < first.char_offset + first.char_length - second.char_offset <= 100


def test_headings_stay_with_the_start_of_a_long_paragraph(chunked):
    chunks = chunked(heading("Lease"), heading("Pets", 2), prose("None are allowed. " * 200))

    assert (len(chunks), chunks[0][0][:20]) == (2, "Lease\n\nPets\n\nNone ar")


def test_a_table_is_cut_between_rows_and_each_piece_has_the_header(chunked):
    rows = [[f"<tr> {n}", "x" * (n % 40)] for n in range(1500)]

    chunks = chunked(*table_elements([["Part", "Note"], *rows]), chunk_size=300)

    found = []
    for text, covered, _ in chunks:
        header, *body = ([cell.text or "" for cell in row] for row in lxml.html.fromstring(text))
        assert (header, len(text) <= 300) == (["Part", "Note"], True)
        assert text.endswith(f"{covered}</table>")
        assert covered.count("<tr><td>") == len(body)
        found += body
    assert found == rows


def test_spanned_rows_and_nested_tables_are_not_cut(chunked):
    nested = Cell((Table([[Cell(("in",), rowspan=3)], ["side"]], 0),))
    rows = [["H"], [Cell(("tall",), rowspan=2), "a"], ["b"], [nested], [Cell(("last",), rowspan=5)]]

    chunks = chunked(*table_elements(rows), chunk_size=10)

    texts = [lxml.html.fromstring(text).text_content() for text, *_ in chunks]
    assert texts == ["Htallab", "Hinside", "Hlast"]


def test_a_small_table_stays_with_the_text_around_it(chunked):
    ((text, covered, _),) = chunked(prose("Stock:"), *table_elements([["a"], ["1"]]), prose("End."))

    assert (
        text == covered == "Stock:\n\n<table><tr><th>a</th></tr><tr><td>1</td></tr></table>\n\nEnd."
    )


@pytest.mark.parametrize(
    "options", [{}, {"section_strategy": "count", "section_within_pages": True}]
)
def test_a_chunk_has_the_headings_that_it_is_under_also_from_earlier_pages(chunked, options):
    chunks = chunked(
        *(Page(1), prose("Preface."), heading("Lease"), heading("Pets", 2), prose("None.")),
        *(
            Page(2),
            Page(3),
            prose("Nor fish."),
            heading("Rent", 2),
            prose("Due."),
            heading("Annex"),
        ),
        **options,
    )

    assert [(text, child.heading_path, child.page_number) for text, _, child in chunks] == [
        ("Preface.", (), 1),
        ("Lease\n\nPets\n\nNone.", ("Lease", "Pets"), 1),
        ("Nor fish.", ("Lease", "Pets"), 3),
        ("Rent\n\nDue.", ("Lease", "Rent"), 3),
        ("Annex", ("Annex",), 3),
    ]


@pytest.mark.parametrize("quote", ["", "> "])
def test_each_piece_of_a_pipe_table_is_a_table_with_the_header(chunked, quote):
    rows = [[f"part {n}", "a|b\n<tr>"] for n in range(100)]
    table = Element(Category.TABLE, Table([["Part", "Note"], *rows]), quote_depth=len(quote) // 2)

    chunks = chunked(table, chunk_size=200, text_format="markdown")

    header, body = f"{quote}| Part | Note |\n{quote}| --- | --- |\n", []
    for text, covered, child in chunks:
        assert text == header + covered.removeprefix(header)
        assert (len(text) <= 200, child.kind, child.key[-3:]) == (True, "text/markdown", ".md")
        body += text.splitlines()[2:]
    assert body == [rf"{quote}| part {n} | a\|b<br>\<tr> |" for n in range(100)]


def test_a_heading_path_has_no_markdown_in_it(chunked):
    logo = Element(Category.IMAGE, Picture(b"logo", "image/png"))
    items = Page(1), heading("*Lease*"), logo, heading("Pets", 2), Page(2), prose("None.")

    chunks = chunked(*items, text_format="markdown")

    assert [(text, child.heading_path) for text, _, child in chunks] == [
        ("# \\*Lease\\*\n\n![](image-0001.png)\n\n## Pets", ("*Lease*", "Pets")),
        ("None.", ("*Lease*", "Pets")),
    ]
