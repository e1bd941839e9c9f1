"""Pictures inside cells, and embedded files."""

import base64
from io import BytesIO
from zipfile import ZipFile

import olefile

from docflow.reading.office.storage_writer import write_compound_file
from tests.support.office import saved_as, word_file
from tests.support.open_document import FRAME, flat_document, open_document
from tests.support.reading import CASES, read
from tests.support.workbooks import (
    CROPS,
    CROPS_SHOWN,
    codes,
    edited,
    picture,
    with_parts,
    workbook,
    xlsb,
    xlsb_cell,
    xlsb_record,
    xlsb_row,
)

MINUTES = ["[Embedded file]", "The gate is mended.", "[End of embedded file]"]
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def test_a_picture_in_a_cell_belongs_to_its_own_sheet_and_row():
    def draw(book, sheet):
        sheet.embed_image("C2", "a.png", picture())
        sheet.write("B3", "=B2+1")
        other = book.add_worksheet("Barn")
        other.embed_image("A1", "b.png", picture(size=(50, 30)))
        other.embed_image("A2", "c.png", picture(size=(60, 30)))
        other.set_row(1, options={"hidden": True})

    farm, barn = (read("a.xlsx", workbook(CROPS, draw), pages=range(n, n + 1)) for n in (1, 2))
    assert (farm.rows, [each.width for each in farm.pictures]) == (CROPS_SHOWN, [40])
    assert (barn.texts, [each.width for each in barn.pictures]) == ([], [50])
    assert codes(barn) == ["hidden-content"]


def test_a_linked_data_type_reads_as_its_name():
    def to_country(part):
        part = part.replace(b"_rvRel:LocalImageIdentifier", b"_DisplayString")
        return part.replace(b'<rv s="0"><v>0</v>', b'<rv s="0"><v>Peru</v>')

    data = workbook(draw=lambda _, sheet: sheet.embed_image("A1", "a.png", picture()))
    assert read("a.xlsx", edited(data, to_country)).texts == ["Peru"]


def test_a_wps_picture_in_an_xls_is_stored(tmp_path):
    wps = CASES / "formats" / "xlsx-wps-cell-picture-a.xlsx"
    formula = '=DISPIMG("ID_EA16302C281E43F083DFE93AC01A005B",1)'
    (tmp_path / "a.xlsx").write_bytes(workbook([*CROPS, [formula]], strings_to_formulas=False))
    with olefile.OleFileIO(saved_as(tmp_path / "a.xlsx", "xls")) as saved:
        streams = {"Workbook": saved.openstream("Workbook").read()}
    streams["ETCellImageData"] = wps.read_bytes()
    reading = read("a.xls", write_compound_file(streams))
    assert (reading.rows, len(reading.pictures), reading.notices) == (CROPS_SHOWN, 1, [])


def test_a_wps_picture_that_is_missing_is_a_warning_and_not_its_formula():
    reading = read("a.xlsx", workbook([*CROPS, ['=_xlfn.DISPIMG("ID_1",1)']]))
    assert (reading.rows, codes(reading)) == (CROPS_SHOWN, ["content-missing"])


def test_a_picture_in_a_cell_of_an_xlsb_is_a_warning_and_not_an_error_value():
    rich_value = xlsb_record(50, b"\1\0\0\0") + xlsb_record(3, b"\1" + bytes(7) + b"\x0f")
    reading = read("a.xlsb", xlsb({"Farm": [xlsb_row(0, xlsb_cell(0, "Kale"), rich_value)]}))
    assert (reading.texts, codes(reading)) == (["Kale"], ["content-missing"])


def test_a_file_embedded_in_an_xlsx_is_read_once():
    listed = b'<oleObject progId="Word.Document.12" shapeId="1025" r:id="r1"/>'
    objects = b"<oleObjects><a>%s</a><b>%s</b></oleObjects></worksheet>" % (listed, listed)
    data = with_parts(
        edited(workbook(CROPS), lambda part: part.replace(b"</worksheet>", objects)),
        {
            "xl/worksheets/_rels/sheet1.xml.rels": f'<Relationships><Relationship Id="r1" '
            f'Type="{RELATIONSHIPS}/package" Target="/a.docx"/></Relationships>',
            "a.docx": word_file(MINUTES[1]),
        },
    )
    reading = read("a.xlsx", data)
    assert (reading.texts[1:], reading.notices) == (MINUTES, [])


def test_a_file_embedded_in_an_xlsb_is_read():
    data = xlsb({"Farm": [xlsb_row(0, xlsb_cell(0, "Kale"))]}, embedded=word_file(MINUTES[1]))
    assert read("a.xlsb", data).texts == ["Kale", *MINUTES]


def test_the_storage_of_an_object_in_an_xls_is_found():
    reading = read(CASES / "formats" / "xls-embedded-object-a.xls")
    assert len(reading.pictures) == 1
    assert [notice.message for notice in reading.notices] == [
        "An embedded file is not decoded (unsupported-format)."
    ]


def sheet_with(drawing):
    return f"<table:table><table:shapes>{FRAME(drawing)}</table:shapes></table:table>"


def test_a_file_embedded_in_an_ods_is_read():
    sheet = sheet_with('<draw:object-ole xlink:href="./Object 1"/>')
    data = with_parts(open_document("spreadsheet", sheet), {"Object 1": word_file(MINUTES[1])})
    reading = read("a.ods", data)
    assert (reading.texts, reading.notices) == (MINUTES, [])


def test_a_file_embedded_in_a_fods_is_read():
    coded = base64.b64encode(word_file(MINUTES[1])).decode()
    drawing = f"<draw:object-ole><office:binary-data>{coded}</office:binary-data></draw:object-ole>"
    assert read("a.fods", flat_document("spreadsheet", sheet_with(drawing))).texts == MINUTES


def test_a_workbook_embedded_in_an_open_document_is_no_sheet_of_it():
    row = f"<table:table-row><table:table-cell><text:p>{MINUTES[1]}</text:p></table:table-cell>"
    table = f'<table:table table:name="Inner">{row}</table:table-row></table:table>'
    inline = f"<draw:object>{flat_document('spreadsheet', table).decode()}</draw:object>"
    listed = (
        '<m:file-entry m:full-path="Object 1/" '
        'm:media-type="application/vnd.oasis.opendocument.spreadsheet"/></m:manifest>'
    )
    outer = open_document("spreadsheet", sheet_with('<draw:object xlink:href="./Object 1"/>'))
    outer = edited(outer, lambda part: part.replace(b"</m:manifest>", listed.encode()))
    content = ZipFile(BytesIO(open_document("spreadsheet", table))).read("content.xml")
    zipped = with_parts(outer, {"Object 1/content.xml": content})
    flat = flat_document("spreadsheet", sheet_with(inline))
    for reading in (read("a.ods", zipped), read("a.fods", flat)):
        assert (len(reading.pages), reading.texts) == (1, [MINUTES[0], "Inner", *MINUTES[1:]])
