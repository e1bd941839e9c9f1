"""The ways in which particular programs draw a page: browsers, typesetters and spreadsheets."""

import pytest

from docflow.model.elements import Category
from tests.support.raw_pdf import form, raw_pdf, show, stream
from tests.support.reading import read

PROSE = "The keeper walks the towpath every morning and notes the level of the water."


def read_page(content, hidden="drop", **parts):
    return read("a.pdf", raw_pdf(content, **parts), strategy="fast", hidden=hidden)


def glyph_by_glyph(text, x=72, y=500):
    """Show each letter as an object of its own, as Chromium does."""
    return "".join(show(letter, x + 6 * at, y, font="M") for at, letter in enumerate(text))


def table(rows, lefts, top=600, pitch=18, **style):
    return "".join(
        show(text, x, top - pitch * index, **style)
        for index, row in enumerate(rows)
        for x, text in zip(lefts, row, strict=False)
        if text
    )


def codes(reading):
    return [notice.code for notice in reading.notices]


class TestGlyphs:
    def test_covered_text_is_not_mixed_with_the_text_on_its_cover(self):
        cover = " q .9 g 70 495 150 15 re f Q "
        content = glyph_by_glyph("Pay 9999 today") + cover + glyph_by_glyph("Nothing is due", x=74)
        reading = read_page(content)
        assert (reading.texts, codes(reading)) == (["Nothing is due"], ["hidden-text"])

    def test_text_that_is_painted_over_its_invisible_copy_is_shown(self):
        line = "The toll is waived."
        reading = read_page(show(PROSE, y=520) + show(line, state="3 Tr") + show(line))
        assert (reading.texts[-1][-19:], codes(reading)) == (line, [])
        assert " ".join(reading.texts).count(line) == 1

    def test_an_actual_text_covers_all_the_glyphs_that_it_stands_for(self):
        syllable = f"/Span <</ActualText (ki)>> BDC {glyph_by_glyph('MWM', x=84)} EMC"
        content = glyph_by_glyph("as") + syllable + glyph_by_glyph("ng", x=102)
        assert read_page(content).texts == ["asking"]

    @pytest.mark.parametrize("size", [9.7, 10])
    def test_a_raised_digit_is_a_superscript_even_at_full_size(self, size):
        content = (
            show("250", font="M") + show("9", 90, 505, size, "M") + show("units", 102, font="M")
        )
        assert read_page(content).texts == ["250⁹ units"]

    def test_a_fonts_own_superior_figure_is_a_superscript(self):
        font = (
            "<</Type/Font/Subtype/Type3/FontBBox[0 0 600 750]/FontMatrix[.001 0 0 .001 0 0]"
            "/FirstChar 48/LastChar 49/Widths[600 350]/CharProcs<</zero 6 0 R/one 7 0 R>>"
            "/Encoding<</Differences[48/zero/one]>>>>"
        )
        glyphs = (
            "600 0 50 0 550 700 d1 50 0 500 700 re f",
            "350 0 50 380 300 750 d1 50 380 250 370 re f",
        )
        reading = read_page(
            show("001", font="T"),
            objects=[font, *map(stream, glyphs)],
            resources="/Font <</T 5 0 R>>",
        )
        assert reading.texts == ["00¹"]

    def test_numbers_in_cells_that_almost_touch_stay_apart(self):
        rows = [["Lamp", "20", "95.00"], ["Desk", "10", "30.00"], ["Sofa", "40", "80.00"]]
        assert read_page(show(PROSE) + table(rows, (72, 120, 133.4), font="M")).rows == rows

    def test_a_border_that_is_the_space_between_two_rectangles_can_be_a_fractions_bar(self):
        bar = " 110 503.4 6 9 re 110 502.7 6 9.7 re f* "
        terms = show("3", 111, 505, 7, "M") + show("4", 111, 495.5, 7, "M")
        content = show("Cut to", 70, font="M") + terms + bar + show("inch", 120, font="M")
        assert read_page(content).texts == ["Cut to 3/4 inch"]

    def test_a_tiled_watermark_that_runs_off_the_page_is_given_once_with_no_warning(self):
        tiles = (f".8 g .7 .7 -.7 .7 {x} 200 cm" for x in (100, 300, 500))
        content = "".join(show("COPY FOR THE HARBOUR OFFICE", 0, 0, 14, state=s) for s in tiles)
        reading = read_page(show(PROSE * 2, size=6) + content)
        assert (reading.texts[1:], codes(reading)) == (["COPY FOR THE HARBOUR OFFICE"], [])

    def test_the_mark_of_a_lone_note_is_kept(self):
        reading = read_page(show(PROSE) + show("* Prices exclude tax.", y=460))
        assert reading.texts[-1] == "* Prices exclude tax."


class TestTicks:
    LABELS = show("Gas", 90, 500) + show("Water", 90, 480)

    @pytest.mark.parametrize(
        ("second", "mark"),
        [("72 479 10 10 re f", "☒"), ("72 479 10 10 re f 1 g 73 480 8 8 re f", "☐")],
        ids=["black", "white on black"],
    )
    def test_a_box_is_ticked_if_it_is_filled_in(self, second, mark):
        reading = read_page(f"{self.LABELS} 72 499 10 10 re S {second}")
        assert reading.texts == ["☐ Gas", f"{mark} Water"]

    def test_black_squares_with_no_open_box_are_not_ticked_boxes(self):
        reading = read_page(f"{self.LABELS} 72 499 8 8 re f 72 479 8 8 re f")
        assert " ".join(reading.texts) == "Gas Water"

    def test_the_heads_of_arrows_are_not_boxes(self):
        heads = "72 507 m 80 507 l 80 499 l S 72 487 m 80 487 l 80 479 l S"
        assert " ".join(read_page(f"{self.LABELS} {heads}").texts) == "Gas Water"

    def test_drawn_ticks_and_crosses_keep_their_columns(self):
        def tick(x, y):
            return f" {x} {y + 4} m {x + 3} {y} l {x + 9} {y + 8} l S "

        def cross(x, y):
            return f" {x} {y} m {x + 8} {y + 8} l {x} {y + 8} m {x + 8} {y} l S "

        rows = [["Feature", "Free", "Pro"], ["Export"], ["Support"], ["Audit"]]
        marks = tick(200, 582) + tick(200, 564) + cross(200, 546)
        marks += tick(280, 582) + tick(280, 564) + tick(280, 546)
        assert read_page(table(rows, (72, 200, 280)) + marks).rows == [
            rows[0],
            ["Export", "✓", "✓"],
            ["Support", "✓", "✓"],
            ["Audit", "✗", "✓"],
        ]


class TestStatements:
    LEFTS = 72, 130, 330, 400, 470
    ROWS = (
        ["Date", "Details", "Paid out", "Paid in", "Balance"],
        ["1 May", "Mooring", "20.00", "", "980.00"],
        ["2 May", "Refund", "", "15.00", "995.00"],
        ["3 May", "Diesel", "45.00", "", ""],
        ["", "Paint", "50.00", "", ""],
    )

    def test_a_transaction_with_no_date_and_no_balance_is_a_row(self):
        assert read_page(table(self.ROWS, self.LEFTS, pitch=12)).rows == list(self.ROWS)

    def test_the_first_line_of_a_centred_row_is_not_part_of_the_header(self):
        lines = [
            ["", "Annual service of"],
            ["1 May", "", "20.00", "", "980.00"],
            ["", "the boiler"],
        ]
        content = table(self.ROWS[:1], self.LEFTS) + table(lines, self.LEFTS, top=587, pitch=6)
        assert read_page(content).rows == [
            self.ROWS[0],
            ["1 May", "Annual service of the boiler", "20.00", "", "980.00"],
        ]

    def test_a_browsers_footer_is_not_the_last_row(self):
        footer = show("file:///statements/may/statement.html", 72, 20, 8) + show("1/2", 490, 20, 8)
        reading = read_page(table(self.ROWS, self.LEFTS, top=118) + footer)
        assert reading.rows == list(self.ROWS)
        assert reading.elements[-1].category == Category.FOOTER

    def test_a_currency_sign_at_the_left_of_its_cell_goes_with_its_number(self):
        rows = [["Rent", "$", "100.00"], ["Card payment", "$", "451.00"], ["Fuel", "$", "102.00"]]
        assert read_page(table(rows, (72, 149, 200), font="M")).rows == [
            [label, f"$ {amount}"] for label, _, amount in rows
        ]

    def test_an_amount_at_the_foot_of_the_page_is_not_a_footer(self):
        reading = read_page(show(PROSE) + show("Total due by 30 April: $540.00", y=30))
        assert reading.elements[-1].category != Category.FOOTER


class TestLabelsOverValues:
    LABELS, LEFTS = ["Gross pay", "Deductions", "Net pay"], (72, 250, 430)

    def read_rows(self, values, top=585, **style):
        labels = table([self.LABELS], self.LEFTS, size=8)
        return read_page(labels + table(values, self.LEFTS, top, 14, **style)).rows

    @pytest.mark.parametrize(
        ("values", "size"),
        [(["Ada Byrne", "None", "In cash"], 12), (["2,594.00", "590.68", "2,003.32"], 8)],
        ids=["another style", "figures"],
    )
    def test_they_are_a_table(self, values, size):
        assert self.read_rows([values], size=size) == [self.LABELS, values]

    @pytest.mark.parametrize(
        ("first", "top"), [("Ada Byrne", 574), ("A name far too long for a field's", 585)]
    )
    def test_far_or_long_text_is_no_value(self, first, top):
        assert self.read_rows([[first, "None", "In cash"]], top, size=10) == []


class TestDamage:
    @pytest.mark.parametrize(
        ("content", "parts"),
        [
            (show(PROSE), {"contents": "[4 0 R 9 0 R]"}),
            (show(PROSE) + "( " + show("Swallowed.", y=480), {}),
        ],
        ids=["a missing stream", "an open string"],
    )
    def test_it_gets_a_warning(self, content, parts):
        reading = read_page(content, **parts)
        assert (reading.texts, codes(reading)) == ([PROSE], ["page-damaged"])

    def test_an_escaped_bracket_is_no_damage(self):
        reading = read_page(show(r"Clause 4\(a"))
        assert (reading.texts, codes(reading)) == (["Clause 4(a"], [])

    def test_a_key_that_only_starts_like_a_portfolios_does_not_make_one(self):
        files = "/CollectionName (x) /Names <</EmbeddedFiles <</Names [(a.txt) 5 0 R]>>>>"
        objects = ["<</Type/Filespec/F (a.txt)/EF <</F 6 0 R>>>>", stream("Attached.")]
        assert codes(read_page(show(PROSE), catalog=files, objects=objects)) == [
            "attachment-skipped"
        ]


@pytest.mark.parametrize("entry", ["/F 2", "/OC 7 0 R"], ids=["flag", "layer"])
def test_a_hidden_stamp_is_left_out_with_a_warning_unless_it_is_asked_for(entry):
    parts = {
        "objects": [
            f"<</Type/Annot/Subtype/Stamp/Rect[72 300 272 320]/AP <</N 6 0 R>> {entry}>>",
            form(show("Approved", 2, 5), "0 0 200 20"),
            "<</Type/OCG/Name (Review)>>",
        ],
        "page": "/Annots [5 0 R]",
        "catalog": "/OCProperties <</OCGs [7 0 R] /D <</OFF [7 0 R]>>>>",
    }
    reading = read_page(show(PROSE), **parts)
    assert (reading.texts, codes(reading)) == ([PROSE], ["hidden-text"])
    assert read_page(show(PROSE), "keep", **parts).texts == [PROSE, "Approved"]
