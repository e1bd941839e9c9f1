import struct
from io import BytesIO

import docx
import olefile
import openpyxl
import pptx
import pytest

from docflow.model.elements import Category, Element, Page
from docflow.model.options import Limits
from docflow.reading.embedded import is_decoded, read_object, read_storage
from docflow.reading.office.storage_writer import write_compound_file
from docflow.reading.source import Source
from tests.support.decks import add_slide, saved, slides
from tests.support.metafiles import emf, read_pasted, text
from tests.support.office import saved_as
from tests.support.reading import CASES, Reading, read

XLS = CASES / "formats" / "xls-embedded-object-a.xls"
PREVIEW = emf(text(0, 0, "Oak 41"))


def workbook():
    book = openpyxl.Workbook()
    book.active.title = "Stock"
    book.active.append(["Tree", "Count"])
    book.active.append(["Oak", 41])
    return saved(book)


def packaged(name, data):
    """Wrap a file as Windows' Object Packager does."""
    names = [f"C:\\Temp\\{name}", name, f"C:\\{name}"]
    temporary, label, path = (text.encode("cp1252", "replace") + b"\0" for text in names)
    body = b"\2\0" + label + path + b"\0\0\3\0"
    body += b"".join(struct.pack("<I", len(part)) + part for part in (temporary, data))
    body += b"".join(struct.pack("<I", len(text)) + text.encode("utf-16le") for text in names)
    return write_compound_file({"\x01Ole10Native": struct.pack("<I", len(body)) + body})


@pytest.fixture
def host(tmp_path):
    return Source(tmp_path / "host", "host.docx", tmp_path)


@pytest.mark.parametrize("wrap", [bytes, lambda data: write_compound_file({"Package": data})])
def test_a_workbook_is_read_between_labels(host, wrap):
    reading = Reading("", read_object(wrap(workbook()), host))
    assert reading.of(Category.UNCATEGORIZED_TEXT) == [
        "[Embedded file]",
        "Stock",
        "[End of embedded file]",
    ]
    assert (reading.rows, reading.notices) == ([["Tree", "Count"], ["Oak", "41"]], [])


def test_an_empty_stream_beside_a_stored_workbook_is_passed_over(host):
    stream = olefile.OleFileIO(str(XLS)).openstream("Workbook").read()
    data = write_compound_file({"CONTENTS": b"", "Workbook": stream})
    assert ["Paddock", "23"] in Reading("", read_object(data, host)).rows


def test_a_packaged_file_is_read_by_its_name(host):
    reading = Reading("", read_object(packaged("Счёт.csv", b"Tree,Count\nOak,41\n"), host))
    assert (reading.texts[0], reading.rows[1]) == ("[Embedded file: Счёт.csv]", ["Oak", "41"])


def test_the_headings_of_an_embedded_file_stay_out_of_the_outline(host):
    document = docx.Document()
    document.add_heading("Terms")
    items = read_object(saved(document), host)
    assert items[1] == Element(Category.UNCATEGORIZED_TEXT, "Terms")


@pytest.mark.parametrize(
    "data",
    [
        b"",
        olefile.MAGIC + bytes(2000),
        write_compound_file({"Equation Native": b"\x1c\0"}),
        write_compound_file({"\x01Ole10Native": b"\2\0\0\0BM"}),
        packaged("logger.dat", bytes(range(256))),
    ],
    ids=["empty", "damaged", "equation", "bitmap", "unknown file"],
)
def test_an_object_that_cannot_be_decoded_is_only_a_warning(host, data):
    assert [item.code for item in read_object(data, host)] == ["embedded-object"]


def test_an_object_past_the_depth_limit_is_a_warning(tmp_path):
    host = Source(tmp_path / "a", "a", tmp_path, limits=Limits(max_attachment_depth=1), depth=1)
    [warning] = read_object(workbook(), host)
    assert warning.message == "An embedded file is not decoded (too-large)."


def test_a_storage_that_is_itself_a_workbook_is_read(host):
    stream = olefile.OleFileIO(str(XLS)).openstream("Workbook").read()
    storages = {"ObjectPool": {"_1": {"Workbook": stream, "\x01Ole": b"1"}, "_2": {}}}
    outer = olefile.OleFileIO(BytesIO(write_compound_file(storages)))
    assert ["Paddock", "23"] in Reading("", read_storage(outer, "ObjectPool/_1", host)).rows


@pytest.mark.parametrize("size", [0, 63, 4095, 4096, 16_000_000])
def test_a_stream_of_any_size_is_written_whole(size):
    data = (bytes(range(251)) * (size // 251 + 1))[:size]
    file = BytesIO(write_compound_file({"A": data, "Inner": {"B": b"b"}}))
    written = olefile.OleFileIO(file, raise_defects=olefile.DEFECT_INCORRECT)
    assert [written.openstream(name).read() for name in ("A", "Inner/B")] == [data, b"b"]


def test_the_preview_of_an_object_that_is_read_is_stored_but_not_repeated():
    reading = read_pasted(PREVIEW, embedded=workbook())
    assert (reading.text.count("Oak"), len(reading.pictures), reading.notices) == (1, 1, [])


@pytest.mark.parametrize(
    ("about", "texts"),
    [
        ('ProgID="Visio.Drawing.11"', ["Oak 41"]),
        ('ProgID="Visio.Drawing.11" DrawAspect="Icon"', []),
        ('ProgID="Equation.3"', []),
    ],
)
def test_an_undecoded_object_gives_its_previews_text_unless_an_icon_or_equation(about, texts):
    reading = read_pasted(PREVIEW, embedded=write_compound_file({"Own": b"1"}), about=about)
    assert (reading.texts, [notice.code for notice in reading.notices]) == (
        texts,
        ["embedded-object"],
    )


def deck_with_objects(*files):
    deck = pptx.Presentation()
    for data in files:
        add_slide(deck).shapes.add_ole_object(BytesIO(data), "Package", 0, 0)
    return deck


def test_an_object_on_a_slide_is_read_on_that_slide():
    reading = slides(deck_with_objects(packaged("a.txt", b"Oak"), packaged("b.txt", b"Ash")))
    assert reading.texts[1::3] == ["Oak", "Ash"]
    assert (reading.pages, reading.notices) == ([Page(1), Page(2)], [])


def test_the_blank_object_of_the_think_cell_add_in_gives_no_warning():
    deck = pptx.Presentation()
    shape = add_slide(deck).shapes.add_ole_object(BytesIO(b"1"), "TCLayout.ActiveDocument.1", 0, 0)
    shape.element.find(".//{*}cNvPr").set("hidden", "1")
    assert slides(deck).items == [Page(1)]


@pytest.mark.parametrize("extension", ["ppt", "odp"])
def test_a_conversion_neither_swaps_objects_nor_loses_them_silently(tmp_path, extension):
    deck = deck_with_objects(packaged("a.txt", b"Oak"), packaged("b.txt", b"Ash"))
    (path := tmp_path / "talk.pptx").write_bytes(saved(deck))
    reading = read(saved_as(path, extension))
    codes = {notice.code for notice in reading.notices}
    found = [text for text in reading.texts if text in ("Oak", "Ash")]
    assert (found, codes) in [(["Oak", "Ash"], set()), ([], {"embedded-object"})]


def test_objects_share_the_documents_limit_on_unpacked_size(tmp_path):
    host = Source(tmp_path / "a", "a", tmp_path, limits=Limits(max_unpacked_size=1500))
    data = packaged("a.txt", b"Oak " * 250)
    assert [is_decoded(read_object(data, host)) for _ in range(2)] == [True, False]
