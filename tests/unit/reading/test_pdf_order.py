"""How a PDF's lines become paragraphs, and the order in which those are read."""

import pytest

from docflow.model.elements import Category
from tests.support.printing import HEIGHT, pdf, together, typed
from tests.support.reading import read

PITCH = 13.2


def passage(name, count=6):
    """The lines of a paragraph that is as wide as a column."""
    lines = [f"and the {name} passage has a line called {letter}" for letter in "abcdefghijklmnop"]
    return [f"Here the {name} passage starts with words", *lines[: count - 2], "and here it ends."]


def joined(*passages):
    return [" ".join(lines) for lines in passages]


def texts(*drawings):
    return read("a.pdf", pdf(together(*drawings))).texts


def across(*columns, top=200):
    """Columns drawn a row at a time, as some printers and OCR programs do."""
    return together(
        *(
            typed(line, x=50 + 260 * column, top=top + PITCH * row)
            for row, cells in enumerate(zip(*columns, strict=True))
            for column, line in enumerate(cells)
        )
    )


WEST, EAST, NORTH, SOUTH = map(passage, ["west", "east", "north", "south"])


def test_columns_are_read_in_turn_whichever_is_drawn_first():
    assert texts(typed(*EAST, x=310), typed(*WEST, x=50)) == joined(WEST, EAST)


def test_columns_drawn_row_by_row_are_not_interleaved():
    assert texts(across(WEST, EAST)) == joined(WEST, EAST)


def test_paragraphs_that_end_level_in_both_columns_do_not_end_the_columns():
    assert texts(across(WEST, EAST), across(NORTH, SOUTH, top=300)) == joined(
        WEST, NORTH, EAST, SOUTH
    )


def test_text_across_the_gutter_ends_the_columns():
    wide = (
        "This sentence is long enough to run from the left column across the gutter to the right."
    )
    found = texts(across(WEST, EAST), typed(wide, x=50, top=300), across(NORTH, SOUTH, top=335))
    assert found == joined(WEST, EAST, [wide], NORTH, SOUTH)


def test_a_label_and_its_value_are_one_line_even_when_drawn_apart():
    found = texts(typed("Keeper:"), typed(*WEST, top=300), typed("Ada Byron", x=200))
    assert found == ["Keeper: Ada Byron", *joined(WEST)]


def test_a_sentence_runs_on_in_the_next_column_past_a_footnote():
    note = "A note in small print."
    found = texts(
        typed(*WEST[:-1], x=50), typed(note, x=50, top=290, size=8), typed(*EAST[1:], x=310)
    )
    assert found == [*joined(WEST[:-1] + EAST[1:]), note]


def test_captions_at_the_heads_of_columns_come_before_the_text():
    captions = ["Figure 1. The upper gate, seen from the bank.", "Figure 2. The lower gate."]
    page = together(
        typed(captions[0], x=50, top=160, size=9),
        typed(*WEST, x=50),
        typed(captions[1], x=310, top=160, size=9),
        typed(*EAST, x=310),
    )
    reading = read("a.pdf", pdf(page))
    assert reading.texts == captions + joined(WEST, EAST)
    assert reading.of(Category.FIGURE_CAPTION) == captions


def test_a_quote_that_the_columns_wrap_around_comes_after_them():
    west, east = [*WEST[:3], *["it narrows here"] * 4, *WEST[3:]], passage("east", 10)
    quote = ["Words pulled out", "in larger type."]
    found = texts(
        typed(*west, x=50),
        typed(*east[:3], x=310),
        typed(*quote, x=210, top=252, size=16),
        typed(*["it narrows too"] * 4, x=400, top=200 + 3 * PITCH),
        typed(*east[7:], x=310, top=200 + 7 * PITCH),
    )
    assert found == joined(west, east[:3] + ["it narrows too"] * 4 + east[7:], quote)


@pytest.mark.parametrize(("x", "top"), [(90, 200 + 4 * PITCH), (72, 208 + 4 * PITCH)])
def test_an_indent_or_added_space_starts_a_paragraph(x, top):
    first = [*WEST[:3], "and its last line is as long as the others are."]
    found = texts(typed(*first), typed(EAST[0], x=x, top=top), typed(*EAST[1:], top=top + PITCH))
    assert found == joined(first, EAST)


def test_double_spaced_lines_are_one_paragraph():
    assert texts(*(typed(line, top=200 + 25 * i) for i, line in enumerate(WEST))) == joined(WEST)


def test_each_entry_of_a_table_of_contents_stands_alone():
    entries = [f"The {name} lock {'. ' * 20}{page}" for page, name in enumerate(["old", "new"], 7)]
    assert texts(typed(*entries)) == entries


def test_line_numbers_stay_out_of_the_sentences():
    numbers = [str(number) for number in range(21, 27)]
    assert texts(typed(*numbers, x=30), typed(*WEST)) == joined(WEST, numbers)


def test_clause_numbers_in_the_margin_go_with_their_clauses():
    found = texts(
        typed(*WEST), typed(*EAST, top=290), typed("4.1", x=40), typed("4.2", x=40, top=290)
    )
    assert found == joined(["4.1", *WEST], ["4.2", *EAST])


def test_a_drop_capital_joins_its_word():
    found = texts(
        typed("H", x=44, top=226, size=44),
        typed(WEST[0][1:], *WEST[1:3], x=78),
        typed(*WEST[3:], x=44, top=200 + 3 * PITCH),
    )
    assert found == joined(WEST)


def test_indented_list_items_are_a_level_deeper():
    page = together(
        typed("• Gates"), typed("• Upper", "• Lower", x=96, top=214), typed("• Banks", top=241)
    )
    items = [(item.text, item.level) for item in read("a.pdf", pdf(page)).elements]
    assert items == [("Gates", 1), ("Upper", 2), ("Lower", 2), ("Banks", 1)]


def test_code_keeps_its_lines_and_typewritten_prose_does_not():
    page = together(
        typed("if (open) {", font="Courier"),
        typed("shut(gate);", x=72 + 4 * 6.6, top=200 + PITCH, font="Courier"),
        typed(*WEST, top=300, font="Courier"),
    )
    assert read("a.pdf", pdf(page)).texts == ["if (open) {\n    shut(gate);", *joined(WEST)]


def test_a_leaning_text_layer_is_read_as_if_straight():
    def leaning(canvas):
        canvas.rotate(-3)
        for x, lines in ((40, WEST), (300, EAST)):
            for row, line in enumerate(lines):
                text = canvas.beginText(x, HEIGHT - 200 - PITCH * row)
                text.setFont("Helvetica", 11)
                text.textOut(line)
                canvas.drawText(text)

    assert texts(leaning) == joined(WEST, EAST)


def test_italics_made_by_shearing_stay_in_their_paragraph():
    def sheared(canvas):
        text = canvas.beginText()
        text.setFont("Helvetica", 11)
        text.setTextTransform(1, 0, 0.21, 1, 72, HEIGHT - 200 - 2 * PITCH)
        text.textOut(WEST[2])
        canvas.drawText(text)

    assert texts(typed(*WEST[:2]), sheared, typed(*WEST[3:], top=200 + 3 * PITCH)) == joined(WEST)


def test_a_compound_keeps_its_hyphen_if_the_page_spells_it_so_elsewhere():
    assert texts(typed("A well-known lock has a well-", "known keeper.")) == [
        "A well-known lock has a well-known keeper."
    ]


def test_a_running_head_on_a_lone_page_is_known_by_its_page_number():
    page = together(typed("Canal notes", top=50), typed("17", x=500, top=50), typed(*WEST))
    assert read("a.pdf", pdf(page)).of(Category.HEADER) == ["Canal notes 17"]
