"""Invoices, statements and forms: line items, labels, long tables and watermarks."""

from functools import cache

import pytest

from docflow.model.elements import Category, Table
from docflow.reading.pdf.reader import BATCH_PAGES
from tests.support.printing import HEIGHT, pdf, together, typed
from tests.support.raw_pdf import raw_pdf, show
from tests.support.reading import read

BOLD = "Helvetica-Bold"
PROSE = "The keeper walks the towpath every morning and notes the level of the water."


def rows(*texts, top=200, pitch=18, lefts=(72,), rights=(360, 440, 520), font="Helvetica"):
    """Draw rows with no rules. The first cells start at `lefts`, and the others end at `rights`."""

    def draw(canvas):
        canvas.setFont(font, 10)
        for index, row in enumerate(texts):
            for column, (x, text) in enumerate(zip((*lefts, *rights), row, strict=False)):
                write = canvas.drawString if column < len(lefts) else canvas.drawRightString
                write(x, HEIGHT - top - pitch * index, text)

    return draw


def read_page(*drawings):
    return read("a.pdf", pdf(together(*drawings)), strategy="fast")


ITEM_HEADER = ["Description", "Qty", "Price", "Amount"]
ROPE = ["Mooring rope", "2", "12.50", "25.00"]
PAINT = ["Hull paint", "1", "40.00", "40.00"]


class TestLineItems:
    @pytest.mark.parametrize(
        "header",
        [
            ITEM_HEADER,
            ["Bezeichnung", "Menge", "Einzelpreis", "Gesamt"],
            ["Désignation", "Qté", "Prix", "Montant"],
            ["Concepto", "Cantidad", "Precio", "Importe"],
        ],
        ids=lambda header: header[0],
    )
    def test_one_item_with_no_rules_is_a_table(self, header):
        item = ["Repair of the lower gate and of both its paddles", "1", "980.00", "980.00"]
        assert read_page(rows(header, item)).rows == [header, item]

    def test_a_wrapped_description_stays_in_its_row(self):
        reading = read_page(
            rows(ITEM_HEADER, ROPE),
            rows(["Three strands, spliced"], top=230),
            rows(PAINT, top=248),
        )
        assert reading.rows == [
            ITEM_HEADER,
            ["Mooring rope Three strands, spliced", "2", "12.50", "25.00"],
            PAINT,
        ]

    def test_wrapped_headings_are_one_header_row(self):
        headings = rows(["", "", "Unit", "Net"], ["Item", "Qty", "price", "amount"], pitch=12)
        assert read_page(headings, rows(ROPE, top=232)).rows == [
            ["Item", "Qty", "Unit price", "Net amount"],
            ROPE,
        ]

    def test_totals_are_rows_with_their_amounts_in_the_last_column(self):
        totals = ["", "", "Subtotal", "65.00"], ["", "", "VAT", "13.00"], ["", "", "Total", "78.00"]
        table = [ITEM_HEADER, ROPE, PAINT, *totals]
        assert read_page(rows(*table)).rows == table

    def test_the_address_above_and_the_terms_below_stay_out(self):
        terms = "Please pay within thirty days, and quote the number of this invoice when you do."
        reading = read_page(
            typed("Ada Finch, Mill Lane", top=180, size=10),
            rows(ITEM_HEADER, ROPE),
            typed(terms, top=240, size=10),
        )
        assert reading.rows == [ITEM_HEADER, ROPE]
        assert reading.texts[::2] == ["Ada Finch, Mill Lane", terms]

    def test_a_second_header_starts_a_second_table(self):
        labour = ["Service", "Hours", "Rate", "Amount"], ["Caulking", "3", "30.00", "90.00"]
        reading = read_page(rows(ITEM_HEADER, ROPE), rows(*labour, top=250))
        assert len(reading.of(Category.TABLE)) == 2
        assert reading.rows == [ITEM_HEADER, ROPE, *labour]

    def test_money_in_and_money_out_keep_their_columns(self):
        table = [
            ["Date", "Details", "Paid out", "Paid in", "Balance"],
            ["3 May", "Diesel", "86.40", "", "913.60"],
            ["9 May", "Tolls", "", "50.00", "963.60"],
        ]
        assert read_page(rows(*table, lefts=(72, 140))).rows == table

    def test_a_sentence_with_the_words_of_a_header_is_no_table(self):
        lines = "The description, quantity and price of each item", "were agreed in May at 25.00"
        assert read_page(typed(*lines)).texts == [" ".join(lines)]


class TestLabels:
    def test_values_that_are_drawn_after_all_the_labels_stay_with_them(self):
        labels = rows(["Invoice number:"], ["Due date:"], pitch=30)
        values = rows(["HX-4471"], ["3 May 2031"], pitch=30, lefts=(200,))
        assert read_page(labels, values).texts == [
            "Invoice number: HX-4471",
            "Due date: 3 May 2031",
        ]

    def test_a_value_that_is_typed_a_little_off_the_line_stays_with_its_label(self):
        labels = rows(["Owner:"], ["Boat:"], pitch=30)
        values = rows(["Ada Finch"], ["Little Tern"], top=197, pitch=30, lefts=(160,))
        assert read_page(labels, values).texts == ["Owner: Ada Finch", "Boat: Little Tern"]

    def test_a_bold_label_is_no_heading(self):
        label, value = rows(["Account:"], font=BOLD), rows(["Canal Trust"], lefts=(160,))
        reading = read_page(label, value, typed(PROSE, top=230, size=10))
        assert reading.texts == ["Account: Canal Trust", PROSE]
        assert reading.of(Category.TITLE) == []

    def test_values_under_a_row_of_labels_stay_in_their_columns(self):
        table = [["Invoice", "Issued", "Due"], ["4471", "03/05/2031", "02/06/2031"]]
        assert read_page(rows(*table, lefts=(72, 200, 330), rights=())).rows == table

    def test_addresses_side_by_side_keep_a_column_each(self):
        billing = typed("Bill to:", "Ada Finch", "Mill Lane")
        shipping = typed("Ship to:", "Tom Reed", "Weir Road", x=330)
        assert read_page(billing, shipping).rows == [
            ["Bill to:", "Ship to:"],
            ["Ada Finch", "Tom Reed"],
            ["Mill Lane", "Weir Road"],
        ]


LOCKER_HEADER = ["Locker", "Shelf", "Keys", "Visits"]


def lockers(number):
    """Return the rows on one page of a long table."""
    return [[f"L{number}{letter}", "4", "2", f"{number}7"] for letter in "abc"]


FIRST_PAGE = together(rows(LOCKER_HEADER, top=182, font=BOLD), rows(*lockers(1)))


@cache
def long_table(first, last, count):
    """Return a file of `count` pages, with a table whose header is only on page `first`."""

    def page(number):
        if number == first:
            return together(rows(LOCKER_HEADER, top=182, font=BOLD), rows(*lockers(number)))
        return rows(*lockers(number)) if first < number <= last else typed(PROSE)

    return pdf(*map(page, range(1, count + 1)))


class TestTablesOverPages:
    @staticmethod
    def rows_after(*pages):
        """Return the rows of the last page, in a file that starts with the head of a table."""
        return read("a.pdf", pdf(FIRST_PAGE, *pages), pages=[len(pages) + 1]).rows

    def test_each_page_has_the_header(self):
        reading = read("a.pdf", long_table(1, 3, 3))
        assert reading.rows == [row for n in (1, 2, 3) for row in (LOCKER_HEADER, *lockers(n))]
        tables = [e.content for e in reading.elements if isinstance(e.content, Table)]
        assert [table.header_rows for table in tables] == [1, 1, 1]

    def test_a_range_that_starts_within_the_table_has_the_header(self):
        reading = read("a.pdf", long_table(2, 5, 6), pages=range(4, 6))
        assert [page.number for page in reading.pages] == [4, 5]
        assert reading.rows == [LOCKER_HEADER, *lockers(4), LOCKER_HEADER, *lockers(5)]

    def test_the_header_is_carried_into_the_next_batch(self):
        numbers = range(BATCH_PAGES - 1, BATCH_PAGES + 3)
        reading = read("a.pdf", long_table(numbers[0], numbers[-1], 2 * BATCH_PAGES + 6))
        assert reading.rows == [row for n in numbers for row in (LOCKER_HEADER, *lockers(n))]

    @pytest.mark.parametrize("number", [BATCH_PAGES + 1, BATCH_PAGES + 2, 2 * BATCH_PAGES + 1])
    def test_a_range_has_the_header_from_an_earlier_batch(self, number):
        data = long_table(3, 2 * BATCH_PAGES + 2, 2 * BATCH_PAGES + 6)
        assert read("a.pdf", data, pages=[number]).rows == [LOCKER_HEADER, *lockers(number)]

    def test_ranges_that_cut_the_table_add_up_to_the_whole(self):
        data = long_table(BATCH_PAGES - 1, BATCH_PAGES + 2, 2 * BATCH_PAGES + 6)
        ranges = range(1, 32), range(32, 33), range(33, 34), range(34, 99)
        parts = [item for pages in ranges for item in read("a.pdf", data, pages=pages).items]
        assert parts == read("a.pdf", data).items

    def test_a_page_number_between_the_parts_does_not_end_the_table(self):
        first = together(FIRST_PAGE, typed("Page 1 of 2", top=770, size=9))
        second = together(typed("Page 2 of 2", top=40, size=9), rows(*lockers(2)))
        assert read("a.pdf", pdf(first, second), pages=[2]).rows == [LOCKER_HEADER, *lockers(2)]

    def test_a_header_that_the_file_repeats_is_not_doubled(self):
        assert self.rows_after(rows(LOCKER_HEADER, *lockers(2))) == [LOCKER_HEADER, *lockers(2)]

    def test_a_column_that_is_empty_on_the_next_page_keeps_its_place(self):
        rest = [[name, shelf, "", visits] for name, shelf, _, visits in lockers(2)]
        assert self.rows_after(rows(*rest)) == [LOCKER_HEADER, *rest]

    def test_a_table_with_other_headings_keeps_them(self):
        other = [["Berth", "Length", "Beam", "Draught"], *lockers(2)]
        assert self.rows_after(rows(*other)) == other

    def test_a_table_with_other_columns_is_another_table(self):
        assert self.rows_after(rows(*lockers(2), rights=(160, 220, 280))) == lockers(2)

    def test_a_table_under_a_paragraph_is_another_table(self):
        assert self.rows_after(together(typed(PROSE, top=140), rows(*lockers(2)))) == lockers(2)

    def test_a_table_after_a_page_of_prose_is_another_table(self):
        assert self.rows_after(typed(PROSE), rows(*lockers(3))) == lockers(3)


class TestWatermarks:
    BODY = "".join(show(PROSE, y=500 - 12 * line) for line in range(8))
    DIAGONAL = "0.8 0.6 -0.6 0.8 120 400 cm"

    def read_with(self, content):
        data = raw_pdf(content, resources="/ExtGState <</Faint <</ca 0.2>>>>")
        return read("a.pdf", data, strategy="fast")

    @pytest.mark.parametrize(
        "mark",
        [
            show("DRAFT", 0, 0, 60, state=f"0.8 g {DIAGONAL}"),
            show("DRAFT", 0, 0, 60, state=f"/Faint gs {DIAGONAL}"),
            show("DRAFT", 0, 0, 60, state=f"1 0 0 rg {DIAGONAL}"),
            show("DRAFT", 60, 0, 10, state=f"0.8 g {DIAGONAL}"),
            show("DRAFT", 120, 440, 60, state="0.8 g"),
        ],
        ids=["pale", "translucent", "red", "small", "level"],
    )
    def test_a_watermark_is_a_margin_and_the_text_under_it_is_whole(self, mark):
        reading = self.read_with(self.BODY + mark)
        assert reading.texts == [" ".join([PROSE] * 8), "DRAFT"]
        assert (reading.of(Category.FOOTER), reading.notices) == (["DRAFT"], [])

    def test_a_tiled_watermark_is_given_once(self):
        tiles = [show("COPY", x, 0, 30, state=f"0.8 g {self.DIAGONAL}") for x in (0, 160, 320)]
        assert self.read_with("".join(tiles) + self.BODY).of(Category.FOOTER) == ["COPY"]

    def test_a_large_pale_title_above_the_text_is_a_heading(self):
        reading = self.read_with(show("Invoice", y=540, size=36, state="0.7 g") + self.BODY)
        assert (reading.of(Category.TITLE), reading.of(Category.FOOTER)) == (["Invoice"], [])

    def test_a_small_black_diagonal_label_is_no_margin(self):
        reading = self.read_with(self.BODY + show("Towpath", 0, -200, state=self.DIAGONAL))
        assert (reading.texts[-1], reading.of(Category.FOOTER)) == ("Towpath", [])

    def test_a_watermark_across_line_items_is_in_no_cell(self):
        def watermark(canvas):
            canvas.setFillGray(0.8)
            typed("PAID", x=300, top=240, size=60)(canvas)

        table = [ITEM_HEADER, ROPE, PAINT]
        reading = read_page(rows(*table), watermark)
        assert (reading.rows, reading.of(Category.FOOTER)) == (table, ["PAID"])
