"""Small workbooks, and what is needed to look at their readings."""

import io
import struct
import zipfile

import xlsxwriter
from PIL import Image

from tests.support.office import EXCEL_XML, saved_as
from tests.support.reading import read

TWINS = ("xlsx", "xls", "ods", "fods")
CROPS = [["Crop", "Crates"], ["Kale", 2], ["Leeks", 3]]
CROPS_SHOWN = [["Crop", "Crates"], ["Kale", "2"], ["Leeks", "3"]]


def workbook(rows=(), draw=None, **options):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet("Farm")
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)
        if draw:
            draw(book, sheet)
    return file.getvalue()


def edited(data, edit):
    file = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(file, "w") as new:
        for name in old.namelist():
            new.writestr(name, edit(old.read(name)))
    return file.getvalue()


def picture(size=(40, 30)):
    file = io.BytesIO()
    Image.new("RGB", size, "teal").save(file, "PNG")
    return {"image_data": file}


def codes(reading):
    return [notice.code for notice in reading.notices]


def write_twins(folder, drawers):
    """Save a workbook with a sheet for each function, in every format. Return a sheet's reader."""
    with xlsxwriter.Workbook(folder / "twin.xlsx") as book:
        for draw in drawers:
            draw(book, book.add_worksheet(draw.__name__))
    for extension in TWINS[1:]:
        saved_as(folder / "twin.xlsx", extension)

    def read_sheet(draw, extension, **options):
        number = drawers.index(draw) + 1
        return read(folder / f"twin.{extension}", pages=range(number, number + 1), **options)

    return read_sheet


def fill(sheet, rows):
    for number, row in enumerate(rows):
        sheet.write_row(number, 0, row)


def excel_xml(sheets, styles=""):
    return (
        f'<?xml version="1.0"?><Workbook xmlns="{EXCEL_XML}" xmlns:ss="{EXCEL_XML}" '
        f'xmlns:x="urn:schemas-microsoft-com:office:excel"><Styles>{styles}</Styles>{sheets}'
        "</Workbook>"
    )


def xlsb_record(kind, data=b""):
    def number(value):
        return bytes([value]) if value < 128 else bytes([value & 127 | 128, value >> 7])

    return number(kind) + number(len(data)) + data


def xlsb_text(text):
    return struct.pack("<I", len(text)) + text.encode("utf-16le")


def xlsb_cell(column, value, style=0, formula=b""):
    """A number or a text. `formula` holds the tokens of the formula that it is the result of."""
    is_text = isinstance(value, str)
    data = struct.pack("<II", column, style) + (
        xlsb_text(value) if is_text else struct.pack("<d", value)
    )
    if formula:
        return xlsb_record(
            8 if is_text else 9, data + struct.pack("<HI", 0, len(formula)) + formula + bytes(4)
        )
    return xlsb_record(6 if is_text else 5, data)


def xlsb_row(number, *cells, hidden=False):
    return xlsb_record(0, struct.pack("<IIHHBI", number, 0, 300, hidden << 12, 0, 0)) + b"".join(
        cells
    )


def xlsb(sheets, hidden=(), formats=(0,), embedded=None, after_rows=b""):
    """`sheets` has each sheet's rows by its name, and `formats` each style's built-in format."""

    def relationships(*targets):
        kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
        entries = "".join(
            f'<Relationship Id="r{n}" Type="{kinds}/{kind}" Target="{target}"/>'
            for n, (kind, target) in enumerate(targets)
        )
        return f'<Relationships xmlns="{package}/relationships">{entries}</Relationships>'

    def between(first, *records, data=b""):
        return xlsb_record(first, data) + b"".join(records) + xlsb_record(first + 1)

    def styles(first, parent, numbers):
        entries = (struct.pack("<HH8xHH", parent, number, 0x1010, 1) for number in numbers)
        return between(first, *(xlsb_record(47, entry) for entry in entries), data=bytes(4))

    package = "http://schemas.openxmlformats.org/package/2006"
    entries = (
        struct.pack("<II", name in hidden, n + 1) + xlsb_text(f"r{n}") + xlsb_text(name)
        for n, name in enumerate(sheets)
    )
    targets = [("worksheet", f"sheet{n}.bin") for n in range(len(sheets))]
    parts = {
        "[Content_Types].xml": f'<Types xmlns="{package}/content-types"><Default Extension="bin" '
        'ContentType="application/vnd.ms-excel.sheet.binary.macroEnabled.main"/></Types>',
        "_rels/.rels": relationships(("officeDocument", "xl/workbook.bin")),
        "xl/_rels/workbook.bin.rels": relationships(*targets, ("styles", "styles.bin")),
        "xl/workbook.bin": between(131, between(143, *(xlsb_record(156, e) for e in entries))),
        "xl/styles.bin": between(278, styles(626, 0xFFFF, [0]), styles(617, 0, formats)),
    }
    for n, rows in enumerate(sheets.values()):
        parts[f"xl/sheet{n}.bin"] = between(129, between(145, *rows), after_rows)
    if embedded:
        parts["xl/_rels/sheet0.bin.rels"] = relationships(("package", "inner.docx"))
        parts["xl/inner.docx"] = embedded
    return with_parts(None, parts)


def with_parts(data, parts):
    """Add members to a zip archive, or to a new one."""
    file = io.BytesIO(data or b"")
    with zipfile.ZipFile(file, "a") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()
