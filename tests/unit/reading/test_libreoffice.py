import shutil
from pathlib import Path

import olefile
import pytest

from docflow.model.errors import Rejected
from docflow.reading.office.libreoffice import convert_to_ooxml
from docflow.reading.office.storage_writer import write_compound_file
from docflow.reading.source import Source
from tests.support.office import saved_as
from tests.support.open_document import ODF, open_document
from tests.support.reading import CASES, read


@pytest.fixture
def save_as(tmp_path):
    return lambda original, extension: saved_as(Path(shutil.copy(original, tmp_path)), extension)


@pytest.mark.parametrize(
    ("case", "extension", "shown"),
    [
        ("docx-tracked-changes-a.docx", "doc", "returned within fourteen days."),
        ("docx-footnotes-a.docx", "rtf", "[1] Windfall fruit is not counted."),
        ("docx-equations-a.docx", "odt", "9.81"),
        ("pptx-notes-a.pptx", "ppt", "Mention that the boardwalk closes in March."),
        ("pptx-chart-a.pptx", "odp", "<td>Summer</td><td>655</td><td>294</td>"),
    ],
)
def test_a_twin_reads_like_its_original(save_as, case, extension, shown):
    assert shown in read(save_as(CASES / case, extension)).text


@pytest.mark.parametrize(("name", "kind"), [("a.odt", "text"), ("a.odp", "presentation")])
def test_an_encrypted_open_document_is_rejected(name, kind):
    with pytest.raises(Rejected, match="encrypted"):
        read(name, open_document(kind, "", "<m:encryption-data/>"))


@pytest.mark.parametrize(
    ("case", "extension", "stream", "offset", "mark"),
    [
        ("docx-images-a.docx", "doc", "WordDocument", 11, b"\x13"),
        ("pptx-groups-a.pptx", "ppt", "Current User", 12, b"\xdf\xc4\xd1\xf3"),
    ],
)
def test_a_legacy_file_marked_as_encrypted_is_rejected(
    save_as, case, extension, stream, offset, mark
):
    path = save_as(CASES / case, extension)
    with olefile.OleFileIO(path, write_mode=True) as storage:
        data = storage.openstream(stream).read()
        storage.write_stream(stream, data[:offset] + mark + data[offset + len(mark) :])
    with pytest.raises(Rejected, match="encrypted"):
        read(path)


@pytest.mark.parametrize("data", [b"just some words", rb"{\rtf1 Cut {\field{\*\fldinst IN"])
def test_a_damaged_file_is_not_read_as_plain_text(tmp_path, data):
    (tmp_path / "upload").write_bytes(data)
    with pytest.raises(Rejected, match="damaged"):
        convert_to_ooxml(Source(tmp_path / "upload", "a.doc", tmp_path), "docx")


def test_an_odt_shows_its_stored_fields_and_form_values():
    body = (
        f'<office:forms><f:form xmlns:f="{ODF}:form:1.0"><f:text xml:id="a" f:current-value="Oak"/>'
        '<f:checkbox xml:id="b" f:label="Paid" f:current-state="checked"/></f:form></office:forms>'
        '<text:p xml:id="twice"><text:file-name>lease.odt</text:file-name> of '
        "<text:date>2 May 2019</text:date> <text:bibliography-mark>[Kn84]</text:bibliography-mark>"
        '</text:p><text:p xml:id="twice"><draw:control draw:control="a"/>, '
        '<draw:control draw:control="b"/></text:p>'
    )
    reading = read("a.odt", open_document("text", body))
    assert reading.texts == ["lease.odt of 2 May 2019 [Kn84]", "Oak, ☒ Paid"]


def test_what_an_odt_hides_is_left_out_and_reported():
    section = '<text:section text:name="{}" {}><text:p>{}</text:p></text:section>'.format
    condition = 'text:condition="1" text:is-hidden="true"'
    body = (
        section("a", 'text:display="none"', "Draft")
        + '<text:h text:outline-level="1">Terms</text:h>'
        + section("b", f'text:display="condition" {condition}', "Late fee")
        + section("c", 'text:display="condition" text:condition="0"', "Rent")
        + f"<text:p>Pets<text:hidden-paragraph {condition}/></text:p>"
    )
    reading = read("a.odt", open_document("text", body))
    assert reading.texts == ["Terms", "Rent"]
    assert [notice.code for notice in reading.notices] == ["hidden-content"]


def test_an_odp_keeps_the_text_of_connectors_and_callouts():
    body = (
        '<draw:page><draw:connector svg:x1="1cm" svg:y1="1cm" svg:x2="8cm" svg:y2="2cm">'
        '<text:p>If late</text:p></draw:connector><draw:caption svg:y="5cm" svg:width="4cm" '
        'svg:height="2cm"><text:p>Ring first</text:p></draw:caption></draw:page>'
    )
    assert read("a.odp", open_document("presentation", body)).texts == ["If late", "Ring first"]


@pytest.mark.parametrize("signature", [b"\xdc\xa5", b"\x97\xa6", b"\x99\xa6"])
def test_every_edition_of_word_95_is_recognised(signature):
    header = signature + bytes(8) + b"\0\1"  # It is encrypted, so LibreOffice is not started.
    with pytest.raises(Rejected) as raised:
        read("letter.doc", write_compound_file({"WordDocument": header + bytes(500)}))
    assert raised.value.code == "encrypted"
