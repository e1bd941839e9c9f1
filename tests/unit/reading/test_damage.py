"""A damaged file is decoded or rejected. It never ends `failed`, which raises an alarm."""

import re
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

import olefile
import pytest

from docflow.model.errors import DecodeError
from docflow.reading.formats import FORMATS
from tests.support.reading import CASES, read

INPUTS = Path(__file__).parents[2] / "golden" / "inputs"
FILES = {
    "DOCX": "rules.docx",
    "DOC": "rules.doc",
    "ODT": "rules.odt",
    "FODT": "rules.fodt",
    "PPTX": "rules.pptx",
    "PPT": "rules.ppt",
    "ODP": "rules.odp",
    "FODP": "rules.fodp",
    "XLSX": "rents.xlsx",
    "XLS": "rents.xls",
    "ODS": "rents.ods",
    "FODS": "rents.fods",
    "Excel XML": "rents-2003.xml",
    "RTF": "rules.rtf",
    "EPUB": "rules.epub",
    "HTML": "rules.html",
    "Markdown": "rules.md",
    "RST": "rules.rst",
    "Org": "rules.org",
    "text": "rules.txt",
    "TSV": "rents.tsv",
    "XML": "plots.xml",
    "JSON": "plots.json",
    "mbox": "notices.mbox",
    "MSG": "item.msg",
    "XLSB": "sowing.xlsb",
    "Word XML": "rules-2003.xml",
    "AsciiDoc": "weir.adoc",
    "LaTeX": "weir.tex",
    "JATS": "weir.nxml",
    "DocBook": "weir.dbk",
    "notebook": "weir.ipynb",
    "feed": "weir.atom",
    "subtitles": "weir.srt",
    "EMLX": "notice.emlx",
    "TNEF": "notice.tnef",
    "S/MIME": "notice.p7m",
    "iCalendar": "diary.ics",
    "vCard": "members.vcf",
    "ZIP": "papers.zip",
    "CSV": CASES / "csv-codes-and-quotes-a.csv",
    "EML": CASES / "eml-attachments-a.eml",
}
READ_IN_PART = {"HTML", "Markdown", "RST", "Org", "text", "CSV", "TSV", "EML", "mbox"}
READ_IN_PART |= {"AsciiDoc", "LaTeX", "subtitles", "EMLX", "TNEF", "iCalendar", "vCard"}
READ_IN_PART |= {"JATS", "DocBook", "feed"}  # As plain text, with a warning.


def outcome(name, data):
    try:
        read(name, data)
    except DecodeError as error:
        return error.code
    return "decoded"


def rewritten(path, part, edit):
    """The archive with one member edited, or left out if `edit` returns None."""
    copy = BytesIO()
    with ZipFile(path) as original, ZipFile(copy, "w") as archive:
        for name in original.namelist():
            data = original.read(name)
            if (data := edit(data) if name == part else data) is not None:
                archive.writestr(name, data)
    return copy.getvalue()


@pytest.mark.parametrize(
    "name", [each.name for each in FORMATS if not each.reader.startswith(("pdf", "scans"))]
)
def test_a_truncated_file_is_corrupt_unless_it_can_be_read_in_part(name):
    path = INPUTS / FILES[name]
    data = path.read_bytes()

    found = outcome(path, data[: len(data) // 2])

    assert found == ("decoded" if name in READ_IN_PART else "corrupt")


@pytest.mark.parametrize("edit", [lambda _: None, lambda _: b"Not XML"], ids=["missing", "not XML"])
@pytest.mark.parametrize(
    ("name", "part"),
    [
        ("rules.docx", "word/document.xml"),
        ("rules.docx", "_rels/.rels"),
        ("rules.pptx", "ppt/presentation.xml"),
        ("rents.xlsx", "xl/workbook.xml"),
        ("rents.xlsx", "xl/worksheets/sheet1.xml"),
        ("rules.odt", "content.xml"),
        ("rules.odp", "content.xml"),
        ("rents.ods", "content.xml"),
        ("rules.epub", "META-INF/container.xml"),
        ("rules.epub", "EPUB/content.opf"),
    ],
)
def test_an_archive_without_a_part_that_it_needs_is_corrupt(name, part, edit):
    assert outcome(name, rewritten(INPUTS / name, part, edit)) == "corrupt"


@pytest.mark.parametrize(
    ("name", "stream"),
    [
        ("rules.doc", "1Table"),
        ("rules.ppt", "Current User"),
        ("item.msg", "__substg1.0_0037001F"),
    ],
)
def test_a_compound_file_without_a_stream_that_it_needs_is_corrupt(name, stream):
    renamed = (text.encode("utf-16-le") for text in (stream, stream[:-1] + "X"))

    assert outcome(name, (INPUTS / name).read_bytes().replace(*renamed)) == "corrupt"


def test_an_xls_file_whose_records_are_overwritten_is_corrupt():
    with olefile.OleFileIO(
        data := BytesIO((INPUTS / "rents.xls").read_bytes()), write_mode=True
    ) as file:
        records = file.openstream("Workbook").read()
        file.write_stream("Workbook", records[:500].ljust(len(records), b"\xff"))

    assert outcome("rents.xls", data.getvalue()) == "corrupt"


@pytest.mark.parametrize(
    ("path", "part"),
    [
        (CASES / "docx-merged-cells-a.docx", "word/document.xml"),
        (CASES / "pptx-groups-a.pptx", "ppt/slides/slide1.xml"),
        (INPUTS / "rents.xlsx", "xl/styles.xml"),
        (INPUTS / "rents.xlsx", "xl/worksheets/sheet1.xml"),
        (INPUTS / "rents.ods", "content.xml"),
    ],
    ids=lambda value: Path(value).name,
)
def test_a_word_where_a_number_belongs_is_corrupt(path, part):
    data = rewritten(path, part, lambda xml: re.sub(rb'="\d+"', b'="many"', xml))

    assert outcome(path, data) == "corrupt"
