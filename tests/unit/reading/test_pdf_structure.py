"""PDFs whose pages are not the whole document: portfolios, XFA forms and damaged streams."""

import zlib
from io import BytesIO

import pytest
from pypdf import PdfWriter
from pypdf.generic import DictionaryObject, NameObject

from docflow.model.elements import Category, Page
from docflow.model.errors import Rejected
from docflow.model.options import Limits
from docflow.reading.pdf import reader
from tests.support.printing import pdf, source, together, typed
from tests.support.raw_pdf import form, raw_pdf, show, stream
from tests.support.reading import read


def codes(reading):
    return [notice.code for notice in reading.notices]


def portfolio(files, covers=("Open this in a viewer.",)):
    writer = PdfWriter(clone_from=BytesIO(pdf(*map(typed, covers))))
    for name, data in files.items():
        writer.add_attachment(name, data)
    writer.root_object[NameObject("/Collection")] = DictionaryObject()
    writer.write(data := BytesIO())
    return data.getvalue()


class TestPortfolios:
    LEASE = pdf(typed("The rent is 750."), typed("The term is a year."))
    TWO_FILES = portfolio(
        {"lease.pdf": LEASE, "note.txt": b"Sign both copies."}, ["The cover.", "The index."]
    )

    def test_each_file_is_one_more_page_under_its_name(self):
        reading = read("a.pdf", self.TWO_FILES)
        assert reading.pages == [Page(1), Page(2), Page(3, "lease.pdf"), Page(4, "note.txt")]
        assert reading.texts == [
            *("The cover.", "The index."),
            *("Attachment: lease.pdf", "The rent is 750.", "The term is a year."),
            *("Attachment: note.txt", "Sign both copies."),
        ]
        assert codes(reading) == []

    def test_ranges_add_up_to_the_whole(self, tmp_path):
        count = len(reader.page_seconds(source(tmp_path, self.TWO_FILES)))
        parts = [read("a.pdf", self.TWO_FILES, pages={n + 1}) for n in range(count)]
        assert [part.pages[0].number for part in parts] == [1, 2, 3, 4]
        assert parts[3].texts == ["Attachment: note.txt", "Sign both copies."]
        assert [i for part in parts for i in part.items] == read("a.pdf", self.TWO_FILES).items

    def test_a_files_headings_are_under_its_name(self):
        elements = read("a.pdf", portfolio({"rules.md": b"# Rules\n\nNo wash."})).elements
        titles = [(e.text, e.level) for e in elements if e.category == Category.TITLE]
        assert titles == [("Attachment: rules.md", 1), ("Rules", 2)]

    def test_an_unreadable_file_is_a_warning_and_the_next_is_read(self):
        reading = read("a.pdf", portfolio({"a.pdf": b"%PDF-1.7\nno more", "b.txt": b"Moor here."}))
        assert reading.texts[1:] == ["Attachment: a.pdf", "Attachment: b.txt", "Moor here."]
        assert codes(reading) == ["attachment-unreadable"]

    def test_the_hidden_option_applies_within_its_files(self):
        hiding = pdf(together(typed("Shown."), typed("Unseen.", top=300, mode=3)))
        data = portfolio({"lease.pdf": hiding})
        dropped, kept = (read("a.pdf", data, strategy="fast", hidden=h) for h in ("drop", "keep"))
        assert (dropped.texts[2:], codes(dropped)) == (["Shown."], ["hidden-text"])
        assert (kept.texts[2:], codes(kept)) == (["Shown.", "Unseen."], [])

    def test_its_files_count_towards_the_page_limit(self):
        assert len(read("a.pdf", self.TWO_FILES, limits=Limits(max_pages=4)).pages) == 4
        with pytest.raises(Rejected) as raised:
            read("a.pdf", self.TWO_FILES, limits=Limits(max_pages=3))
        assert raised.value.code == "too-large"


class TestPasswords:
    @staticmethod
    def locked(data, algorithm="AES-128"):
        writer = PdfWriter(clone_from=BytesIO(data))
        writer.encrypt("clé", "keeper", algorithm=algorithm)
        writer.write(file := BytesIO())
        return file.getvalue()

    @pytest.mark.parametrize("algorithm", ["RC4-40", "RC4-128", "AES-128", "AES-256-R5", "AES-256"])
    @pytest.mark.parametrize("password", ["clé", "keeper"], ids=["user", "owner"])
    def test_the_one_that_fits_opens_the_pages_and_the_catalog(self, algorithm, password):
        data = self.locked(portfolio({"note.txt": b"Sign here."}, ["The cover."]), algorithm)
        reading = read("a.pdf", data, passwords=("wrong\t鍵", password))
        assert reading.texts == ["The cover.", "Attachment: note.txt", "Sign here."]
        assert codes(reading) == []

    def test_a_wrong_one_leaves_the_file_encrypted(self):
        with pytest.raises(Rejected) as raised:
            read("a.pdf", self.locked(pdf(typed("Secret"))), passwords=("wrong",))
        assert raised.value.code == "encrypted"
        assert "password" in raised.value.message

    def test_unstructured_names_the_reader_that_takes_one(self):
        data = self.locked(pdf(typed("Secret")))
        with pytest.raises(Rejected, match="set the reader option to native"):
            read("a.pdf", data, passwords=("clé",), reader="unstructured")


class TestXfaForms:
    @staticmethod
    def xfa(text, catalog="", page=""):
        return raw_pdf(
            show(text),
            objects=[stream('<xdp:xdp xmlns:xdp="http://ns.adobe.com/xdp/"/>')],
            catalog=f"/AcroForm <</Fields[]/XFA 5 0 R>> {catalog}",
            page=page,
        )

    @pytest.mark.parametrize(
        ("text", "catalog"),
        [
            ("Veuillez patienter...", "/NeedsRendering true"),
            ("Please wait...", ""),
            ("Bitte warten: www.adobe.com/go/reader_download", ""),
        ],
    )
    def test_a_dynamic_form_is_rejected_by_name(self, text, catalog):
        with pytest.raises(Rejected) as raised:
            read("a.pdf", self.xfa(text, catalog))
        assert raised.value.code == "unsupported-format"
        assert raised.value.message.startswith("The file is a dynamic XFA form")

    def test_a_static_form_is_read(self):
        assert read("a.pdf", self.xfa("Apply for a mooring.")).texts == ["Apply for a mooring."]

    def test_a_form_whose_page_has_fields_is_read(self):
        field = "/Annots [<</Subtype/Widget/FT/Tx/T(a)/V(Ada)/Rect[130 495 330 511]>>]"
        assert read("a.pdf", self.xfa("Owner", "/NeedsRendering true", field)).texts == [
            "Owner Ada"
        ]

    def test_the_same_notice_with_no_form_is_read(self):
        assert read("a.pdf", raw_pdf(show("Please wait..."))).texts == ["Please wait..."]


class TestDamagedStreams:
    FIRST, SECOND = "The gates are oak.", "The sill is stone."
    PACKED = zlib.compress(show(SECOND, y=400).encode())

    def read_with(self, second_stream):
        objects = [stream(second_stream, "/Filter/FlateDecode")]
        data = raw_pdf(show(self.FIRST), objects=objects, contents="[4 0 R 5 0 R]")
        reading = read("a.pdf", data, strategy="fast")
        return reading.texts, codes(reading)

    @pytest.mark.parametrize(
        "data", [PACKED[:12], PACKED[:2] + b"\xff" * 40], ids=["cut short", "overwritten"]
    )
    def test_a_broken_stream_is_a_warning_and_the_rest_of_the_page_is_read(self, data):
        assert self.read_with(data) == ([self.FIRST], ["page-damaged"])

    @pytest.mark.parametrize("data", [PACKED, PACKED[:-4]], ids=["whole", "no checksum"])
    def test_a_stream_that_has_all_its_content_is_no_warning(self, data):
        assert self.read_with(data) == ([self.FIRST, self.SECOND], [])

    def test_a_wrong_checksum_is_a_warning(self):
        assert self.read_with(self.PACKED[:-4] + b"0000")[1] == ["page-damaged"]

    def test_a_missing_stream_is_a_warning(self):
        reading = read("a.pdf", raw_pdf(show(self.FIRST), contents="[4 0 R 9 0 R]"))
        assert (reading.texts, codes(reading)) == ([self.FIRST], ["page-damaged"])

    def test_a_broken_form_xobject_is_a_warning(self):
        data = raw_pdf(
            show(self.FIRST) + "/X Do",
            objects=[form(self.PACKED[:12], entries="/Filter/FlateDecode")],
            resources="/XObject <</X 5 0 R>>",
        )
        reading = read("a.pdf", data, strategy="fast")
        assert (reading.texts, codes(reading)) == ([self.FIRST], ["page-damaged"])

    def test_a_broken_form_xobject_with_no_resources_is_a_warning(self):
        broken = stream(self.PACKED[:12], "/Subtype/Form/BBox[0 0 600 800]/Filter/FlateDecode")
        content, resources = show(self.FIRST) + "/X Do", "/XObject <</X 5 0 R>>"
        reading = read("a.pdf", raw_pdf(content, objects=[broken], resources=resources))
        assert (reading.texts, codes(reading)) == ([self.FIRST], ["page-damaged"])

    def test_only_the_damaged_page_has_the_warning(self):
        writer = PdfWriter(clone_from=BytesIO(pdf(typed(self.FIRST))))
        broken = stream(self.PACKED[:12], "/Filter/FlateDecode")
        writer.append(BytesIO(raw_pdf("", objects=[broken], contents="5 0 R")))
        writer.write(data := BytesIO())
        pages = [read("a.pdf", data.getvalue(), strategy="fast", pages=[n]) for n in (1, 2)]
        assert list(map(codes, pages)) == [[], ["page-damaged"]]
