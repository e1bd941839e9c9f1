"""Hidden and struck content, in a workbook and in what LibreOffice saves it as."""

import io
import struct

import openpyxl
import pytest
from openpyxl.styles import Font, PatternFill
from openpyxl.styles.colors import Color

from docflow.model.elements import Category, Page
from tests.support.open_document import FRAME, open_document
from tests.support.reading import read
from tests.support.workbooks import (
    CROPS,
    CROPS_SHOWN,
    TWINS,
    codes,
    edited,
    excel_xml,
    fill,
    picture,
    workbook,
    write_twins,
    xlsb,
    xlsb_cell,
    xlsb_record,
    xlsb_row,
)

HIDE = {"hidden": True}
PRICES = [
    ["Item", "May", "Cost", "Seller", "June"],
    ["Bench", 1, 2, "Jo", 3],
    ["Stool", 4, 5, "Al", 6],
]


def hidden_cells(_, sheet):
    fill(sheet, PRICES)
    sheet.set_row(1, options=HIDE)
    sheet.set_column(2, 2, options=HIDE)
    sheet.write_comment("A2", "Withdrawn")
    sheet.write_comment("C3", "Too dear")
    sheet.write_comment("E3", "Recount")


def hidden_sheet(_, sheet):
    sheet.write("A1", "Lowest we accept")
    sheet.hide()


def hidden_but_empty(book, sheet):
    fill(sheet, CROPS)
    sheet.set_row(7, options=HIDE)
    sheet.set_column(3, 200, options=HIDE)
    sheet.write("C2", 0, book.add_format({"num_format": "0;-0;;@"}))
    sheet.write("C3", " ", book.add_format({"font_color": "white"}))


def filtered(_, sheet):
    fill(sheet, CROPS)
    sheet.autofilter("A1:B3")
    sheet.filter_column_list(0, ["Leeks"])
    sheet.set_row(1, options=HIDE)
    sheet.write_row("A4", ["Withdrawn", 1])
    sheet.set_row(3, options=HIDE)


def folded(_, sheet):
    fill(sheet, CROPS)
    sheet.set_row(1, options=HIDE | {"level": 1})
    sheet.set_column(1, 1, options=HIDE | {"level": 1})


def unseen(book, sheet):
    white = book.add_format({"font_color": "white"})
    fill(sheet, [["Crop", "Crates"], ["Kale"], ["Leeks"], ["Beets"], ["Peas"], ["Beans"]])
    sheet.write("B2", 7, book.add_format({"num_format": ";;;"}))
    sheet.write("B3", "blanked", book.add_format({"num_format": ";;;"}))
    sheet.write("B4", "white", white)
    sheet.write("B5", "navy", book.add_format({"font_color": "navy", "bg_color": "navy"}))
    sheet.write_rich_string("B6", "is ", white, "not ", "sold")


def seen(book, sheet):
    sheet.write("A1", "on navy", book.add_format({"font_color": "white", "bg_color": "navy"}))
    sheet.write("B1", "grey", book.add_format({"font_color": "silver"}))
    sheet.write("C1", "lit", book.add_format({"font_color": "white"}))
    navy = book.add_format({"bg_color": "navy"})
    sheet.conditional_format("C1", {"type": "formula", "criteria": "=LEN(C1)>0", "format": navy})


def merged(_, sheet):
    fill(
        sheet, [["Crop", "Cost", "May", "June"], [None, 1, 2, 3], [None, 4, 5, 6], [None, 7, 8, 9]]
    )
    sheet.merge_range("A2:A4", "Kale")
    sheet.write("A5", "Leeks")
    sheet.merge_range("B5:D5", "None left")
    sheet.set_row(1, options=HIDE)
    sheet.set_column(1, 1, options=HIDE)


def struck(book, sheet):
    line = book.add_format({"font_strikeout": True, "num_format": "0.0"})
    sheet.write("A1", "Old prices", line)
    sheet.write_row("A2", ["Crop", "Crates"])
    sheet.write_row("A3", ["Kale", 2], line)
    sheet.merge_range("A4:B4", "None left", line)


@pytest.fixture(scope="module")
def twin(tmp_path_factory):
    sheets = [hidden_cells, hidden_sheet, hidden_but_empty, filtered, folded, unseen, seen]
    sheets += [merged, struck]
    return write_twins(tmp_path_factory.mktemp("twins"), sheets)


each_format = pytest.mark.parametrize("extension", TWINS)


@each_format
def test_hidden_rows_and_columns_go_with_their_comments_and_split_no_table(twin, extension):
    reading = twin(hidden_cells, extension)
    assert reading.rows == [["Item", "May", "Seller", "June"], ["Stool", "4", "Al", "6"]]
    assert reading.texts[1:] == ["Comment on E3: Recount"]
    assert codes(reading) == ["hidden-content"]


@each_format
def test_hidden_content_is_read_when_asked_for(twin, extension):
    cells, sheet, text = (
        twin(s, extension, hidden="keep") for s in (hidden_cells, hidden_sheet, unseen)
    )
    assert cells.rows == [list(map(str, row)) for row in PRICES]
    assert len(cells.of(Category.FOOTNOTE)) == 3
    assert (sheet.pages, sheet.texts) == ([Page(2, "hidden_sheet")], ["Lowest we accept"])
    assert [row[1] for row in text.rows[1:]] == ["7", "blanked", "white", "navy", "is not sold"]
    assert cells.notices == sheet.notices == text.notices == []


@each_format
def test_a_hidden_sheet_is_an_empty_page_without_its_name(twin, extension):
    reading = twin(hidden_sheet, extension)
    assert (reading.pages, reading.texts, codes(reading)) == ([Page(2)], [], ["hidden-content"])
    assert twin(hidden_but_empty, extension).pages == [Page(3, "hidden_but_empty")]


@each_format
@pytest.mark.parametrize("sheet", [hidden_but_empty, folded])
def test_an_outline_or_hiding_nothing_is_no_cause_for_a_warning(twin, extension, sheet):
    reading = twin(sheet, extension)
    assert (reading.rows, reading.notices) == (CROPS_SHOWN, [])


@each_format
def test_filtered_rows_stay_but_not_a_row_hidden_outside_the_filter(twin, extension):
    assert twin(filtered, extension).rows == CROPS_SHOWN


@each_format
def test_text_that_its_format_or_colour_hides_is_left_out(twin, extension):
    reading = twin(unseen, extension)
    assert [row[1] for row in reading.rows[1:]] == ["", "", "", "", "is sold"]
    assert codes(reading) == ["hidden-content"]


@each_format
def test_pale_text_that_can_be_seen_stays(twin, extension):
    reading = twin(seen, extension)
    assert (reading.rows, reading.notices) == ([["on navy", "grey", "lit"]], [])


@each_format
def test_a_merged_cell_shows_while_any_of_it_does(twin, extension):
    assert twin(merged, extension).texts == [
        "<table><tr><th>Crop</th><th>May</th><th>June</th></tr>"
        '<tr><td rowspan="2">Kale</td><td>5</td><td>6</td></tr><tr><td>8</td><td>9</td></tr>'
        '<tr><td>Leeks</td><td colspan="2">None left</td></tr></table>'
    ]


@each_format
def test_struck_cells_are_marked(twin, extension):
    reading = twin(struck, extension)
    assert reading.of(Category.TITLE) == ["~~Old prices~~"]
    assert reading.rows[1:] == [["~~Kale~~", "~~2.0~~"], ["~~None left~~"]]
    assert reading.notices == []


def test_a_picture_in_hidden_rows_goes_with_them():
    def draw(_, sheet):
        sheet.insert_image("B12", "a.png", picture() | {"object_position": 4})
        sheet.insert_image("B30", "a.png", picture())
        for row in range(10, 20):
            sheet.set_row(row, options=HIDE)

    reading = read("a.xlsx", workbook(draw=draw))
    assert (len(reading.pictures), codes(reading)) == (1, ["hidden-content"])


def test_a_text_box_in_a_hidden_row_of_an_ods_goes_with_it():
    rows = "".join(
        f'<table:table-row table:visibility="{state}"><table:table-cell>'
        + FRAME(f"<draw:text-box><text:p>{text}</text:p></draw:text-box>")
        + "</table:table-cell></table:table-row>"
        for state, text in [("collapse", "Withdrawn"), ("visible", "Weighed wet.")]
    )
    reading = read("a.ods", open_document("spreadsheet", f"<table:table>{rows}</table:table>"))
    assert (reading.texts, codes(reading)) == (["Weighed wet."], ["hidden-content"])


def test_a_very_hidden_sheet_is_hidden_and_an_empty_one_is_no_loss():
    def draw(book, _):
        book.add_worksheet("Empty").hide()
        (rates := book.add_worksheet("Rates")).write("A1", "Margin")
        rates.very_hidden()

    reading = read("a.xlsx", workbook(CROPS, draw))
    assert (reading.pages, reading.rows) == ([Page(1, "Farm"), Page(2), Page(3)], CROPS_SHOWN)
    assert codes(reading) == ["hidden-content"]


def test_a_row_or_a_column_of_no_size_is_hidden():
    def draw(_, sheet):
        sheet.set_row(1, 33)
        sheet.set_column_pixels(2, 2, 70)

    def shrink(part):
        return part.replace(b'ht="33"', b'ht="0"').replace(b'width="10"', b'width="0"')

    reading = read("a.xlsx", edited(workbook(PRICES, draw), shrink))
    assert reading.rows == [["Item", "May", "Seller", "June"], ["Stool", "4", "Al", "6"]]


@pytest.mark.parametrize(
    ("criteria", "rows"),
    [
        (b'<filterColumn colId="0"><filters><filter val="Leeks"/></filters></filterColumn>', 3),
        (b"", 2),
    ],
)
def test_a_tables_filter_keeps_its_rows_only_if_it_has_criteria(criteria, rows):
    def draw(_, sheet):
        sheet.add_table("A1:B3", {"data": CROPS[1:]})
        sheet.set_row(1, options=HIDE)

    def add_criteria(part):
        return part.replace(b'"A1:B3"/><tableC', b'"A1:B3">%s</autoFilter><tableC' % criteria)

    assert len(read("a.xlsx", edited(workbook(draw=draw), add_criteria)).rows) == rows


def test_white_text_stays_on_a_tables_header_or_a_colour_scale():
    def draw(book, sheet):
        white = book.add_format({"font_color": "white"})
        columns = [{"header": name, "header_format": white} for name in CROPS[0]]
        sheet.add_table("A1:B2", {"data": CROPS[1:2], "columns": columns})
        sheet.write("B3", 3, white)
        sheet.conditional_format("B3", {"type": "2_color_scale"})

    reading = read("a.xlsx", workbook(CROPS, draw))
    assert (reading.rows, reading.notices) == (CROPS_SHOWN, [])


@pytest.mark.parametrize(
    ("colour", "background", "code", "is_seen"),
    [
        (Color(theme=0), None, "0", False),
        (Color(indexed=9), None, "0", False),
        (Color(theme=4, tint=0.4), Color(theme=4, tint=0.4), "0", False),
        (Color(theme=1), Color(rgb="000000"), "0", False),
        (None, None, "[White]0", False),
        (Color(theme=0, tint=-0.25), None, "0", True),
        (Color(theme=0), Color(theme=1), "0", True),
        (Color(theme=0), None, "[Red]0", True),
        (None, Color(rgb="000000"), "0", True),
    ],
)
def test_every_kind_of_colour_is_compared_with_the_fill(colour, background, code, is_seen):
    book = openpyxl.Workbook()
    cell = book.active.cell(1, 1, 7)
    cell.font, cell.number_format = Font(color=colour), code
    if background:
        cell.fill = PatternFill("solid", background)
    book.save(file := io.BytesIO())
    assert read("a.xlsx", file.getvalue()).texts == ["7"] * is_seen


def test_a_hidden_shape_or_button_is_left_out():
    def draw(_, sheet):
        sheet.insert_textbox("D2", "Weighed wet.")
        sheet.insert_button("D20", {"caption": "Paid"})

    def hide(part):
        part = part.replace(b'name="TextBox 1"', b'name="TextBox 1" hidden="1"')
        return part.replace(b"mso-wrap-style:tight", b"visibility:hidden")

    data = edited(workbook(draw=draw), hide)
    assert (read("a.xlsx", data).texts, codes(read("a.xlsx", data))) == ([], ["hidden-content"])
    assert read("a.xlsx", data, hidden="keep").texts == ["Weighed wet.", "Paid"]


def test_an_excel_2003_xml_file_follows_the_same_rule():
    def row(*texts, hidden=0, style="Default"):
        data = (f'<Data ss:Type="String">{text}</Data>' for text in texts)
        cells = "".join(f'<Cell ss:StyleID="{style}">{each}</Cell>' for each in data)
        return f'<Row ss:Hidden="{hidden}">{cells}</Row>'

    rows = row("Crop", "Cost", "Crates") + row("Kale", 1, 2, hidden=1)
    rows += row("may <S>not</S>", 1, 3) + row("Peas", 1, 4, style="old")
    rows += row("Withdrawn", hidden=1) + row("Unseen", style="white")
    data = excel_xml(
        f'<Worksheet ss:Name="Rates"><Table>{row("Margin")}</Table>'
        "<WorksheetOptions><Visible>SheetHidden</Visible></WorksheetOptions></Worksheet>"
        f'<Worksheet ss:Name="Farm"><Table><Column ss:Index="2" ss:Hidden="1"/>{rows}</Table>'
        '<AutoFilter x:Range="R1C1:R3C3"><AutoFilterColumn x:Type="Custom"/></AutoFilter>'
        "</Worksheet>",
        '<Style ss:ID="old"><Font ss:StrikeThrough="1"/></Style>'
        '<Style ss:ID="white"><Font ss:Color="#FFFFFF"/></Style>',
    )
    reading = read("a.xls", data)
    assert reading.pages == [Page(1), Page(2, "Farm")]
    assert reading.rows == [*CROPS_SHOWN[:2], ["may ~~not~~", "3"], ["~~Peas~~", "~~4~~"]]
    assert (len(reading.elements), codes(reading)) == (1, ["hidden-content"] * 3)


def test_an_xlsb_follows_the_same_rule_and_keeps_its_stored_results():
    def row(number, crop, *cells, **options):
        return xlsb_row(number, xlsb_cell(0, crop), *cells, **options)

    today = b"\x41" + struct.pack("<H", 221)
    farm = [
        row(0, "Sown", xlsb_cell(1, 45356, style=1, formula=today)),
        row(1, "Withdrawn", hidden=True),
        row(2, "Share", xlsb_cell(1, 0.125, style=2)),
    ]
    sheets = {"Rates": [row(0, "Margin")], "Farm": farm}
    reading = read("a.xlsb", xlsb(sheets, hidden=["Rates"], formats=[0, 14, 10]))
    assert reading.pages == [Page(1), Page(2, "Farm")]
    assert reading.rows == [["Sown", "2024-03-05"], ["Share", "12.50%"]]
    assert codes(reading) == ["hidden-content"] * 2


def test_the_filtered_rows_of_an_xlsb_stay():
    rows = [
        xlsb_row(n, xlsb_cell(0, crop), xlsb_cell(1, crates), hidden=crop == "Kale")
        for n, (crop, crates) in enumerate(CROPS)
    ]
    records = [(161, struct.pack("<4I", 0, 2, 0, 1)), (163, bytes(6)), (164, b""), (162, b"")]
    data = xlsb({"Farm": rows}, after_rows=b"".join(xlsb_record(*each) for each in records))
    reading = read("a.xlsb", data)
    assert (reading.rows, reading.notices) == (CROPS_SHOWN, [])
