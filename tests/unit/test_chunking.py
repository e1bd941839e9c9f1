import re
from itertools import pairwise

import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import docflow
from docflow.chunking.blocks import Block, Role
from docflow.chunking.packing import pack
from docflow.chunking.sizes import ChunkSize
from docflow.chunking.tokenizer_files import load_tokenizer
from docflow.chunking.topics import split_into_topics
from docflow.model.elements import (
    Category,
    Cell,
    Element,
    Page,
    Picture,
    Span,
    Table,
    push_heading,
    table_elements,
)
from docflow.model.errors import Rejected
from docflow.model.flows import Flow
from tests.support.chunking import (
    TOKENIZER_JSON,
    caption,
    chunk_in,
    count_tokens,
    heading,
    margin,
    prose,
)

FORMATS = pytest.mark.parametrize("text_format", ["plain", "markdown"])
WORD = re.compile(r"[hmb]\d+[xy]")
RULE = "Pets are not allowed" + ", not even small ones" * 4 + "."


@pytest.fixture(scope="module")
def chunked(tmp_path_factory):
    return lambda *items, **options: chunk_in(tmp_path_factory.mktemp("tree"), *items, **options)


def texts_of(chunks):
    return [text for text, *_ in chunks]


def parts(count):
    return table_elements([["Part", "Note"], *([f"part {n}", "in stock"] for n in range(count))])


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
        assert 1800 < first.char_length <= 2000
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
        *(Page(1), prose(RULE), heading("Lease"), heading("Pets", 2), prose(RULE)),
        *(Page(2), Page(3), prose(RULE), heading("Rent", 2), prose(RULE), heading("Annex")),
        *(Page(4), prose(RULE)),
        **options,
    )

    assert [(text, child.heading_path, child.page_number) for text, _, child in chunks] == [
        (RULE, (), 1),
        (f"Lease\n\nPets\n\n{RULE}", ("Lease", "Pets"), 1),
        (RULE, ("Lease", "Pets"), 3),
        (f"Rent\n\n{RULE}\n\nAnnex", ("Lease", "Rent"), 3),
        (RULE, ("Annex",), 4),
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


def test_a_heading_with_no_body_joins_its_sibling_but_a_short_section_keeps_its_chunk(chunked):
    chunks = chunked(
        heading("Fees"), heading("Pets"), prose("None."), heading("Rent"), prose("Due.")
    )

    assert [(text, child.heading_path) for text, _, child in chunks] == [
        ("Fees\n\nPets\n\nNone.", ("Pets",)),
        ("Rent\n\nDue.", ("Rent",)),
    ]


def test_a_scrap_on_a_page_joins_the_next_topic_under_the_headings_that_they_share(chunked):
    first = Page(1), heading("Lease"), heading("Pets", 2), prose(RULE)

    *_, (text, _, child) = chunked(
        *first, Page(2), prose("Nor fish."), heading("Rent", 2), prose(RULE)
    )

    assert (text, child.heading_path) == (f"Nor fish.\n\nRent\n\n{RULE}", ("Lease",))


def test_a_short_topic_does_not_part_the_next_headings_from_their_body(chunked):
    items = heading("Pets"), prose(RULE[:90]), heading("Payments"), heading("Rent", 2), prose(RULE)

    assert len(chunked(Page(1), *items)) == 1


def test_a_page_of_only_headings_or_margins_is_still_a_chunk(chunked):
    siblings = heading("Lease"), heading("Pets", 2), heading("Rent", 2)

    chunks = chunked(Page(1), *siblings, Page(2), margin("Page 2"))

    assert [(text, child.heading_path) for text, _, child in chunks] == [
        ("Lease\n\nPets\n\nRent", ("Lease",)),
        ("Page 2", ("Lease", "Rent")),
    ]


@pytest.mark.parametrize("category", [Category.HEADER, Category.FOOTER, Category.PAGE_NUMBER])
def test_a_margin_that_was_stored_with_only_its_category_is_no_chunk_by_itself(chunked, category):
    edge = Element(category, RULE)

    chunks = texts_of(
        chunked(edge, heading("Pets"), prose("None at all. " * 30), edge, chunk_size=400)
    )

    assert ["None at all." in text for text in chunks] == [True, True]


def test_a_text_that_is_just_too_long_leaves_no_short_remainder(chunked):
    chunks = texts_of(chunked(prose("None are allowed. " * 112), chunk_overlap=0))

    assert list(map(len, chunks)) == [1799, 215]


@FORMATS
@pytest.mark.parametrize("is_below", [False, True])
def test_every_piece_of_a_table_has_its_caption_and_the_first_has_the_heading(
    chunked, text_format, is_below
):
    table = [caption("Table 1: Stock"), *parts(60)][:: -1 if is_below else 1]

    chunks = chunked(
        heading("Shop"), *table, margin("Page 1"), chunk_size=300, text_format=text_format
    )

    texts = texts_of(chunks)
    assert len(texts) > 4
    assert {(text.count("Table 1: Stock"), text.count("Note")) for text in texts} == {(1, 1)}
    assert ("Shop" in texts[0], "part 0" in texts[0]) == (True, True)
    assert ("Page 1" in texts[-1], "part 59" in texts[-1]) == (True, True)


def test_a_caption_reaches_all_the_elements_of_a_long_table(chunked):
    texts = texts_of(chunked(caption("Table 1: Stock"), *parts(2100), chunk_size=9000))

    assert all(text.startswith("Table 1: Stock\n\n<table><tr><th>Part") for text in texts)


@pytest.mark.parametrize("order", ["1a2b", "a1b2", "fa1b2", "1af2b"])
def test_each_table_takes_its_own_caption(chunked, order):
    items = {"f": caption("Figure 9"), "1": caption("Table 1"), "2": caption("Table 2")}
    for name in "ab":
        items[name] = Element(Category.TABLE, Table([["H"], *[[f"row-{name}"]] * 40]))

    texts = texts_of(chunked(*map(items.get, order), chunk_size=300))

    assert all("Table 1" in text for text in texts if "row-a" in text)
    assert all("Table 2" in text for text in texts if "row-b" in text)


def test_a_row_that_is_too_long_keeps_its_heading_and_the_footer(chunked):
    table = table_elements([["Part", "Note"], ["bolt", RULE * 9]])

    assert len(chunked(heading("Shop"), *table, margin("Page 1"), chunk_size=300)) == 1


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("犬は飼えません。猫も飼えません。", ["犬は飼えません。", "猫も飼えません。"]),
        ("e\u0301" * 8, ["e\u0301" * 5, "e\u0301" * 3]),
    ],
)
def test_text_with_no_spaces_is_cut_between_sentences_or_whole_letters(chunked, text, expected):
    assert texts_of(chunked(prose(text), chunk_size=11, chunk_overlap=0)) == expected


def shared_start(paths):
    starts = [{path[:count] for count in range(len(path) + 1)} for path in paths]
    return max(set.intersection(*starts), key=len)


@st.composite
def documents(draw):
    """Elements whose words each occur once: h in headings, m in margins and b in the body."""
    numbers = iter(range(10**6))

    def words(letter, most):
        count = draw(st.integers(1, most))
        return " ".join(
            f"{letter}{(n := next(numbers))}x" + "." * (n % 7 == 0) for _ in range(count)
        )

    def table():
        rows = [[words("b", 3), "v"] for _ in range(draw(st.integers(1, 25)))]
        header = [Cell(("Name",), colspan=2)] if draw(st.booleans()) else ["Name", "Value"]
        return [caption(f"Table {next(numbers)}"), Element(Category.TABLE, Table([header, *rows]))]

    def linked():
        link = Span(words("b", 6), href="https://example.com/a")
        return [prose((Span(words("b", 70) + " "), link, Span(" " + words("b", 70))))]

    bodies = [
        table,
        linked,
        lambda: [prose(words("b", 150))],
        lambda: [Element(Category.LIST_ITEM, words("b", 12), n % 2 + 1) for n in range(6)],
        lambda: [Element(Category.NARRATIVE_TEXT, words("b", 40), quote_depth=1) for _ in "ab"],
        lambda: [Element(Category.CODE_SNIPPET, words("b", 20).replace(" ", "\n"))],
    ]
    items = []
    for _ in range(draw(st.integers(1, 6))):
        items += [margin(words("m", 3)) for _ in range(draw(st.integers(0, 1)))]
        items += [heading(words("h", 3), n) for n in draw(st.lists(st.integers(1, 3), max_size=2))]
        items += draw(st.sampled_from(bodies))()
    last = draw(st.sampled_from([[], [margin("m0y")], [heading("h0y"), margin("m0y")]]))
    return [Page(1)] * draw(st.booleans()) + items + last


@FORMATS
@pytest.mark.parametrize(("unit", "scale"), [("characters", 1), ("tokens", 3)])
@settings(derandomize=True, max_examples=20, deadline=None)
@given(documents(), st.integers(400, 700), st.sampled_from([0, 60]))
def test_any_document_is_cut_into_chunks_that_are_fit_to_embed(
    chunked, text_format, unit, scale, items, size, overlap
):
    sizes = {"chunk_size": size // scale, "chunk_overlap": overlap // scale, "chunk_unit": unit}
    chunks = chunked(*items, text_format=text_format, **sizes)

    elements = [item for item in items if isinstance(item, Element)]
    paths, captions, outline = {}, {}, ()
    for before, element in pairwise([None, *elements]):
        if element.category is Category.TITLE:
            outline = push_heading(outline, element.level, element.text)
        for word in WORD.findall(element.text):
            paths[word] = tuple(title for _, title in outline)
            if element.category is Category.TABLE:
                captions[word] = before.text
    covered_words = [word for _, covered, _ in chunks for word in WORD.findall(covered)]
    assert (list(dict.fromkeys(covered_words)) if overlap else covered_words) == list(paths)
    for text, covered, child in chunks:
        body = [word for word in WORD.findall(text) if word[0] == "b"]
        assert body
        assert (count_tokens if unit == "tokens" else len)(text) <= size // scale
        assert covered == text or (covered in text and captions.keys() & body)
        assert child.heading_path == shared_start({paths[word] for word in body})
        assert all(captions[word] in text and "Name" in text for word in captions.keys() & body)
        assert text.count("<table>") == text.count("</table>")
        assert (text.count("```") % 2, text.count("[")) == (
            0,
            text.count("](https://example.com/a)"),
        )
        assert not re.search(r"h\d+x\.?$", text)


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(1, 150), min_size=2, max_size=8))
def test_no_chunk_of_prose_is_short_unless_it_is_the_only_one(chunked, lengths):
    texts = texts_of(chunked(*(prose("Not so. " * count) for count in lengths), chunk_size=400))

    assert len(texts) == 1 or min(map(len, texts)) >= 100


@pytest.mark.parametrize("role", [Role.BODY, Role.HEADING])
def test_the_first_chunk_comes_before_the_text_has_been_read(role):
    blocks = (Block(10 * n, "Not this", "\n\n", role, ()) for n in range(10**6))

    next(pack(next(split_into_topics(blocks, 0)), ChunkSize(2000, 100)))

    assert next(blocks).offset <= 20_000


def test_tokens_are_counted_without_padding_or_truncation(tmp_path):
    (file := tmp_path / "tokenizer.json").write_bytes(TOKENIZER_JSON)
    options = {"flow": "chunk", "chunk_unit": "tokens", "chunk_size": 5, "chunk_overlap": 1}

    document = docflow.decode(
        b"a bb ccc dddd e f g hhh i", name="a.txt", tokenizer=str(file), **options
    )

    assert [document.read(chunk) for chunk in document.chunks] == [
        b"a bb ccc dddd e",
        b"e f g hhh i",
    ]


def test_the_default_tokenizer_is_the_local_embedders(tmp_path, monkeypatch):
    (tmp_path / "tokenizer.json").write_bytes(TOKENIZER_JSON)
    monkeypatch.setenv("DOCFLOW_MINILM_FOLDER", str(tmp_path))

    assert load_tokenizer(None).fits("a b c d", 4)
    assert not load_tokenizer(None).fits("a b c d", 3)


def test_a_models_name_is_looked_up_on_the_hub(tmp_path, monkeypatch):
    (file := tmp_path / "cached").write_bytes(TOKENIZER_JSON)
    hub = {("acme/tiny", "tokenizer.json"): str(file)}
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *name: hub[name])

    assert load_tokenizer("acme/tiny").fits("a b", 2)
    with pytest.raises(Rejected, match=r"huggingface\.co gave no tokenizer\.json"):
        load_tokenizer("acme/other")


@pytest.mark.parametrize("content", [None, b"", b"[]", b"{}", b"\xff"])
def test_an_unusable_tokenizer_is_refused_before_any_file_is_read(tmp_path, content):
    file = tmp_path / "tokenizer.json"
    if content is not None:
        file.write_bytes(content)

    with pytest.raises(ValueError, match=r"tokenizer cannot be .*tokenizer\.json"):
        docflow.decode("absent.txt", flow="chunk", chunk_unit="tokens", tokenizer=str(file))


def test_a_flow_may_set_the_unit_and_one_that_does_not_keeps_its_id():
    flow = Flow(stages=("chunk",), chunk_size=40)

    assert flow.replace(chunk_unit="tokens").options == {"chunk-size": 40, "chunk-unit": "tokens"}
    assert flow.id == "43cbfa3e-3360-5b34-aac1-67e8d88483dc"
