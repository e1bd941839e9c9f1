"""No document makes the decoder fetch a URL or read another file, under either reader."""

import os
import socketserver
import threading
from contextlib import contextmanager
from dataclasses import dataclass
from email.message import EmailMessage
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import docx
import pptx
import pytest
from docx.opc.constants import RELATIONSHIP_TYPE

from docflow.model.errors import DecodeError
from tests.support.office import EXCEL_XML, saved_as
from tests.support.open_document import FRAME, flat_document, open_document
from tests.support.printing import picture, saved
from tests.support.reading import read


@dataclass
class Outside:
    """A listener, a text file and a picture of the test's own."""

    url: str
    calls: list
    text: Path
    picture: Path
    reader: str

    @property
    def addresses(self):
        return self.url, self.text.as_uri(), str(self.text), self.picture.as_uri()

    def each(self, template):
        return "".join(template.replace("ADDRESS", address) for address in self.addresses)

    @contextmanager
    def untouched(self):
        """Check that neither file is read meanwhile, and that the listener is not called."""
        self.calls.clear()
        for path in (self.text, self.picture):
            os.utime(path, (0, 1))
        yield
        assert (self.calls, self.text.stat().st_atime, self.picture.stat().st_atime) == ([], 0, 0)

    def refuse(self, name, data):
        with self.untouched(), pytest.raises(DecodeError):
            read(name, data, reader=self.reader)

    def read(self, name, data):
        with self.untouched():
            reading = read(name, data, reader=self.reader)
        assert "private" not in reading.text
        assert "Hello" in reading.text
        return reading


@pytest.fixture(params=["native", "unstructured"])
def outside(request, tmp_path):
    (text := tmp_path / "own.txt").write_text("private")
    (image := tmp_path / "own.png").write_bytes(saved(picture()))
    os.utime(text, (0, 1))
    if text.read_text() and text.stat().st_atime == 0:
        pytest.skip("This file system does not record when a file is read")
    calls = []
    with socketserver.TCPServer(("127.0.0.1", 0), lambda *call: calls.append(call)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        url = f"http://127.0.0.1:{server.server_address[1]}/a.png"
        yield Outside(url, calls, text, image, request.param)
        server.shutdown()


def zipped(members):
    with ZipFile(file := BytesIO(), "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return file.getvalue()


HTML = (
    '<img src="ADDRESS"><iframe src="ADDRESS"></iframe><object data="ADDRESS"></object>'
    '<link rel="stylesheet" href="ADDRESS"><script src="ADDRESS"></script>'
)


@pytest.mark.parametrize(
    ("name", "opening", "link"),
    [
        ("a.html", "<p>Hello</p>", HTML),
        ("a.eml", "From: a@example.com\nContent-Type: text/html\n\n<p>Hello</p>", HTML),
        ("a.md", "Hello\n\n", "![x](ADDRESS)\n\n"),
        ("a.rst", "Hello\n\n", ".. include:: ADDRESS\n\n.. image:: ADDRESS\n\n"),
        ("a.rst", "Hello\n\n", ".. raw:: html\n   :url: ADDRESS\n\n"),
        ("a.org", "Hello\n\n", '#+INCLUDE: "ADDRESS"\n#+SETUPFILE: ADDRESS\n[[ADDRESS]]\n\n'),
    ],
)
def test_markup_brings_nothing_in(outside, name, opening, link):
    assert outside.read(name, opening + outside.each(link)).pictures == []


def test_an_rst_table_brings_nothing_in(outside):
    for address in outside.addresses:
        read_or_refuse = outside.read if outside.reader == "native" else outside.refuse
        read_or_refuse("a.rst", f"Hello\n\n.. csv-table::\n   :file: {address}\n")


@pytest.mark.parametrize(
    "template",
    [
        '<!DOCTYPE a [<!ENTITY x SYSTEM "ADDRESS">]><a>Hello &x;</a>',
        '<!DOCTYPE a [<!ENTITY % x SYSTEM "ADDRESS"> %x;]><a>Hello</a>',
        '<!DOCTYPE a SYSTEM "ADDRESS"><a>Hello</a>',
        '<a xmlns:i="http://www.w3.org/2001/XInclude">Hello<i:include href="ADDRESS"/></a>',
    ],
)
def test_xml_brings_nothing_in(outside, template):
    for address in outside.addresses:
        outside.read("a.xml", template.replace("ADDRESS", address))


def test_an_epub_brings_nothing_in(outside):
    chapters = ["own.xhtml", *outside.addresses, "../" * 20 + str(outside.text)]
    items = "".join(
        f'<item id="c{n}" href="{href}" media-type="application/xhtml+xml"/>'
        for n, href in enumerate(chapters)
    )
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(len(chapters)))
    book = {
        "mimetype": "application/epub+zip",
        "META-INF/container.xml": '<container xmlns="urn:oasis:names:tc:opendocument:xmlns:'
        'container"><rootfiles><rootfile full-path="a.opf"/></rootfiles></container>',
        "a.opf": '<package xmlns="http://www.idpf.org/2007/opf">'
        f"<metadata/><manifest>{items}</manifest><spine>{spine}</spine></package>",
        "own.xhtml": "<p>Hello</p>" + outside.each(HTML),
    }
    if outside.reader == "unstructured":  # pandoc stops at a chapter that is not in the book.
        outside.refuse("a.epub", zipped(book))
        book["a.opf"] = book["a.opf"].replace(spine, '<itemref idref="c0"/>')
    assert outside.read("a.epub", zipped(book)).pictures == []


def linked(part, embedded, address):
    """Turn the picture that `embedded` holds into a link."""
    (blip,) = embedded.xpath(".//a:blip")
    (attribute,) = (name for name in blip.attrib if name.endswith("embed"))
    del blip.attrib[attribute]
    link = part.relate_to(address, RELATIONSHIP_TYPE.IMAGE, is_external=True)
    blip.set(attribute.replace("embed", "link"), link)


def test_a_word_file_brings_nothing_in(outside):
    document = docx.Document()
    document.add_paragraph("Hello")
    for address in outside.addresses:
        linked(document.part, document.add_picture(BytesIO(saved(picture())))._inline, address)
        document.part.relate_to(address, RELATIONSHIP_TYPE.A_F_CHUNK, is_external=True)
    document.save(file := BytesIO())
    assert outside.read("a.docx", file.getvalue()).pictures == []


def test_a_slide_brings_nothing_in(outside):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[0])
    slide.shapes.title.text = "Hello"
    for address in outside.addresses:
        shape = slide.shapes.add_picture(BytesIO(saved(picture())), 0, 0)
        linked(slide.part, shape._element, address)
    deck.save(file := BytesIO())
    assert outside.read("a.pptx", file.getvalue()).pictures == []


def test_rtf_brings_nothing_in_and_field_results_stay(outside):
    field = r"{\field{\*\fldinst CODE}{\fldrslt x}}"
    codes = ('INCLUDEPICTURE "ADDRESS"', 'INCLUDETEXT "ADDRESS"')
    fields = outside.each("".join(field.replace("CODE", code) for code in codes))
    reading = outside.read("a.rtf", rf"{{\rtf1 Hello {fields}\par}}")
    assert (reading.texts, reading.pictures) == (["Hello xxxxxxxx"], [])


PICTURE = FRAME('<draw:image xlink:href="ADDRESS"/>')
BODIES = {
    "text": (
        "<text:p>Hello</text:p>LINKS",
        f'<text:p>{PICTURE}</text:p><text:section><text:section-source xlink:href="ADDRESS"/>'
        "</text:section>",
    ),
    "presentation": (
        f"<draw:page>{FRAME('<draw:text-box><text:p>Hello</text:p></draw:text-box>')}LINKS"
        "</draw:page>",
        PICTURE,
    ),
    "spreadsheet": (
        "<table:table><table:shapes>LINKS</table:shapes><table:table-row><table:table-cell>"
        "<text:p>Hello</text:p></table:table-cell></table:table-row></table:table>",
        PICTURE,
    ),
}


@pytest.mark.parametrize(
    ("kind", "extension", "legacy"),
    [("text", "odt", "doc"), ("presentation", "odp", "ppt"), ("spreadsheet", "ods", "xls")],
)
@pytest.mark.slow
def test_an_open_document_and_its_legacy_twin_bring_nothing_in(
    outside, tmp_path, kind, extension, legacy
):
    body, link = BODIES[kind]
    data = open_document(kind, body.replace("LINKS", outside.each(link)))
    assert outside.read(f"a.{extension}", data).pictures == []

    # LibreOffice would make a link to a file relative, so one is put in a URL's place afterwards.
    file_address = outside.picture.as_uri()
    url = outside.url.ljust(len(file_address), "x")
    pictures = PICTURE.replace("ADDRESS", url)
    if kind == "text":
        in_line = pictures.replace("<draw:frame", '<draw:frame text:anchor-type="as-char"')
        pictures = f"<text:p>{pictures}{in_line}</text:p>"
    original = tmp_path / f"a.{extension}"
    original.write_bytes(open_document(kind, body.replace("LINKS", pictures)))
    to_url = to_file = saved_as(original, legacy).read_bytes()
    for encoding in ("ascii", "utf-16-le"):
        to_file = to_file.replace(url.encode(encoding), file_address.encode(encoding))
    assert to_file != to_url
    for data in (to_url, to_file):
        assert outside.read(f"a.{legacy}", data).pictures == []


def test_an_attachment_brings_nothing_in(outside):
    body, link = BODIES["text"]
    message = EmailMessage()
    message["From"] = "a@example.com"
    message.set_content("Hello")
    attached = open_document("text", body.replace("LINKS", outside.each(link)))
    message.add_attachment(attached, "application", "octet-stream", filename="a.odt")
    assert outside.read("a.eml", message.as_bytes()).pictures == []


def test_a_flat_open_document_brings_nothing_in(outside):
    body, link = BODIES["presentation"]
    data = flat_document("presentation", body.replace("LINKS", outside.each(link)))
    reading = outside.read("a.xml", data)
    assert (reading.format, reading.pictures) == ("FODP", [])


@pytest.mark.parametrize("outside", ["native"], indirect=True)  # unstructured does not read it.
def test_an_excel_2003_xml_workbook_brings_nothing_in(outside):
    links = outside.each(
        '<Cell ss:Formula="=WEBSERVICE(&quot;ADDRESS&quot;)" ss:HRef="ADDRESS"/>'
        "<Cell ss:Formula=\"='[ADDRESS]Sheet1'!R1C1\"/>"
    )
    data = (
        f'<Workbook xmlns="{EXCEL_XML}" xmlns:ss="{EXCEL_XML}"><Worksheet ss:Name="A"><Table><Row>'
        f'<Cell><Data ss:Type="String">Hello</Data></Cell>{links}</Row></Table></Worksheet>'
        "</Workbook>"
    )
    assert outside.read("a.xls", data).format == "Excel XML"
