import struct
from io import BytesIO

import docx
import olefile
import openpyxl
import pytest

from docflow.model.elements import Category, Element
from docflow.model.options import Limits
from docflow.reading.embedded import read_object, read_storage
from docflow.reading.office.storage_writer import write_compound_file
from docflow.reading.source import Source
from tests.support.reading import CASES, Reading

XLS = CASES / "formats" / "xls-embedded-object-a.xls"


def saved(document):
    file = BytesIO()
    document.save(file)
    return file.getvalue()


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
