import base64
import binascii

import pytest

from docflow.model.errors import Rejected
from docflow.reading.mail.smime import signed_content
from tests.support.mail import Ansi, msg_file, multipart, raw, signed, tnef_file
from tests.support.reading import CASES, read

BODY = b"Content-Type: text/plain\n\nIt is fixed."
WITH_FILE = b"\n\n".join(
    multipart("mixed", ("text/plain", b"It is fixed."), ("text/plain; name=a.txt", b"Oak"))
)
READ = ["It is fixed.", "Attachment: a.txt", "Oak"]
ENVELOPED = signed(b"x").replace(b"\x01\x07\x02", b"\x01\x07\x03")
PGP = b"-----BEGIN PGP MESSAGE-----\n\nhQEMA5\n=abcd\n-----END PGP MESSAGE-----\n"


def opaque(data):
    headers = b"Content-Type: application/x-pkcs7-mime\nContent-Transfer-Encoding: base64"
    return headers, base64.encodebytes(data)


def clear_signed(entity, signature):
    parts = b"--s\n%s\n--s\nContent-Type: %s\n\nAAAA\n--s--\n" % (entity, signature)
    return b"Content-Type: multipart/signed; boundary=s", parts


@pytest.mark.parametrize(
    "entity",
    [
        opaque(signed(WITH_FILE)),
        opaque(signed(b"\n\n".join(opaque(signed(WITH_FILE))))),
        clear_signed(WITH_FILE, b"application/pkcs7-signature; name=smime.p7s"),
        clear_signed(WITH_FILE, b"application/pgp-signature"),
    ],
)
def test_signed_mail_reads_as_unsigned_mail(entity):
    reading = raw(*entity)
    assert (reading.texts, reading.notices) == (["Gate", "From: a@example.org", *READ], [])


@pytest.mark.parametrize(
    ("kind", "data"),
    [
        ("application/pkcs7-mime", signed(WITH_FILE)),
        ("multipart/signed", b"\n\n".join(clear_signed(WITH_FILE, b"application/pkcs7-signature"))),
    ],
)
@pytest.mark.parametrize("copy", [{}, {0x1000: "It is\r\nfixed."}])
def test_a_signed_outlook_message_gives_its_body_once(kind, data, copy):
    attachment = {0x3707: "smime.p7m", 0x370E: kind, 0x3701: data}
    reading = read("a.msg", msg_file({0x1A: "IPM.Note.SMIME", "attachments": [attachment]} | copy))
    assert (reading.texts, reading.notices) == (READ, [])


def test_signed_text_may_have_no_headers():
    assert raw(*opaque(signed(b"Note: it is fixed.\n"))).texts[2:] == ["Note: it is fixed."]


def test_a_p7m_file_is_the_message_or_the_document_that_it_signs():
    pdf = CASES / "pdf-table-a.pdf"
    assert read("smime.p7m", signed(WITH_FILE)).texts == READ
    assert read("a.pdf.p7m", signed(pdf.read_bytes())).texts == read(pdf).texts
    assert read("a.csv.p7m", signed(b"Wood,Count\nOak,41")).rows[1] == ["Oak", "41"]


def test_signed_content_may_be_in_chunks_or_in_base64():
    opening = "3080 06092a864886f70d010702 a080 3080 020101 3100 3080 06092a864886f70d010701 a080"
    chunks = b"\x24\x80\4\2Oa\4\1k"
    assert signed_content(bytes.fromhex(opening) + chunks + bytes(6) + b"1\0" + bytes(6)) == b"Oak"
    assert signed_content(base64.encodebytes(signed(b"Oak"))) == b"Oak"


def test_a_signed_document_that_is_attached_stays_an_attachment():
    parts = (
        ("text/plain", b"It is fixed."),
        ("application/pkcs7-mime; name=a.txt.p7m", signed(b"Oak")),
    )
    assert raw(*multipart("mixed", *parts)).texts[3:] == ["Attachment: a.txt.p7m", "Oak"]


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (signed(None), "unsupported-format"),
        (ENVELOPED, "encrypted"),
        (signed(BODY)[:-9], "corrupt"),
    ],
)
def test_a_p7m_file_with_nothing_to_read_says_why(data, code):
    with pytest.raises(Rejected) as refusal:
        read("a.p7m", data)
    assert refusal.value.code == code


def test_pgps_armor_around_signed_text_is_dropped():
    body = (
        b"-----BEGIN PGP SIGNED MESSAGE-----\r\nHash: SHA256\r\n\r\nIt is\r\n- -5 outside.\r\n"
        b"-----BEGIN PGP SIGNATURE-----\r\n\r\niQEz\r\n=abcd\r\n-----END PGP SIGNATURE-----\r\n"
        b"\r\nAda"
    )
    assert raw(b"To: b@example.org", body).texts[2:] == ["It is\n-5 outside.", "Ada"]


@pytest.mark.parametrize(
    ("entity", "scheme"),
    [
        (opaque(ENVELOPED), "S/MIME"),
        (opaque(signed(b"\n\n".join(opaque(ENVELOPED)))), "S/MIME"),
        (multipart("encrypted", ("application/pgp-encrypted", b"Version: 1"), ("a/b", PGP)), "PGP"),
        ((b"To: b@example.org", PGP), "PGP"),
    ],
)
def test_encrypted_mail_is_named_as_such(entity, scheme):
    with pytest.raises(Rejected, match=f"encrypted with {scheme}") as refusal:
        raw(*entity)
    assert refusal.value.code == "encrypted"


def test_text_beside_an_encrypted_block_is_read():
    reading = raw(b"To: b@example.org", b"Here it is.\n\n" + PGP)
    assert reading.texts[2:] == ["Here it is.", "Attachment: PGP message"]
    assert "encrypted with PGP" in reading.notices[0].message


WINMAIL = tnef_file(
    {
        0x1013: b"<p>It is <b>fixed</b>. See <a href='https://x.org'>this</a>.",
        "attachments": [{0x3707: "A long name.txt", 0x3704: Ansi(b"ALONGN~1.TXT"), 0x3701: b"Oak"}],
    }
)


@pytest.mark.parametrize("kind", ["application/ms-tnef", "application/octet-stream; name=ATT1.dat"])
def test_winmail_dat_replaces_its_plain_copy_but_not_what_was_added_to_that(kind):
    copy = b"It is fixed. See this<https://x.org>.\n\nSent through the list."
    reading = raw(*multipart("mixed", ("text/plain", copy), (kind, WINMAIL)))
    assert reading.texts[2:] == [
        "It is fixed. See this.",
        "Sent through the list.",
        "Attachment: A long name.txt",
        "Oak",
    ]
    assert reading.notices == []


def test_an_old_winmail_dat_has_attributes_in_its_code_page():
    data = tnef_file(
        {},
        (1, 0x9007, (1251).to_bytes(8, "little")),
        (1, 0x8004, "Тема\0".encode("cp1251")),
        (1, 0x800C, "Да\0".encode("cp1251")),
        (2, 0x9002, bytes(14)),
        (2, 0x8010, "Дуб.txt\0".encode("cp1251")),
        (2, 0x800F, b"Oak"),
    )
    assert read("winmail.dat", data).texts == ["Тема", "Да", "Attachment: Дуб.txt", "Oak"]


def test_a_winmail_dat_that_is_cut_short_gives_what_it_has():
    reading = read("winmail.dat", WINMAIL[:-20])
    assert (reading.texts[0], reading.notices[0].code) == (
        "It is fixed. See this.",
        "message-damaged",
    )


def test_a_winmail_dat_needs_no_last_checksum():
    reading, whole = read("winmail.dat", WINMAIL[:-2]), read("winmail.dat", WINMAIL)
    assert (reading.texts, reading.notices) == (whole.texts, whole.notices)


def test_a_winmail_dat_with_nothing_whole_is_a_warning_beside_the_plain_copy():
    parts = ("text/plain", b"It is fixed."), ("application/ms-tnef; name=winmail.dat", WINMAIL[:30])
    reading = raw(*multipart("mixed", *parts))
    assert (reading.texts[2], reading.notices[0].code) == ("It is fixed.", "attachment-unreadable")


def binhex(name, data):
    """Encode a file whose data is already run-length encoded and unpacks to 8 bytes."""
    packed = bytes([len(name)]) + name + b"\0TEXTttxt\0\0\0\0\0\x08" + bytes(6) + data + bytes(4)
    table = bytes.maketrans(
        b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/",
        b"!\"#$%&'()*+,-012345689@ABCDEFGHIJKLMNPQRSTUVXYZ[`abcdefhijklmpqr",
    )
    text = base64.b64encode(packed).translate(table, b"=")
    return b"(This file must be converted with BinHex 4.0)\n:%s:\n" % text


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
@pytest.mark.parametrize(
    "block",
    [
        b"begin 644 my a.txt\n%s`\nend\n" % binascii.b2a_uu(b"Oak 1000", backtick=True),
        b"begin 0600 my a.txt\n%sM\n\nend\n" % binascii.b2a_uu(b"Oak 1000")[:-1],
        b"begin-base64 644 my a.txt\nT2FrIDEwMDA=\n====\n",
        binhex(b"my a.txt", b"Oak 10\x90\x03"),
    ],
)
def test_a_file_that_is_encoded_in_the_text_is_an_attachment(block, line_end):
    body = (b"Above.\n\n" + block + b"\nBelow.").replace(b"\n", line_end)
    texts = raw(b"To: b@example.org", body).texts
    assert texts[2:] == ["Above.", "Below.", "Attachment: my a.txt", "Oak 1000"]


@pytest.mark.parametrize("line", ["with the oaks", "WITH THE OAKS", "1 MAY"])
def test_prose_that_starts_with_begin_stays(line):
    text = f"begin 100 trees\n{line}\nend"
    assert raw(b"To: b@example.org", text.encode()).texts[2:] == [text]


def test_a_resource_fork_is_no_attachment():
    parts = ("application/applefile; name=a.txt", b"\0\5\x16\7"), ("text/plain; name=a.txt", b"Oak")
    reading = raw(*multipart("appledouble", *parts))
    assert (reading.texts[2:], reading.notices) == (["Attachment: a.txt", "Oak"], [])
