"""Users' text stays text, an upload stays its owner's, and limits hold before the work is done."""

import base64
import json
import struct
import zlib
from email.message import EmailMessage
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import lxml.html
import openpyxl
import pytest
from pypdfium2 import PdfDocument

import docflow
from docflow.library.uploads import encode_metadata
from docflow.local.event_sources import LocalContext
from tests.support.office import word_file
from tests.support.printing import picture, saved

MARKUP = '</td><script>alert("x")</script> & <a href=x>'
UNSENDABLE = "a\x00b\x1b[31mc\x7fd\ufffee\uffff"


def test_cell_text_stays_text_in_a_table(stack):
    quoted = MARKUP.replace('"', '""')

    manifest = stack.decode("a.csv", f'Name,Note\nKale,"{quoted}"\n'.encode())

    table = lxml.html.fromstring(stack.text(manifest.id))
    assert [cell.text for cell in table.iter("td")] == ["Kale", MARKUP]
    assert table.xpath("//script|//a") == []


def test_names_stay_literals_in_provenance_and_never_reach_a_key(stack):
    name = 'a> <b c"\\{}|^`.txt'

    manifest = stack.decode(name, b"Text.", title=name, user="../u", collection="http://c/")

    triples = [triple for event in stack.triples_events() for triple in event["triples"]]
    iris = {triple[part].get("iri", "") for triple in triples for part in "spo"}
    assert set("".join(iris)).isdisjoint('<> "\\{}|^`')
    assert {"type": "l", "value": name} in [triple["o"] for triple in triples]
    assert sorted(stack.objects.keys("")) == [
        f"doc/{manifest.id}/{key}"
        for key in ("1/elements.jsonl", "1/section-0001.txt", "manifest.json")
    ]


def test_characters_that_sqs_refuses_never_fail_a_send(stack):
    body = json.dumps({"note": f"{UNSENDABLE}\ud800!"}).encode()
    labels = dict.fromkeys(("title", "user", "collection"), encode_metadata(UNSENDABLE))

    stack.decode("a.json", body, **labels)

    (event,) = stack.text_events()
    assert "abcd\ufffde\ufffd\ufffd!" in event["text"]
    assert event["metadata"]["user"] == "abcd\ufffde\ufffd"
    assert stack.announced() == [("Decoded", 1)]


def test_a_document_message_with_such_characters_decodes(stack):
    names = dict.fromkeys(("id", "user", "collection"), f"{UNSENDABLE}\ud800")

    stack.send({"metadata": names, "data": base64.b64encode(b"Text.").decode()})
    stack.run_until_idle()

    assert [event["text"] for event in stack.text_events()] == ["Text."]


@pytest.mark.parametrize(
    ("key", "owner"),
    [
        ("u1/c/a.txt", "u1"),
        ("u1/../u2/c/a.txt", "u1"),
        ("u1%2F..%2Fu2/c/a.txt", "u1%2F..%2Fu2"),
        ("u\x012/c/a.txt", None),
        ("/u2/c/a.txt", None),
        ("a.txt", None),
    ],
)
def test_with_a_key_pattern_no_upload_lands_under_another_user(deploy, key, owner):
    stack = deploy(KeyPattern="{user}/{collection}/")

    stack.decode(key, b"Text.", user="u2", collection="c")

    assert [event["metadata"]["user"] for event in stack.text_events()] == [owner] * bool(owner)
    assert list(stack.records.in_collection("u2", "c")) == []


def test_with_a_key_pattern_no_message_moves_or_makes_a_document(deploy):
    stack = deploy(KeyPattern="{user}/{collection}/")
    manifest = stack.decode("u1/c/a.txt", b"Text.")
    theirs = {"id": manifest.id, "user": "u2", "collection": "c"}

    stack.send({"metadata": theirs, "document_id": manifest.id})
    stack.send({"metadata": theirs, "data": "TmV3Lg=="})
    stack.send({"metadata": theirs, "document_id": manifest.id, "data": "TmV3Lg=="})
    stack.run_until_idle()

    assert {(e["metadata"]["user"], e["text"]) for e in stack.text_events()} == {("u1", "Text.")}
    assert list(stack.records.in_collection("u2", "c")) == []


def many_pages():
    document = PdfDocument.new()
    for _ in range(20_001):
        document.new_page(600, 800).close()
    document.save(file := BytesIO())
    return file.getvalue()


def zip_that_swells():
    """Its directory declares the size, which is all that may be read."""
    with ZipFile(file := BytesIO(word_file("Text.")), "a", ZIP_DEFLATED) as archive:
        archive.writestr("word/media/image1.bin", bytes(2**20))
        archive.getinfo("word/media/image1.bin").file_size = 5 * 2**30
    return file.getvalue()


def many_pixels():
    png = saved(picture())
    header = b"IHDR" + struct.pack(">II", 20_000, 20_000) + png[24:29]
    return png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:]


def confined(stack, key, body):
    """With the least memory that the template allows, and a short deadline."""
    document_id = stack.put(key, body)
    stack.function.invoke(stack.uploads.receive(), LocalContext(60, 1024))
    return stack.manifest(document_id)


@pytest.mark.parametrize(
    ("key", "make", "limit"),
    [
        ("a.pdf", many_pages, "max-pages limit of 20,000"),
        ("a.docx", zip_that_swells, "max-unpacked-size limit of 4,294,967,296"),
        ("a.png", many_pixels, "max-pixels limit of 250,000,000"),
    ],
)
def test_a_file_past_a_default_limit_is_rejected_with_its_name_and_value(stack, key, make, limit):
    error = confined(stack, key, make()).error

    assert error.code == "too-large"
    assert limit in error.message


def test_a_file_past_the_size_limit_is_not_even_downloaded(deploy):
    stack = deploy(MaxFileSize=5)

    assert "max-file-size limit of 5" in confined(stack, "a.txt", b"Too long.").error.message
    assert "GetObject" not in [call.operation for call in stack.function.calls]


def test_a_local_file_past_the_size_limit_is_not_even_read(tmp_path):
    with (path := tmp_path / "hollow.pdf").open("wb") as file:
        file.truncate(2**40)

    assert "max-file-size" in docflow.decode(path, timeout=60).error.message


def test_messages_nested_past_the_limit_are_named(stack):
    message = None
    for depth in range(30, -1, -1):
        inner, message = message, EmailMessage()
        message["From"], message["Subject"] = "a@example.com", f"Depth {depth}."
        message.set_content("Text.")
        if inner:
            message.add_attachment(inner)

    manifest = confined(stack, "a.eml", message.as_bytes())

    problems = (*manifest.warnings, *filter(None, [manifest.error]))
    assert ["max-attachment-depth limit of 5" in each.message for each in problems] == [True]


def test_a_million_empty_rows_cost_only_their_cells(stack):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["XFD1048576"] = "First", "Last"
    workbook.active.row_dimensions[1_000_000].height = 30
    workbook.save(file := BytesIO())

    text = stack.text(confined(stack, "a.xlsx", file.getvalue()).id)

    assert lxml.html.fromstring(text).text_content().split() in (["First", "Last"], ["FirstLast"])
    assert len(text) < 200
