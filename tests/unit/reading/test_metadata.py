"""These call `read_metadata`, which lets a bug through. The worker's `describe` would hide it."""

import json
import random
import struct
import zlib
from datetime import datetime
from io import BytesIO
from pkgutil import resolve_name
from zipfile import ZipFile

import pytest
from PIL import Image
from PIL.ExifTags import IFD, Base
from pypdf import PdfWriter

from docflow.decoding.tasks import Decode, ReadRange
from docflow.decoding.worker import perform
from docflow.model.options import Limits, Options
from docflow.model.outcome import FileMetadata, RevisionSpec
from docflow.reading import dispatch, metadata
from docflow.reading.formats import BY_NAME
from docflow.reading.metadata import office_xml
from docflow.reading.metadata.fields import normalize
from docflow.reading.metadata.times import iso_time
from docflow.reading.office.storage_writer import write_compound_file
from docflow.reading.source import Source
from tests.support.archives import archive
from tests.support.mail import Ansi, msg_file, signed, tnef_file
from tests.support.raw_pdf import raw_pdf, show, stream
from tests.support.reading import CASES

INPUTS = CASES.parent / "golden/inputs"
WEIR = {"title": "The Weir", "authors": ("Ann Lee", "Bo Ek")}


@pytest.fixture
def read(tmp_path):
    def read(name, data=None, **settings):
        data = (INPUTS / name).read_bytes() if data is None else data
        (path := tmp_path / "upload").write_bytes(data.encode() if isinstance(data, str) else data)
        found = metadata.read_metadata(*dispatch.identify(Source(path, name, tmp_path, **settings)))
        return {name: value for name, value in vars(found).items() if value is not None}

    return read


def members(name):
    with ZipFile(INPUTS / name) as file:
        return {member: file.read(member) for member in file.namelist()}


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        ("2024-03-05T10:20:30Z", "2024-03-05T10:20:30+00:00"),
        ("2024-03-05T10:20:30.123456789", "2024-03-05T10:20:30"),
        ("2024-03-05 10:20:30 -0800", "2024-03-05T10:20:30-08:00"),
        ("D:20240305102030+05'30'", "2024-03-05T10:20:30+05:30"),
        ("D:20240305102030Z00'00'", "2024-03-05T10:20:30+00:00"),
        ("2024:03:05 10:20:30+01:00", "2024-03-05T10:20:30+01:00"),
        ("2024-03-05 1:20 PM", "2024-03-05T13:20:00"),
        ("<2024-03-05 Tue>", "2024-03-05"),
        ("Tue, 5 Mar 2024 10:20:30 +0900", "2024-03-05T10:20:30+09:00"),
        ("5 Mar 2024 10:20:30 -0000", "2024-03-05T10:20:30+00:00"),
        ("March 5th, 2024", "2024-03-05"),
        ("15 March 2024", "2024-03-15"),
        ("March 2024", "2024-03"),
        ("1851", "1851"),
        ("1601-01-01T00:00:00Z", None),
        ("1899-12-30T00:00:00", None),
        ("1969-12-31T16:00:00-08:00", None),
        ("0000:00:00 00:00:00", None),
        ("4501-01-01", None),
        ("2024-02-29", "2024-02-29"),
        ("2023-02-29T10:20:30Z", None),
        ("2023-02-28T24:20:30Z", None),
        ("03/05/2024", None),
        ("Spring 2024", None),
        (" ", None),
    ],
)
def test_a_time_is_iso_8601_or_absent(stored, expected):
    assert iso_time(stored) == expected


def test_the_first_usable_value_of_each_field_is_cleaned_and_kept():
    titles = [("title", each) for each in (" ", "PowerPoint Presentation", "A\0\n b\ud800", "c")]
    others = [("language", "x-none"), ("language", "ZH_hant_tw"), ("page_count", "-1")]

    found = normalize([*titles, *others, ("authors", "Lee, Ann; ;Bo Ek;Bo Ek")])

    assert found == FileMetadata(
        title="A b\ufffd", language="zh-Hant-TW", authors=("Lee, Ann", "Bo Ek")
    )


def test_long_values_are_cut():
    found = normalize([("title", "a" * 999), ("to", [f"{n}{'a' * 999}" for n in range(99)])])

    assert (len(found.title), len(found.to), len(found.to[0])) == (256, 19, 256)


CORE = """<c:coreProperties xmlns:c="c" xmlns:dc="d"><dc:title>The Weir</dc:title>
<dc:creator>Ann Lee; Bo Ek</dc:creator><c:lastModifiedBy>Cy</c:lastModifiedBy>
<dc:created>2024-03-05T10:20:30+01:00</dc:created><dc:modified/><dc:language>en-GB</dc:language>
</c:coreProperties>"""


def word_file(core=CORE, words=900):
    app = f"<Properties><Pages>7</Pages><Words>{words}</Words></Properties>"
    return archive(members("rules.docx") | {"docProps/core.xml": core, "docProps/app.xml": app})


def test_a_word_file_gives_its_properties(read):
    more = {"created": "2024-03-05T10:20:30+01:00", "language": "en-GB", "page_count": 7}

    assert read("a.docx", word_file()) == WEIR | more


def test_an_empty_templates_count_of_pages_is_absent(read):
    assert "page_count" not in read("a.docx", word_file(words=0))


def test_a_damaged_part_loses_only_its_own_fields(read):
    assert read("a.docx", word_file(CORE[:99])) == {"page_count": 7}


@pytest.mark.parametrize(
    "name",
    [
        *("rules.pptx", "rules.ppt", "rules.odp", "rules.fodp", "handbook.pdf", "notice.tiff"),
        *("rents.xlsx", "rents.xls", "rents.ods", "rents.fods", "rents-2003.xml", "sowing.xlsb"),
    ],
)
def test_the_page_count_is_that_of_the_decoded_pages(read, name):
    decoded = (INPUTS.parent / "expected" / f"{name}.txt").read_text("utf-8")

    assert read(name)["page_count"] == decoded.count('"document_type": "page"')


def test_a_chart_and_a_cache_of_another_file_are_no_sheets(read, monkeypatch):
    monkeypatch.setattr(office_xml, "_BLOCK_BYTES", 7)
    content = """<t:table t:name="A"><t:table-row/><t:table t:name="local-table"/></t:table>
    <t:table t:name="B"/><t:table t:name="'file:///a.ods'#C"/><t:dde-links><t:table/></t:dde-links>
    """

    assert read("a", archive(members("rents.ods") | {"content.xml": content}))["page_count"] == 2


def test_an_open_document_gives_its_first_author(read):
    meta = """<document-meta xmlns:m="urn:oasis:names:tc:opendocument:xmlns:meta:1.0"><meta>
    <title>The Weir</title><creator>Cy</creator><m:initial-creator>Ann Lee</m:initial-creator>
    <date>2024-03-05T10:20:30.5</date><m:document-statistic m:page-count="3"/></meta>"""

    assert read("a.odt", archive(members("rules.odt") | {"meta.xml": meta})) == {
        "title": "The Weir",
        "authors": ("Ann Lee",),
        "modified": "2024-03-05T10:20:30",
        "page_count": 3,
    }


def summary(code_page, title):
    since_1601 = int((datetime(2024, 3, 5) - datetime(1601, 1, 1)).total_seconds()) * 10**7
    values = {
        1: struct.pack("<IH2x", 2, code_page),
        2: struct.pack("<II", 0x1E, len(title)) + title,
        12: struct.pack("<IQ", 0x40, since_1601),
        13: struct.pack("<IQ", 0x40, 0),
        14: struct.pack("<II", 3, 4),
    }
    table, data = b"", b""
    for number, value in values.items():
        table += struct.pack("<II", number, 8 + 8 * len(values) + len(data))
        data += value
    return struct.pack("<44xIII", 48, 0, len(values)) + table + data


@pytest.mark.parametrize(("page", "codec"), [(1251, "cp1251"), (65001, "utf8"), (1200, "utf-16le")])
def test_a_summary_is_read_in_its_code_page_up_to_each_texts_end(read, page, codec):
    streams = {"\x05SummaryInformation": summary(page, "Договор\0left over".encode(codec))}

    found = read("a.doc", write_compound_file({"WordDocument": b"?", **streams}))

    assert found == {"title": "Договор", "created": "2024-03-05T00:00:00+00:00", "page_count": 4}


def with_xmp(properties, *, is_own=True, is_packed=False):
    packet = f"<x:xmpmeta><rdf:RDF><rdf:Description {properties}</rdf:Description></rdf:RDF>"
    data = zlib.compress(packet.encode()) if is_packed else packet
    xmp = stream(data, "/Type/Metadata" + "/Filter/FlateDecode" * is_packed)
    owner = {"catalog" if is_own else "page": "/Metadata 5 0 R"}
    return raw_pdf(show("Text"), objects=[xmp], **owner)


XMP = """xmp:CreateDate="2024-03-05"><dc:creator><rdf:Seq><rdf:li>Ann Lee</rdf:li>
<rdf:li>Bo Ek</rdf:li></rdf:Seq></dc:creator><dc:title><rdf:Alt><rdf:li xml:lang="de">Das Wehr
</rdf:li><rdf:li xml:lang="x-default">The Weir</rdf:li></rdf:Alt></dc:title>"""


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_pdf_gives_its_xmp(read, is_packed):
    found = read("a.pdf", with_xmp(XMP, is_packed=is_packed))

    assert found == WEIR | {"created": "2024-03-05", "page_count": 1}


@pytest.mark.parametrize("name", [b"/Catalog", b"/C#61talog"], ids=["seen", "not-seen"])
def test_the_xmp_of_a_part_of_a_pdf_is_not_the_documents(read, name):
    file = with_xmp(XMP, is_own=False).replace(b"/Catalog", name)

    assert read("a.pdf", file) == {"page_count": 1}


def test_a_huge_pdf_is_not_searched_for_xmp(read, monkeypatch):
    monkeypatch.setattr("docflow.reading.metadata.pdf._MAX_XMP_FILE_BYTES", 100)

    assert read("a.pdf", with_xmp(XMP)) == {"page_count": 1}


def test_a_pdfs_dictionary_comes_before_its_xmp(read):
    writer = PdfWriter(BytesIO(with_xmp(XMP).replace(b"/Type/Catalog", b"/Lang(de-at) ")))
    writer.add_metadata({"/Title": "Wehr 水", "/ModDate": "D:20240306"})
    writer.write(data := BytesIO())

    assert read("a.pdf", data.getvalue()) == WEIR | {
        "title": "Wehr 水",
        "created": "2024-03-05",
        "modified": "2024-03-06",
        "language": "de-AT",
        "page_count": 1,
    }


NAMES = "<given-names>Ann</given-names><surname>Lee</surname>"
DATED = {
    "a.rtf": r"{\rtf1\ansi{\info{\upr{\title ?}{\*\ud{\title The W\u101?ir}}}"
    r"{\author Ann Le\'65; Bo Ek}{\creatim\yr2024\mo3\dy5}{\revtim\yr0\mo0\dy0\hr0\min0}} Text}",
    "a.xml": '<w:wordDocument xmlns:w="http://schemas.microsoft.com/office/word/2003/wordml">'
    "<DocumentProperties><Title>The Weir</Title><Author>Ann Lee;Bo Ek</Author>"
    "<Created>2024-03-05</Created></DocumentProperties></w:wordDocument>",
    "a.html": '<meta name=Author content="Ann Lee"><meta name=author content="Bo Ek">'
    '<meta property="article:published_time" content=2024-03-05>'
    '<meta property="og:title" content="The&#32;Weir"><svg><title>Icon</title></svg>',
    "yaml.md": "---\ntitle: >-\n  The\n  Weir\nauthor:\n- name: Ann Lee\n  affiliations:\n"
    "    - name: Kew\n- name: 'Bo Ek'\ndate: 2024-03-05 # Draft\nseo:\n  lang: fr\n---\nText",
    "list.md": '---\ntitle: "The W\\u0065ir"\nauthors:\n  - Ann Lee\n  - Bo Ek\n'
    "date: 2024-03-05\n...",
    "toml.md": '+++\ntitle = "The Weir"\nauthors = [\n "Ann Lee", "Bo Ek",\n]\ndate = 2024-03-05\n'
    '[extra]\nlang = "fr"\n+++\n',
    "a.rst": ".. _top:\n\n========\nThe Weir\n========\n\n:Authors: Ann Lee;\n  Bo Ek\n"
    ":Date: 2024-03-05\n\nText\n",
    "a.org": "#+TITLE: The Weir\n#+author: Ann Lee; Bo Ek\n#+DATE: <2024-03-05 Tue>\n* Text\n",
    "a.adoc": "// Note\n= The {what}\nAnn Lee <a@example.org>; Bo Ek\n:what: Weir\n"
    ":date: 2024-03-05\n\nText\n",
    "a.tex": "%\\title{Old}\n\\title[Short]{The\\\\ \\emph{Weir}\\thanks{To {all}}}"
    "\\author{Ann~Lee$^1$\\\\ Kew \\and Bo Ek}\\date{5 March 2024}",
    "a.nxml": "<article><front><article-meta><title-group><article-title>The <i>Weir</i>"
    f"<xref>1</xref></article-title></title-group><contrib-group><contrib><name>{NAMES}</name>"
    "</contrib><contrib><collab>Bo Ek</collab></contrib><contrib contrib-type='editor'>Cy</contrib>"
    "</contrib-group><pub-date><year>2024</year></pub-date><pub-date><day>5</day><month>3</month>"
    "<year>2024</year></pub-date></article-meta></front></article>",
    "a.dbk": "<book><info><title>The Weir</title><authorgroup><author><firstname>Ann</firstname>"
    "<surname>Lee</surname></author><author><personname>Bo Ek</personname></author></authorgroup>"
    "<pubdate>2024-03-05</pubdate></info></book>",
    "a.rss": "<rss><channel><item><title>Entry</title></item><title>The Weir</title>"
    "<dc:creator>Ann Lee</dc:creator><dc:creator>Bo Ek</dc:creator><pubDate>5 Mar 2024</pubDate>"
    "</channel></rss>",
}


@pytest.mark.parametrize("name", DATED)
def test_markup_gives_its_title_authors_and_date(read, name):
    assert read(name, DATED[name]) == WEIR | {"created": "2024-03-05"}


def test_rtf_text_is_read_in_its_code_page_or_in_unicode(read):
    rtf = (
        r"{\rtf1\ansicpg932\uc2{\info{\title \'95\\\u27700\'90\'85\rquote s}{\author \uc0\u233 a}}}"
    )

    assert read("a.rtf", rtf) == {"title": "表水’s", "authors": ("éa",)}


def test_a_page_gives_its_title_and_language(read):
    page = "<html lang=sv><title>Å &amp; ö</title><meta property=og:title content=Other>"

    assert read("a.html", page) == {"title": "Å & ö", "language": "sv"}


def test_latex_with_an_unknown_macro_is_absent(read):
    tex = r"\title{On \thing}\author{J\"{o}rg Wei\ss{} \& Co}\date{\today}"

    assert read("a.tex", tex) == {"authors": ("Jörg Weiß & Co",)}


def test_a_notebook_and_a_book_give_their_metadata(read):
    stated = {"title": "The Weir", "authors": [{"name": "Ann Lee"}, "Bo Ek", 3], "language": "go"}

    assert read("a.ipynb", json.dumps({"cells": [], "metadata": stated})) == WEIR
    assert read("rules.epub")["title"] == "Allotment rules"


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_a_picture_gives_its_exif(read, format):
    exif = Image.Exif()
    exif[Base.Artist], exif[Base.DateTime] = "Zoë".encode(), "0000:00:00 00:00:00"
    exif[IFD.Exif] = {
        Base.DateTimeOriginal: "2024:03:05 10:20:30",
        Base.OffsetTimeOriginal: "-05:00",
    }
    Image.new("RGB", (9, 9)).save(data := BytesIO(), format, exif=exif)

    assert read("a", data.getvalue()) == {
        "authors": ("Zoë",),
        "created": "2024-03-05T10:20:30-05:00",
        "page_count": 1,
    }


MESSAGE = b"""From: =?utf-8?q?M=C3=BCller=2C_Jan?= <jan@example.org>
To: "Lee, Ann" <ann@example.org>, root, <bo@example.org>,
 Team: cy@example.org (Cy, at home), "di@example.org" <di@example.org>;
Cc: undisclosed-recipients:;
Bcc: secret@example.org
Subject: Gr\xfc\xdfe
Date: Tue, 5 Mar 2024 10:20:30 +0100
Content-Type: text/plain; charset=iso-8859-1

Cc: body@example.org
"""


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.eml", MESSAGE), ("a.emlx", b"99\n" + MESSAGE), ("a.p7m", signed(MESSAGE))],
    ids=["eml", "emlx", "p7m"],
)
def test_a_message_gives_its_headers_but_never_bcc(read, name, data):
    assert read(name, data) == {
        "title": "Grüße",
        "authors": ("Müller, Jan <jan@example.org>",),
        "created": "2024-03-05T10:20:30+01:00",
        "to": (
            *("Lee, Ann <ann@example.org>", "root", "bo@example.org"),
            *("cy@example.org (Cy, at home)", "di@example.org"),
        ),
    }


@pytest.mark.parametrize("write", [msg_file, tnef_file])
def test_an_outlook_item_gives_its_people_but_never_bcc(read, write):
    people = [
        {0x0C15: kind, 0x3001: f"Lee, {name}", 0x39FE: f"{name}@example.org"}
        for kind, name in ((1, "Ann"), (1, "Bo"), (2, "Cy"), (3, "Secret"))
    ]
    item = {0x37: Ansi("Договор".encode("cp1251")), 0x3FFD: 1251, 0x42: "Di", 0x1000: "Text"}

    found = read("a", write(item | {0x39: datetime(2024, 3, 5), "recipients": people}))

    assert found == {
        "title": "Договор",
        "authors": ("Di",),
        "created": "2024-03-05T00:00:00+00:00",
        "to": ("Lee, Ann <Ann@example.org>", "Lee, Bo <Bo@example.org>"),
        "cc": ("Lee, Cy <Cy@example.org>",),
    }


def test_of_6000_recipients_the_first_100_are_kept(read):
    people = tuple(f"p{n}@example.org" for n in range(6000))

    assert read("a.eml", f"To: {', '.join(people)}\n\nText")["to"] == people[:100]


def test_each_reader_exists_and_belongs_to_a_format():
    names = {name for each in metadata.READERS.values() for name in each}

    assert metadata.READERS.keys() <= BY_NAME.keys()
    assert all(callable(resolve_name(f"{metadata.__name__}.{name}")) for name in names)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("file", sorted(INPUTS.iterdir()), ids=lambda file: file.name)
def test_damage_raises_nothing(file, tmp_path):
    _, found = dispatch.identify(Source(file, file.name, tmp_path))
    chance, whole = random.Random(1), file.read_bytes()
    for _ in range(3):
        data = bytearray(whole[: chance.choice([len(whole), len(whole) // 2])])
        for _ in range(5):
            data[chance.randrange(len(data))] = chance.randrange(128)
        (path := tmp_path / "damaged").write_bytes(data)

        described = metadata.read_metadata(Source(path, file.name, tmp_path), found)

        assert FileMetadata.model_validate_json(described.model_dump_json()) == described


def task_for(name, **options):
    options = Options().with_overrides(options)
    revision = RevisionSpec(id="a", revision=1, file_name=name, kind=None, options=options)
    return {"path": INPUTS / name, "revision": revision, "limits": Limits()}


def test_the_worker_counts_the_whole_file_when_it_joins_selected_pages(tmp_path, read):
    task, part = task_for("handbook.pdf", pages="2", strategy="fast"), tmp_path / "part"
    perform(ReadRange(**task, pages=(1, 2), part=part), tmp_path)

    outcome = perform(Decode(**task, root=tmp_path, parts=(part,)), tmp_path)

    assert len(outcome.children) == 1
    assert outcome.file_metadata.page_count == read("handbook.pdf")["page_count"] > 2


def test_a_bug_in_reading_metadata_does_not_cost_the_document(tmp_path, monkeypatch):
    monkeypatch.setitem(metadata.READERS, "text", ("ooxml:no_such_function",))

    outcome = perform(Decode(**task_for("rules.txt"), root=tmp_path), tmp_path)

    assert (outcome.status, outcome.warnings) == ("decoded", ())
