"""The viewer's choices that need no browser."""

import pytest
from markupsafe import Markup

from docflow.model.elements import Category, DoubtfulWord, ElementRecord
from docflow.model.outcome import Child
from docflow.viewing.blocks import needs_bullet
from docflow.viewing.doubts import mark_doubtful_words
from docflow.viewing.outline import Heading, build_outline


def record(category=Category.NARRATIVE_TEXT, **fields):
    return ElementRecord(child_id="c", element_id="1-1", category=category, **fields)


def marked(text, *words):
    """The HTML of a text of two lines, with brackets for the marks."""
    (html,) = mark_doubtful_words([text], record(bbox=(0, 0, 100, 20), doubtful_words=words))
    return (
        str(html).replace('<mark title="OCR is unsure of this word">', "[").replace("</mark>", "]")
    )


@pytest.mark.parametrize(
    ("text", "words", "expected"),
    [
        ("10.50 for 10", ["10"], "10.50 for [10]"),
        ("to be or to be", ["or", "be"], "to be [or] to [be]"),
        ("no no no", ["no", "no"], "[no] [no] no"),
        (r"**a\_b** c", ["a_b"], r"**[a\_b]** c"),
        ("an example", ["exam-", "ple"], "an [exam][ple]"),
        ("梨子成熟", ["成"], "梨子[成]熟"),
        ("the pears", ["e", "plums", ""], "the pears"),
        ("a <i> & b", ["<i>"], "a [&lt;i&gt;] &amp; b"),
        (Markup("<td>td</td><td>R&amp;D</td>"), ["R&D", "td"], "<td>[td]</td><td>[R&amp;D]</td>"),
    ],
)
def test_doubtful_words_are_found_in_the_stored_text(text, words, expected):
    assert marked(text, *map(DoubtfulWord, words)) == expected


def test_a_box_says_which_of_two_equal_words_is_doubtful():
    text = "pay 10 now or pay 10 later"
    assert marked(text, DoubtfulWord("10", (30, 0, 45, 10))) == "pay [10] now or pay 10 later"
    assert marked(text, DoubtfulWord("10", (30, 10, 45, 20))) == "pay 10 now or pay [10] later"


def test_only_an_item_with_no_marker_needs_a_bullet():
    bare = ["Pears", "1.5 tonnes", "2024 was dry", "A pear", "-3 degrees", "Dr. Plum"]
    marked_items = [
        "3. Pears",
        "(b) Pears",
        "iv) Pears",
        "2.1 Pears",
        "[12] Pears",
        "☐ Pears",
        "- a",
    ]
    item = record(Category.LIST_ITEM)
    assert [text for text in bare + marked_items if needs_bullet(item, text)] == bare


def test_the_outline_has_headings_and_named_pages_or_else_every_page():
    def page(number, title):
        names = {"id": f"p{number}", "parent_id": "d", "key": "k", "kind": "text/plain"}
        return Child(**names, document_type="page", title=title, published=True, page_number=number)

    def lines(*children):
        return [(entry.id, entry.title, entry.depth) for entry in build_outline(children)]

    assert lines((page(1, "Page 1"), []), (page(2, "Costs"), [])) == [
        ("p1", "Page 1", 0),
        ("p2", "Costs", 0),
    ]
    assert lines(
        (page(1, "Page 1"), [Heading("a", "Pears", 2)]),
        (page(2, "Plums"), [Heading("b", "Plums", 2), Heading("c", "Damsons", 3)]),
        (page(3, "Costs"), []),
    ) == [("a", "Pears", 0), ("p2", "Plums", 0), ("c", "Damsons", 1), ("p3", "Costs", 0)]
