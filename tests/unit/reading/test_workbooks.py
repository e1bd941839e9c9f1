import io
import re
import socket
from datetime import date, datetime
from random import Random

import openpyxl
import pytest
from PIL import Image

from docflow.model.elements import Category, Page
from docflow.model.errors import Rejected
from docflow.model.options import Limits
from tests.support.office import EXCEL_XML, saved_as
from tests.support.open_document import flat_document, open_document
from tests.support.reading import read
from tests.support.workbooks import CROPS, CROPS_SHOWN, codes, edited, picture, workbook

TICK = b"<x:Checked>1</x:Checked>"


def with_check_boxes(data, state):
    """xlsxwriter draws only buttons."""
    return edited(data, lambda part: part.replace(b'"Button">', b'"Checkbox">' + state))


@pytest.fixture
def no_libreoffice(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda command: None)


def test_each_sheet_is_a_page_named_after_it():
    data = workbook(CROPS, lambda book, _: book.add_worksheet("Blank"))
    assert read("a.xlsx", data).pages == [Page(1, "Farm"), Page(2, "Blank")]
    assert read("a.xlsx", data, pages=range(2, 3)).items == [Page(2, "Blank")]
    with pytest.raises(Rejected, match="max-pages"):
        read("a.xlsx", data, limits=Limits(max_pages=1))


@pytest.mark.parametrize("options", [{}, {"date_1904": True}, {"constant_memory": True}])
def test_values_read_as_shown(options):
    def draw(book, sheet):
        sheet.write(0, 0, date(2024, 3, 5), book.add_format({"num_format": 14}))
        sheet.write(0, 1, 0.125, book.add_format({"num_format": 10}))
        sheet.write_row(0, 2, [True, "007", "a\r\nb"])
        sheet.write_formula(0, 5, "=1/0", None, "#DIV/0!")
        sheet.write_rich_string(0, 6, "10", book.add_format({"font_script": 1}), "6")

    assert read("a.xlsx", workbook(draw=draw, **options)).rows == [
        ["2024-03-05", "12.50%", "TRUE", "007", "a b", "#DIV/0!", "10⁶"]
    ]


def test_a_strict_file_with_iso_dates_reads_the_same():
    book, file = openpyxl.Workbook(iso_dates=True), io.BytesIO()
    book.active.append(["Sown", datetime(2024, 3, 5, 8, 30)])
    book.save(file)
    usual = b"http://schemas.openxmlformats.org/spreadsheetml/2006/main"
    strict = b"http://purl.oclc.org/ooxml/spreadsheetml/main"
    data = edited(file.getvalue(), lambda part: part.replace(usual, strict))
    assert read("a.xlsx", data).rows == [["Sown", "2024-03-05 8:30:00"]]


def test_merged_cells_are_spans_and_a_merged_title_is_a_title():
    def draw(_, sheet):
        sheet.merge_range("A1:C1", "Harvest")
        sheet.merge_range("A2:A3", "Crop")
        sheet.merge_range("B2:C2", "Crates")
        sheet.write_row("B3", ["May", "June"])
        sheet.merge_range("A4:A5", "Kale")
        sheet.write_row("B4", [1, 2])
        sheet.write_row("B5", [3, 4])

    assert read("a.xlsx", workbook(draw=draw)).texts == [
        "Harvest",
        '<table><tr><th rowspan="2">Crop</th><th colspan="2">Crates</th></tr>'
        "<tr><th>May</th><th>June</th></tr>"
        '<tr><td rowspan="2">Kale</td><td>1</td><td>2</td></tr>'
        "<tr><td>3</td><td>4</td></tr></table>",
    ]


@pytest.mark.parametrize("options", [{}, {"constant_memory": True}])
@pytest.mark.parametrize("prefix", [b"", b"x:"])
def test_the_middle_of_a_long_sheet_reads_like_its_ends(options, prefix):
    def draw(book, sheet):
        struck, share = book.add_format({"font_strikeout": 1}), book.add_format({"num_format": 9})
        for row in range(0, 3000, 3):
            sheet.write_row(row, 0, [f" R&D <{row}> é\r_x0041_", -1.5, True])
            sheet.write_blank(row, 3, None, share)
            sheet.write_formula(row, 4, '="a"&1', None, "a1")
            sheet.write_formula(row, 27, "=1/4", share, 0.25)
            sheet.write(row + 1, 0, "Withdrawn")
            sheet.set_row(row + 1, options={"hidden": True})
            sheet.write(row + 2, 0, "Sold", struck)
            if row == 1500:
                sheet.write_rich_string(row + 2, 0, struck, "So", struck, "ld")

    def add_prefix(part):
        if not (prefix and re.search(b"<(worksheet|sst) ", part)):
            return part
        return re.sub(rb"<(/?)(?=\w)", rb"<\1x:", part).replace(b"xmlns=", b"xmlns:x=", 1)

    reading = read("a.xlsx", edited(workbook(draw=draw, **options), add_prefix))
    assert reading.rows[0] == ["R&D <0> é _x0041_", "-1.5", "TRUE", "a1", "25%"]
    assert {row[0] for row in reading.rows} == {
        "~~Sold~~",
        *(f"R&D <{row}> é _x0041_" for row in range(0, 3000, 3)),
    }
    assert {tuple(row[1:]) for row in reading.rows} == {("-1.5", "TRUE", "a1", "25%"), ("",) * 4}


def test_a_value_under_a_merged_cell_is_reported():
    def draw(_, sheet):
        sheet.merge_range("A4:B4", "None left")
        sheet.write("B4", 9)

    reading = read("a.xlsx", workbook(CROPS, draw))
    assert reading.rows[-1] == ["None left"]
    assert codes(reading) == ["covered-cells"]


def test_tables_side_by_side_or_stacked_each_have_their_header():
    rows = [
        ["Crop", "Crates", None, "Name", "Days"],
        ["Kale", 2, None, "Jo", 4],
        ["Leeks", 3],
        [],
        ["Tool", "Count"],
        ["Hoe", 6],
    ]
    reading = read("a.xlsx", workbook(rows))
    assert reading.rows == [*CROPS_SHOWN, ["Name", "Days"], ["Jo", "4"], rows[4], ["Hoe", "6"]]
    assert [table.count("<th>") for table in reading.texts] == [2, 2, 2]


def test_spacing_rows_and_columns_do_not_break_a_table():
    rows = [["Crop", "May", None, "June", "July"], [], ["Kale", 1, None, 2, 3], [], ["Roots"]]
    reading = read("a.xlsx", workbook([*rows, ["Beet", 4, None, 5, 6]]))
    assert len(reading.elements) == 1
    assert reading.rows[1:] == [["Kale", "1", "2", "3"], ["Roots", "", "", ""], ["Beet", *"456"]]


def test_a_long_text_counts_against_the_unpacked_size_in_each_cell_that_has_it():
    with pytest.raises(Rejected, match="max-unpacked-size"):
        read("a.xlsx", workbook([["hen " * 500] * 100]), limits=Limits(max_unpacked_size=100_000))


def test_a_far_away_cell_adds_only_itself():
    reading = read("a.xlsx", workbook(CROPS, lambda _, sheet: sheet.write("XFD1048576", "End")))
    assert reading.rows == CROPS_SHOWN
    assert reading.texts[1:] == ["End"]


def test_a_sheet_too_long_for_memory_keeps_every_row_in_order():
    rows = [[f"Bed {n}", str(n)] for n in range(1500)]
    header = ["Bed", "Plants"]
    reading = read("a.xlsx", workbook([header, *rows]))
    assert reading.rows == [header, *rows[:1000], header, *rows[1000:]]


def test_text_boxes_pictures_comments_and_margins_follow_the_cells():
    def draw(book, sheet):
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"categories": "=Farm!$A$2:$A$3", "values": "=Farm!$B$2:$B$3"})
        chart.set_title({"name": "Crates picked"})
        sheet.insert_chart("D20", chart)
        sheet.insert_textbox("D2", "Weighed wet.")
        sheet.insert_image("D9", "a.png", picture())
        sheet.embed_image("C2", "b.png", picture())
        sheet.write_comment("B2", "Recount")
        sheet.set_header('&C&"Arial,Bold"Smith && Sons')
        sheet.set_footer("&RPage &P of &N")

    reading = read("a.xlsx", workbook(CROPS, draw))
    assert reading.rows[:3] == CROPS_SHOWN
    assert reading.texts[1:] == [
        "Weighed wet.",
        "Crates picked",
        "<table><tr><th></th><th></th></tr>"
        "<tr><td>Kale</td><td>2</td></tr><tr><td>Leeks</td><td>3</td></tr></table>",
        "Comment on B2: Recount",
        "Smith & Sons",
    ]
    assert [found.width for found in reading.pictures] == [40, 40]
    assert codes(reading) == []


def test_a_chart_of_uncalculated_formulas_is_not_read_as_zeros(no_libreoffice):
    def draw(book, sheet):
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=Farm!$B$2:$B$4"})
        sheet.insert_chart("D2", chart)

    reading = read("a.xlsx", workbook([*CROPS, ["Sum", "=B2+B3"]], draw))
    assert len(reading.of(Category.TABLE)) == 1
    assert "chart-unreadable" in codes(reading)


def test_an_equation_in_a_text_box_keeps_its_fraction():
    half = b"<m><f><num><r><t>1</t></r></num><den><r><t>2</t></r></den></f></m></a:p>"
    data = workbook(draw=lambda _, sheet: sheet.insert_textbox("A1", "Take "))
    assert read("a.xlsx", edited(data, lambda part: part.replace(b"</a:p>", half))).texts == [
        "Take 1/2"
    ]


@pytest.mark.parametrize(("state", "mark"), [(b"", "☐"), (TICK, "☒")])
def test_a_check_box_shows_its_state(state, mark):
    def draw(_, sheet):
        sheet.insert_button("A1", {"caption": "Approved"})
        sheet.insert_button("A5", {"caption": "Paid"})

    data = with_check_boxes(workbook(draw=draw), state)
    assert read("a.xlsx", data).texts == [f"{mark} Approved", f"{mark} Paid"]


@pytest.mark.parametrize(
    ("footer", "shown"),
    [("&LDraft&R&P", ["Draft"]), ("&LR&&Partners&CPage &P of &N", ["R&Partners"]), ("- &P -", [])],
)
def test_a_footer_loses_only_its_page_numbers(footer, shown):
    assert read("a.xlsx", workbook(draw=lambda _, sheet: sheet.set_footer(footer))).texts == shown


def test_formulas_are_calculated_without_fetching_or_reading_anything(tmp_path):
    (tmp_path / "other.csv").write_text("private\n")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        fetch = f'=_xlfn.WEBSERVICE("http://127.0.0.1:{listener.getsockname()[1]}/")'
        link = f"='{tmp_path.as_uri()}/[other.csv]other'!A1"
        reading = read("a.xlsx", workbook([*CROPS, ["Sum", "=B2+B3"], [fetch, link]]))
        with pytest.raises(BlockingIOError):
            listener.accept()
    assert reading.rows[3] == ["Sum", "5"]
    assert "private" not in reading.text
    assert codes(reading) == []


def test_an_entity_cannot_read_another_file(tmp_path):
    (secret := tmp_path / "secret").write_text("private")
    doctype = f'<!DOCTYPE sst [<!ENTITY x SYSTEM "{secret.as_uri()}">]><sst'.encode()
    data = edited(
        workbook(CROPS), lambda part: part.replace(b"<sst", doctype).replace(b"Kale", b"Kale&x;")
    )
    assert read("a.xlsx", data).rows == CROPS_SHOWN


def test_without_libreoffice_an_uncalculated_formula_is_a_notice(no_libreoffice):
    reading = read("a.xlsx", workbook([*CROPS, ["Sum", "=B2+B3"]]))
    assert reading.rows[3] == ["Sum", ""]
    assert codes(reading) == ["formulas-not-calculated"]


@pytest.fixture(scope="module")
def twins(tmp_path_factory):
    """One workbook as XLS and as ODS."""

    def draw(book, sheet):
        sheet.write("B2", 0.125, book.add_format({"num_format": "0.0%"}))
        sheet.write("B3", date(2024, 3, 5), book.add_format({"num_format": "dd.mm.yyyy"}))
        sheet.merge_range("A4:B4", "None left")
        sheet.write_rich_string("A5", "m", book.add_format({"font_script": 1}), "2")
        sheet.write_formula("B5", "=1/0", None, "#DIV/0!")
        sheet.write_comment("B2", "Recount")
        sheet.insert_textbox("D2", "Weighed wet.")
        sheet.insert_image("D9", "a.png", picture())
        sheet.write_rich_string("A6", book.add_format({"font_strikeout": True}), "not ", "sold")
        sheet.write("B6", "ü", book.add_format({"font_name": "Wingdings"}))
        sheet.set_header("&LSmith && Sons&RPage &P")
        sheet.insert_button("D20", {"caption": "Paid"})

    folder = tmp_path_factory.mktemp("twins")
    (folder / "farm.xlsx").write_bytes(with_check_boxes(workbook(CROPS, draw), TICK))
    for extension in ("xls", "ods"):
        saved_as(folder / "farm.xlsx", extension)
    return folder


@pytest.mark.parametrize("name", ["farm.xls", "farm.ods"])
def test_xls_and_ods_read_like_xlsx(twins, name):
    reading = read(twins / name)
    assert reading.texts == read(twins / "farm.xlsx").texts
    assert reading.pages == [Page(1, "Farm")]
    assert len(reading.pictures) == 1
    assert reading.rows[-1] == ["~~not~~ sold", "✓"]
    assert "☒ Paid" in reading.texts
    assert reading.of(Category.HEADER) == ["Smith & Sons"]
    assert codes(reading) == []


@pytest.mark.parametrize("name", ["farm.xls", "farm.ods"])
def test_without_libreoffice_a_twin_lacks_only_its_drawings(twins, no_libreoffice, name):
    reading = read(twins / name)
    assert reading.rows == read(twins / "farm.xlsx").rows
    assert reading.of(Category.FOOTNOTE) == ["Comment on B2: Recount"]
    assert codes(reading) == ["drawings-skipped"]


def test_a_chart_sheet_of_an_xls_keeps_its_page(twins, no_libreoffice):
    of_cells, of_a_chart = b"\x00\x00\x04\x00Farm", b"\x00\x02\x04\x00Farm"
    reading = read("a.xls", (twins / "farm.xls").read_bytes().replace(of_cells, of_a_chart))
    assert (reading.pages, codes(reading)) == ([Page(1, "Farm")], ["drawings-skipped"])


def test_an_encrypted_xls_is_rejected(twins, no_libreoffice):
    write_access, file_pass = b"\x5c\x00\x70\x00", b"\x2f\x00\x70\x00"
    with pytest.raises(Rejected) as raised:
        read("a.xls", (twins / "farm.xls").read_bytes().replace(write_access, file_pass, 1))
    assert raised.value.code == "encrypted"


def test_an_encrypted_ods_is_rejected(twins, no_libreoffice):
    end = b"</manifest:manifest>"
    entry = b"<manifest:file-entry><manifest:encryption-data/></manifest:file-entry>"
    data = edited((twins / "farm.ods").read_bytes(), lambda part: part.replace(end, entry + end))
    with pytest.raises(Rejected) as raised:
        read("a.ods", data)
    assert raised.value.code == "encrypted"


def test_a_function_that_libreoffice_lacks_is_a_notice():
    reading = read("a.xlsx", workbook([*CROPS, ["New", "=_xlfn.NEWEST(B2)"]]))
    assert (reading.rows[3], codes(reading)) == (["New", "#NAME?"], ["formulas-not-calculated"])


def test_the_plain_pictures_of_an_xls_need_no_libreoffice(tmp_path, request):
    noise = Image.frombytes("L", (200, 200), Random(0).randbytes(40_000))  # Spans several records.
    noise.save(large := io.BytesIO(), "JPEG")

    def draw(book, sheet):
        sheet.insert_image("D30", "a.jpg", {"image_data": large})
        sheet.write_comment("B2", "Recount")
        sheet.insert_image("D2", "a.png", picture())

    (tmp_path / "a.xlsx").write_bytes(workbook(CROPS, draw))
    legacy = saved_as(tmp_path / "a.xlsx", "xls")
    request.getfixturevalue("no_libreoffice")
    reading = read(legacy)
    assert [each.kind for each in reading.pictures] == ["image/png", "image/jpeg"]
    assert (reading.pictures[1].data, reading.notices) == (large.getvalue(), [])


def ods(*rows, name="Farm"):
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    sheet = f'<table:table table:name="{name}">{body}</table:table>'
    return read("a.ods", open_document("spreadsheet", sheet))


def ods_cell(text, attributes=""):
    return (
        f"<table:table-cell {attributes}>{text and f'<text:p>{text}</text:p>'}</table:table-cell>"
    )


def test_an_ods_reads_as_it_was_last_shown(no_libreoffice):
    name = "A name that is longer than Excel allows"
    reading = ods(
        ods_cell("1.480,50 €", 'office:value="1480.5"')
        + ods_cell("5. März", 'office:date-value="2024-03-05"')
        + ods_cell("", 'office:date-value="2024-03-06"'),
        ods_cell("x", 'table:number-columns-repeated="2"') + ods_cell("a<text:s/>b"),
        name=name,
    )
    assert reading.rows == [["1.480,50 €", "5. März", "2024-03-06"], ["x", "x", "a b"]]
    assert (reading.pages, reading.notices) == ([Page(1, name)], [])


@pytest.mark.parametrize(
    "stored",
    [
        'table:formula="of:=1+1"',
        'table:formula="of:=1+1" office:value="0"',
        'office:value-type="percentage" office:value="0.125"',
        'office:value-type="time" office:time-value="PT08H30M00S"',
    ],
)
def test_an_ods_value_that_was_never_shown_is_left_to_libreoffice(no_libreoffice, stored):
    reading = ods(ods_cell("Sum") + ods_cell("", stored))
    assert (reading.texts, codes(reading)) == (["Sum"], ["formulas-not-calculated"])


@pytest.mark.parametrize(("name", "save"), [("a.ods", open_document), ("a.fods", flat_document)])
@pytest.mark.parametrize(("rows", "words"), [(2**20, 1), (200, 1000)])
def test_a_value_repeated_over_a_whole_sheet_is_refused(name, save, rows, words):
    cell = ods_cell("pear " * words, 'table:number-columns-repeated="1000"')
    row = f'<table:table-row table:number-rows-repeated="{rows}">{cell}</table:table-row>'
    with pytest.raises(Rejected, match="repeats values") as raised:
        read(name, save("spreadsheet", f"<table:table>{row}</table:table>"))
    assert raised.value.code == "too-large"


def test_an_ods_comment_keeps_its_list():
    points = "<text:list><text:list-item><text:p>Kale</text:p></text:list-item></text:list>"
    note = f"<office:annotation><text:p>Recount</text:p>{points}</office:annotation>"
    assert ods(f"<table:table-cell>{note}</table:table-cell>").texts == [
        "Comment on A1: Recount\nKale"
    ]


def test_the_stored_copy_of_a_link_is_no_sheet():
    table = f"<table:table><table:table-row>{ods_cell('3')}</table:table-row></table:table>"
    links = f"<table:dde-links><table:dde-link>{table}</table:dde-link></table:dde-links>"
    assert read("a.ods", open_document("spreadsheet", table + links)).texts == ["3"]


def test_an_ods_font_is_known_by_its_family_and_not_its_label(twins, no_libreoffice):
    def relabel(part):
        return part.replace(b'name="Wingdings"', b'name="Wingdings1"')

    assert read("a.ods", edited((twins / "farm.ods").read_bytes(), relabel)).rows[-1][1] == "✓"


def test_an_excel_2003_xml_export_reads_as_shown():
    def cell(kind, value, attributes=""):
        return f'<Cell {attributes}><Data ss:Type="{kind}">{value}</Data></Cell>'

    cells = [
        cell("Number", 0.125, 'ss:StyleID="share"'),
        cell("Boolean", 1),
        cell("Error", "#N/A"),
        cell("String", 'm<Sup xmlns="http://www.w3.org/TR/REC-html40">2</Sup>'),
        cell("Number", 0, 'ss:Formula="=2*3"'),
        cell("Number", 9, 'ss:Formula="=[rates.xls]May!R1C1"'),
        "<Cell><Comment><Data>Recount</Data></Comment></Cell>",
    ]
    reading = read(
        "export.xls",
        f'\ufeff\r\n<?xml version="1.0"?><Workbook xmlns="{EXCEL_XML}" xmlns:ss="{EXCEL_XML}">'
        '<Styles><Style ss:ID="share"><NumberFormat ss:Format="0.0%"/></Style></Styles>'
        f'<Worksheet ss:Name="Farm"><Table><Row>{"".join(cells)}</Row></Table></Worksheet>'
        "</Workbook>",
    )
    assert reading.rows == [["12.5%", "TRUE", "#N/A", "m²", "6", "9"]]
    assert reading.texts[1:] == ["Comment on G1: Recount"]
    assert (reading.pages, codes(reading)) == ([Page(1, "Farm")], [])
