"""Write small EMF, EMF+ and WMF files, 400 by 200 units in size, and paste them into a document."""

from io import BytesIO
from struct import pack

import docx
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml

from tests.support.reading import read

EM = 20
_NAMESPACES = (
    'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main" '
    'xmlns:r="http://schemas.openxmlformats.org/officeDocument/2006/relationships" '
    'xmlns:v="urn:schemas-microsoft-com:vml" xmlns:o="urn:schemas-microsoft-com:office:office"'
)


def record(kind, data=b""):
    data += bytes(-len(data) % 4)
    return pack("<II", kind, len(data) + 8) + data


def emf(*records):
    records = (font(), *records, record(14, pack("<3I", 0, 16, 20)))
    body = b"".join(records)
    edges = pack("<8i", 0, 0, 399, 199, 0, 0, 10_000, 5_000)
    counts = pack("<3IHH3I", 0x10000, 88 + len(body), len(records) + 1, 2, 0, 0, 0, 0)
    return record(1, edges + b" EMF" + counts + pack("<4i", 400, 200, 100, 50)) + body


def font(name="Arial", size=EM, charset=0, is_struck=False, degrees=0):
    fields = pack("<Ii4xi10x?B4x", 1, -size, degrees * 10, is_struck, charset)
    return record(82, fields + name.encode("utf-16le").ljust(64, b"\0")) + record(37, pack("<I", 1))


def text(x, y, string, options=0):
    """Draw a string, or bytes in the font's code page, with each character half an em wide."""
    data = string if isinstance(string, bytes) else string.encode("utf-16le")
    data += bytes(-len(data) % 4)
    fields = pack("<28x2i3I16xI", x, y, len(string), 76, options, 76 + len(data))
    advances = pack("<i", EM // 2) * len(string)
    return record(83 if isinstance(string, bytes) else 84, fields + data + advances)


def plus(x, y, string, is_dual):
    """Draw a string in EMF+ records."""

    def inner(kind, flags, data):
        data += bytes(-len(data) % 4)
        return pack("<HHII", kind, flags, len(data) + 12, len(data)) + data

    data = b"EMF+" + inner(0x4001, is_dual, pack("<4I", 0xDBC01002, 1, 96, 96))
    data += inner(0x4008, 0x0600, pack("<4xfII4xI", EM, 2, 0, 5) + "Arial".encode("utf-16le"))
    data += inner(0x402D, 0, pack("<2f", x, y))
    data += inner(0x401C, 0, pack("<4xiI16x", -1, len(string)) + string.encode("utf-16le"))
    return record(70, pack("<I", len(data)) + data)


def wmf(charset, *texts, comments=()):
    """Draw each (x, y, bytes). The font is the second object, after a brush."""

    def entry(kind, data=b""):
        data += bytes(len(data) % 2)
        return pack("<IH", len(data) // 2 + 3, kind) + data

    body = entry(0x20C, pack("<2h", 200, 400)) + entry(0x2FC, bytes(8))
    body += entry(0x2FB, pack("<h11xB4x", -EM, charset) + b"Arial\0") + entry(0x12D, b"\1\0")
    body += b"".join(entry(0x626, b"\x0f\0" + comment) for comment in comments)
    for x, y, data in texts:
        body += entry(
            0x521, pack("<h", len(data)) + data + bytes(len(data) % 2) + pack("<2h", y, x)
        )
    body += entry(0)
    return pack("<3HIHIH", 1, 9, 0x300, len(body) // 2 + 9, 2, 0, 0) + body


def read_pasted(picture, crop="", embedded=None, about="", around=("", ""), **options):
    """Read a Word file with this picture, which may stand for an `embedded` object."""
    document = docx.Document()

    def relate(name, data):
        part = Part(
            PackURI(f"/word/{name}"), "application/octet-stream", data, document.part.package
        )
        return document.part.relate_to(part, name)

    xml = f'<v:shape><v:imagedata r:id="{relate("image", picture)}" {crop}/></v:shape>'
    if embedded is not None:
        xml += f'<o:OLEObject r:id="{relate("oleObject", embedded)}" {about}/>'
    paragraph = document.add_paragraph(around[0])
    run = paragraph.add_run()
    paragraph.add_run(around[1])
    run.element.append(parse_xml(f"<w:object {_NAMESPACES}>{xml}</w:object>"))
    document.save(file := BytesIO())
    return read("report.docx", file.getvalue(), **options)
