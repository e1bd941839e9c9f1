import gzip
import random

import pytest

from docflow.model.errors import Rejected
from docflow.model.options import Limits
from docflow.reading.detect import detect
from docflow.reading.formats import significant_mime_type
from docflow.reading.source import Source
from tests.support.archives import archive
from tests.support.office import word_file, workbook_file
from tests.support.reading import CASES, read

PDF = (CASES / "pdf-table-a.pdf").read_bytes()
ODF = "application/vnd.oasis.opendocument."
NOISE = random.Random(1).randbytes(3000)
PAGE = b"<html><body><table><tr><td>a</td></tr></table></body></html>"


@pytest.mark.parametrize(
    ("name", "data", "declared", "expected"),
    [
        ("upload", PDF, "binary/octet-stream", "PDF"),
        ("wrong.docx", PDF, "text/plain", "PDF"),
        ("upload.zip", word_file("Text."), "application/zip", "DOCX"),
        ("BOOK.XLS", workbook_file(["a"]), "application/vnd.ms-excel", "XLSX"),
        ("EXCEL3", b"\x09\x02\x06\0\0\0\x10\0\0\0\x0a\0\0\0", None, "XLS"),
        ("export.csv", b"a;b\n1;2\n", "application/vnd.ms-excel", "CSV"),
        ("export", b"a;b\n1;2\n", "application/vnd.ms-excel", "CSV"),
        ("export.xls", b"a\tb\n1\t2\n", None, "CSV"),
        ("export.xls", PAGE, "application/vnd.ms-excel", "HTML"),
        ("export.xls", PAGE[12:-14], None, "HTML"),
        ("export.csv", b"ID;Name\n1;Bolt\n", None, "CSV"),
        ("export.csv", "a,b\n1,2\n3,4\n".encode("utf-16-le"), None, "CSV"),
        ("page", PAGE, None, "HTML"),
        ("page.txt", PAGE, None, "text"),
        ("page.txt", PAGE, "text/html", "HTML"),
        ("notes.MD", b"# Title\n", "text/plain", "Markdown"),
        ("notes", b"# Title\n", "text/markdown", "Markdown"),
        ("notes.md", b"A file starts with\n%PDF-1.4\nand goes on.\n", None, "Markdown"),
        ("notes.txt", b"Just words.", "application/json", "text"),
        ("notes.txt", b"Hello all,\nCome by, soon.\nBring gloves, please.\n", None, "text"),
        ("script.py", b"import os\nprint(os.name)\n", None, "text"),
        ("message", b"MIME-Version: 1.0\nFrom: a@example.org\n\nHello\n", None, "EML"),
        ("wiki.doc", b"Message-ID: <1>\nMIME-Version: 1.0\n\nHello\n", "application/msword", "EML"),
        ("notes", b"Topic: mail\n\nMIME-Version: 1.0 is a header.\n", None, "text"),
        ("old.txt", b"Saved under DOS.\r\n\x1a", None, "text"),
        ("letter.doc", b"Just words.", "application/msword", "text"),
    ],
)
def test_the_format_of_an_everyday_upload(name, data, declared, expected):
    assert read(name, data, declared_type=declared).format == expected


@pytest.mark.parametrize(
    ("name", "data", "code", "advice"),
    [
        ("a.docx", archive({"Index/Document.iwa": "a"}), "unsupported-format", "Pages.*Export"),
        ("a.vsdx", archive({"visio/document.xml": ""}), "unsupported-format", "Visio.*as PDF"),
        ("a.odg", archive({"mimetype": ODF + "graphics"}), "unsupported-format", "drawing"),
        ("a.jar", archive({"META-INF/MANIFEST.MF": ""}), "unsupported-format", "a program"),
        ("a.csv.gz", gzip.compress(b"a,b", mtime=0), "unsupported-format", "an archive.*Unpack it"),
        ("a.7z", b"7z\xbc\xaf\x27\x1c\0\4" + NOISE, "unsupported-format", "an archive"),
        ("a.pst", b"!BDN\0\0\0\0SM" + NOISE, "unsupported-format", "Outlook.*as mbox"),
        (
            "a.db",
            b"SQLite format 3\0\x10\0\1\1\0@  " + bytes(4072),
            "unsupported-format",
            "database.*CSV",
        ),
        ("a.svg", b'<svg xmlns="http://www.w3.org/2000/svg"/>', "unsupported-format", "image/svg"),
        ("a.bin", NOISE, "unsupported-format", "Save it as PDF"),
        ("a.pdf", NOISE, "corrupt", "named as PDF"),
        ("a.txt", NOISE, "corrupt", "named as text"),
        ("a.xlsx", workbook_file(["a"])[:-100], "corrupt", "cut short"),
        ("a.docx", word_file("Text.").replace(b"PK\1\2", b"PK\0\0"), "corrupt", "zip archive"),
        (
            "a.odt",
            archive({"mimetype": "a" * 99}).replace(b"mimetype", b"damaged!", 1),
            "corrupt",
            "zip",
        ),
        ("a.doc", bytes.fromhex("d0cf11e0a1b11ae1") + bytes(600), "corrupt", "save a new copy"),
        ("a.pdf", b"", "empty", "no bytes"),
    ],
)
def test_a_file_that_cannot_be_read_is_told_why(name, data, code, advice):
    with pytest.raises(Rejected, match=advice) as rejection:
        read(name, data)

    assert rejection.value.code == code


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.xml", '<?xml version="1.0"?><!-- a > b --><rss version="2.0"><channel/></rss>', "feed"),
        ("a.xml", '<feed xmlns="http://www.w3.org/2005/Atom"/>', "feed"),
        ("a.xml", "<feed><animal>Hen</animal></feed>", "XML"),
        ("a.xml", "<article><front><article-meta/></front></article>", "JATS"),
        ("a.xml", "<article><price>3</price></article>", "XML"),
        ("a.xml", '<book xmlns="http://docbook.org/ns/docbook"/>', "DocBook"),
        ("a.xml", '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"/>', "HTML"),
        ("a.xml", "<chapter><title>A</title><itemizedlist/></chapter>", "DocBook"),
        ("a.xml", '<stylesheet><book xmlns="http://docbook.org/ns/docbook"/></stylesheet>', "XML"),
        ("a.xml", '<stylesheet><rss version="2.0"/></stylesheet>', "XML"),
        ("a.xml", "<!-- news --><rss><channel/></rss>", "feed"),
        ("a.xml", '<rdf:RDF xmlns="http://my.netscape.com/rdf/simple/0.9/"></rdf:RDF>', "feed"),
        ("a.json", '{"cells": [{"cell_type": "code"}], "nbformat": 4}', "notebook"),
        ("a.json", '{"cells": [{"volts": 1.5}]}', "JSON"),
        ("a.vcf", "begin:vcard\nfn:A\nend:vcard\n", "vCard"),
        ("a.vcf", "##fileformat=VCFv4.2\n#CHROM\tPOS\n", "text"),
        ("a.txt", "12\nfirst: a\nsecond: b\nthird: c\n", "text"),
        ("a", archive({"xl\\workbook.xml": ""}), "XLSX"),
        ("a", archive({"META-INF/manifest.xml": f'"{ODF}text"', "content.xml": ""}), "ODT"),
        ("a", archive({"mimetype": ODF + "spreadsheet-template"}), "ODS"),
        ("a", archive({"word/minutes.txt": "a", "mimetype": "notes"}), "ZIP"),
    ],
)
def test_a_format_is_told_from_others_of_its_syntax(name, data, expected, tmp_path):
    (path := tmp_path / "upload").write_bytes(data.encode() if isinstance(data, str) else data)

    assert detect(Source(path, name, tmp_path)).name == expected


def test_text_under_a_documents_name_is_read_with_a_warning():
    reading = read("invoice.pdf", "Access denied.")

    assert (reading.text, [n.code for n in reading.notices]) == (
        "Access denied.",
        ["wrong-extension"],
    )


def test_a_package_is_measured_before_it_is_unpacked():
    bomb = archive({"[Content_Types].xml": "", "word/document.xml": " " * 100_000})

    with pytest.raises(Rejected, match="100,000 against the max-unpacked-size limit of 99,999"):
        read("a.docx", bomb, limits=Limits(max_unpacked_size=99_999))


def test_a_declared_type_counts_only_where_it_can_change_the_format():
    assert (
        significant_mime_type("application/pdf", "a")
        is significant_mime_type("text/csv", "a.csv")
        is None
    )
    assert significant_mime_type("text/x-markdown", "a.txt") == "text/markdown"
