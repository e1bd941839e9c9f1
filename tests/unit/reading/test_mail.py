import base64
import struct
from email.message import EmailMessage
from io import BytesIO

import compressed_rtf
import pytest
from oxmsg.storage import Storage, Stream
from PIL import Image

from docflow.model.elements import Category
from docflow.model.errors import Rejected
from docflow.model.options import Limits
from docflow.reading.mail import outlook, read_msg
from docflow.reading.source import Source
from tests.support.office import workbook_file
from tests.support.reading import CASES, Reading, read


def message(subject="Gate", body="It is fixed."):
    mail = EmailMessage()
    mail["From"], mail["To"], mail["Subject"] = "Zoë <z@example.org>", "a@example.org", subject
    mail.set_content(body)
    return mail


def picture(format="PNG"):
    Image.new("RGB", (4, 3)).save(file := BytesIO(), format)
    return file.getvalue()


def raw(headers, body):
    return read("a.eml", b"From: a@example.org\nSubject: Gate\n" + headers + b"\n\n" + body)


def test_a_message_opens_with_its_subject_and_addresses():
    reading = raw("Cc: Zoë (site); b@example.org\nDate: last Tuesday".encode(), b"Hello")
    assert reading.texts == [
        "Gate",
        "From: a@example.org\nCc: Zoë (site); b@example.org\nDate: last Tuesday",
        "Hello",
    ]


def test_encoded_headers_are_decoded():
    texts = read("a.eml", message("Grüße " * 20).as_bytes()).texts
    assert texts[:2] == [("Grüße " * 20).strip(), "From: Zoë <z@example.org>\nTo: a@example.org"]


@pytest.mark.parametrize(
    "header", ["Cc: Zoë O’Neil".encode("cp1252"), b"Cc: =?iso-8859-1?Q?Zo=EB_O=92Neil?="]
)
def test_a_header_from_an_old_windows_program_keeps_its_letters(header):
    assert raw(header, b"Hello").texts[1].endswith("Cc: Zoë O’Neil")


@pytest.mark.parametrize("opening", [b"\xef\xbb\xbf", b"\r\n"])
def test_a_message_saved_by_an_editor_keeps_its_headers(opening):
    assert read("a.eml", opening + message().as_bytes()).of(Category.TITLE) == ["Gate"]


def test_a_body_in_no_declared_charset_is_called_a_guess():
    reading = raw(b"To: b@example.org", "Müller, Köln".encode("cp1252"))
    assert (reading.texts[-1], reading.notices[0].code) == ("Müller, Köln", "encoding-guessed")


def test_a_space_after_the_transfer_encoding_is_ignored():
    assert raw(b"Content-Transfer-Encoding: Base64 ", b"SGVsbG8=").texts[-1] == "Hello"


def test_a_forwarded_message_may_be_in_base64():
    headers = b"Content-Type: message/rfc822\nContent-Transfer-Encoding: base64"
    reading = raw(headers, base64.encodebytes(message("Earlier").as_bytes()))
    assert (reading.texts[-3], reading.texts[-1]) == ("Earlier", "It is fixed.")


def test_the_html_alternative_is_read_once_with_its_pictures():
    mail = message(body="Plain")
    mail.add_alternative('<p>Above</p><img src="cid:p@x"><p>Below</p>', subtype="html")
    mail.get_payload(1).add_related(picture(), "image", "png", cid="<p@x>")
    reading = read("a.eml", mail.as_bytes())
    assert [element.text for element in reading.elements[2:]] == ["Above", "", "Below"]
    assert len(reading.pictures) == 1


@pytest.mark.parametrize("html", ["<body></body>", "<style>p {}</style><p>&nbsp;<img src=a.gif>"])
def test_an_empty_html_alternative_gives_way_to_the_text(html):
    mail = message()
    mail.add_alternative(html, subtype="html")
    assert read("a.eml", mail.as_bytes()).texts[-1] == "It is fixed."


@pytest.mark.parametrize(
    ("charset", "encoding"),
    [("iso-8859-1", "cp1252"), ("us-ascii", "utf-8"), ("utf-8", "cp1252"), ("unknown", "utf-8")],
)
def test_a_mislabelled_body_is_still_read(charset, encoding):
    text = "Le café de l’école est fermé cet été."
    header = f"Content-Type: text/plain; charset={charset}".encode()
    assert raw(header, text.encode(encoding)).texts[-1] == text


def test_flowed_lines_are_joined():
    reading = raw(b"Content-Type: text/plain; format=flowed; delsp=yes", b"a ga \nte\n-- \nAda")
    assert reading.texts[-1] == "a gate\n--\nAda"


def test_attachments_are_named_and_have_no_pages():
    mail = message()
    mail.add_attachment("# Quote", subtype="markdown", filename="Angebot für.md")
    pdf = (CASES / "pdf-table-a.pdf").read_bytes()
    mail.add_attachment(pdf, "application", "octet-stream", filename="a.pdf")
    reading = read("a.eml", mail.as_bytes())
    titles = [(e.text, e.level) for e in reading.elements if e.category == Category.TITLE]
    assert titles[1:4] == [
        ("Attachment: Angebot für.md", 1),
        ("Quote", 2),
        ("Attachment: a.pdf", 1),
    ]
    assert reading.rows
    assert not reading.pages


def test_an_unreadable_attachment_is_a_notice_and_the_next_is_read():
    mail = message()
    mail.add_attachment(b"%PDF-1.7\n\0\1", "application", "pdf", filename="bad.pdf")
    mail.add_attachment("Forty panels", filename="good.txt")
    reading = read("a.eml", mail.as_bytes())
    assert [(n.code, n.message.split()[0]) for n in reading.notices] == [
        ("attachment-unreadable", "bad.pdf")
    ]
    assert reading.texts[-1] == "Forty panels"


def test_messages_within_messages_stop_at_the_depth_limit():
    mail = message("Third")
    for subject in ("Second", "First"):
        mail, inner = message(subject), mail
        mail.add_attachment(inner)
    reading = read("a.eml", mail.as_bytes(), limits=Limits(max_attachment_depth=1))
    assert "Second" in reading.texts
    assert "Third" not in reading.texts
    assert "max-attachment-depth" in reading.notices[0].message


def test_a_message_cut_short_says_so():
    reading = raw(b"Content-Type: multipart/mixed; boundary=b", b"--b\n\nIt is fi")
    assert (reading.texts[-1], reading.notices[0].code) == ("It is fi", "message-damaged")


def test_an_encrypted_message_is_refused():
    with pytest.raises(Rejected) as refusal:
        raw(b"Content-Type: application/pkcs7-mime; smime-type=enveloped-data", b"AAAA")
    assert refusal.value.code == "encrypted"


def test_a_saved_web_page_is_its_text_and_pictures():
    mail = EmailMessage()
    mail["From"], mail["Subject"] = "<Saved by a browser>", "Tab"
    place = "Content-Location: https://example.org/a/{}".format
    html = '<link rel=stylesheet href=a.css><p>m<i>2</i></p><img src="p.png">'
    mail.add_related(html, subtype="html", headers=[place("index.html")])
    mail.add_related(picture(), "image", "png", headers=[place("p.png")])
    mail.add_related("p {}", subtype="css", headers=[place("unused.css")])
    mail.add_related("i {vertical-align: super}", subtype="css", headers=[place("a.css")])
    reading = read("a.mhtml", mail.as_bytes())
    assert (reading.texts, len(reading.pictures), reading.notices) == (["m²"], 1, [])


def storage(name, header, properties, *within):
    """One node of an MSG file, as it is after the OLE container is opened."""
    table, streams = bytes(header), []
    for number, value in properties.items():
        kind = {int: 0x3, str: 0x1F, bytes: 0x102}[type(value)]
        table += struct.pack("<HH4xQ", kind, number, value if kind == 0x3 else 0)
        data = value.encode("utf-16-le") if isinstance(value, str) else value
        streams.append(Stream(f"__substg1.0_{number:04X}{kind:04X}", data))
    return Storage(name, (Stream("__properties_version1.0", table), *streams), within)


@pytest.fixture
def read_outlook(monkeypatch, tmp_path):
    def reader(root):
        monkeypatch.setattr(outlook, "_load", lambda path: root)
        return Reading("MSG", list(read_msg(Source(tmp_path / "a", "a.msg", tmp_path))))

    return reader


def test_an_outlook_message_gives_people_pictures_and_attached_messages(read_outlook):
    inner = storage("__substg1.0_3701000D", 24, {0x37: "Earlier", 0x1000: "It is broken."})
    root = storage(
        "",
        32,
        {
            0x37: "Gate",
            0xC1A: "Ada",
            0xC1F: "/O=X",
            0x5D01: "a@x.org",
            0x1013: b"Hi<img src=cid:p>",
        },
        storage("__recip_version1.0_#0", 8, {0xC15: 2, 0x3001: "Bo", 0x3003: "b@x.org"}),
        storage("__attach_version1.0_#0", 8, {0x3701: picture(), 0x3712: "p"}),
        storage("__attach_version1.0_#1", 8, {0x3001: "Forwarded"}, inner),
    )
    reading = read_outlook(root)
    assert reading.texts == [
        "Gate",
        "From: Ada <a@x.org>\nCc: Bo <b@x.org>",
        "Hi",
        "Attachment: Forwarded",
        "Earlier",
        "It is broken.",
    ]
    assert len(reading.pictures) == 1


def test_an_outlook_body_may_be_rtf_alone(read_outlook):
    body = compressed_rtf.compress(rb"{\rtf1\ansi It is fixed.\par}")
    assert read_outlook(storage("", 32, {0x1009: body})).texts == ["It is fixed."]


def rich(rtf, plain="Plain"):
    return storage("", 32, {0x1000: plain, 0x1009: compressed_rtf.compress(rtf, False)})


def test_html_wrapped_in_rtf_is_read_as_html(read_outlook):
    body = (
        rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f0\fswiss Arial;}{\f1\fcharset128 Gothic;}}"
        rb"{\*\htmltag64 <p>}\htmlrtf {\b\htmlrtf0 Caf\'e9 \{1\} {\*\htmltag84 &lt;}\htmlrtf <"
        rb"\htmlrtf0 \u8364?5 \u-10179?\u-8704? \htmlrtf\f1\htmlrtf0 \'93\'fa\htmlrtf\par}\htmlrtf0"
        rb"{\*\htmltag96 <table><tr><td>}Oak{\*\htmltag <td>}41{\*\htmltag </table>}"
        rb"{\*\mhtmltag84 <img src=a.png>}{\*\htmltag84 <img src=cid:p>}}"
    )
    attached = storage("__attach_version1.0_#0", 8, {0x3701: picture(), 0x3712: "p"})
    reading = read_outlook(Storage("", rich(body).streams, (attached,)))
    assert (reading.texts[0], reading.rows) == ("Café {1} <€5 😀 日", [["Oak", "41"]])
    assert (len(reading.pictures), reading.notices) == (1, [])


RICH_TABLE = rb"{\rtf1\trowd\cellx900\cellx1800\pard\intbl Oak\cell 41\cell\row}"


def test_a_table_in_rich_text_is_kept(read_outlook):
    assert read_outlook(rich(RICH_TABLE)).rows == [["Oak", "41"]]


@pytest.mark.parametrize(
    ("rtf", "plain", "shown", "codes"),
    [
        (RICH_TABLE, "Plain", "Plain", ["read-as-text"]),
        (RICH_TABLE, "", "Oak\t41", ["read-as-text"]),
        (rb"{\rtf1 \b Plain\par}", "Plain", "Plain", []),
    ],
)
def test_without_libreoffice_rich_text_is_plain(
    read_outlook, monkeypatch, rtf, plain, shown, codes
):
    monkeypatch.setattr("shutil.which", lambda command: None)
    reading = read_outlook(rich(rtf, plain))
    assert (reading.texts, [notice.code for notice in reading.notices]) == ([shown], codes)


def test_damaged_rich_text_gives_way_to_the_plain(read_outlook):
    assert read_outlook(storage("", 32, {0x1000: "Plain", 0x1009: b"cut"})).texts == ["Plain"]


def test_a_picture_pasted_into_rich_text_is_kept(read_outlook):
    pasted = Storage("__substg1.0_3701000D", (Stream("CONTENTS", picture("BMP")),), ())
    root = storage("", 32, {}, storage("__attach_version1.0_#0", 8, {0x3001: "Picture"}, pasted))
    assert [each.kind for each in read_outlook(root).pictures] == ["image/bmp"]


def test_a_header_may_hold_more_than_the_charset_it_names():
    name = base64.b64encode("朱镕基".encode("gbk"))
    assert raw(b"Cc: =?gb2312?B?%s?=" % name, b"Hello").texts[1].endswith("Cc: 朱镕基")


def test_an_attached_workbook_keeps_the_names_of_its_sheets():
    mail = message()
    mail.add_attachment(workbook_file(["Oak", 41]), "application", "zip", filename="a.xlsx")
    assert read("a.eml", mail.as_bytes()).of(Category.TITLE)[1:] == ["Attachment: a.xlsx", "Sheet"]


@pytest.mark.parametrize("name", ["a.mbox", "Inbox"])
def test_a_mailbox_is_its_messages_in_order(name):
    messages = [
        b"Subject: Gate\nContent-Transfer-Encoding: base64\n\nSGVsbG8=\n",
        b"Content-Type: application/pkcs7-mime\n\nAAAA\n",
        b"Subject: Fence\n\n>From here on.\n",
    ]
    start = b"From a@example.org Tue Mar  5 09:00:00 2024\n"
    reading = read(name, b"\n".join(start + each for each in messages))
    assert (reading.format, reading.texts) == ("mbox", ["Gate", "Hello", "Fence", "From here on."])
    assert [notice.message[:22] for notice in reading.notices] == ["Message 2 is not read."]


@pytest.mark.parametrize(
    "mark",
    [
        "From jo at example.org  Tue Mar  5 09:00:00 2024\n",
        "From 1792@xxx Tue Mar 05 09:00:00 +0000 2024\r\n",
        "From - Tue Mar 05 09:00:00 2024\r\n",
        "From \r\n",
    ],
)
def test_a_line_of_text_that_starts_with_from_starts_no_message(mark):
    reading = read("archive.txt", f"{mark}Subject: Gate\n\nFrom May it is shut.\n\n" * 2)
    assert reading.texts == ["Gate", "From May it is shut."] * 2


@pytest.mark.parametrize("opening", ["From here on, walk.", "From 9:00 to 17:00 daily in 2024"])
def test_prose_that_starts_with_from_is_no_mailbox(opening):
    assert read("note", f"{opening}\nNote: it is steep.\n").format == "text"
