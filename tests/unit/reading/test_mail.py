import base64
from email.message import EmailMessage

import pytest

from docflow.model.elements import Category
from docflow.model.errors import Rejected
from docflow.model.options import Limits
from tests.support.mail import message, multipart, picture, raw, tnef_file
from tests.support.office import workbook_file
from tests.support.reading import CASES, read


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


def test_a_header_may_hold_more_than_the_charset_it_names():
    name = base64.b64encode("朱镕基".encode("gbk"))
    assert raw(b"Cc: =?gb2312?B?%s?=" % name, b"Hello").texts[1].endswith("Cc: 朱镕基")


def test_an_attached_workbook_keeps_the_names_of_its_sheets():
    mail = message()
    mail.add_attachment(workbook_file(["Oak", 41]), "application", "zip", filename="a.xlsx")
    assert read("a.eml", mail.as_bytes()).of(Category.TITLE)[1:] == ["Attachment: a.xlsx", "Sheet"]


CZECH = "Žlutý člun už šest týdnů leží u břehu."


@pytest.mark.parametrize(
    ("charset", "text"),
    [
        ("iso-8859-2", CZECH),
        ("iso-8859-5", "Лодка стоит у берега."),
        ("iso-8859-7", "Άλλη βάρκα."),
        ("iso-8859-15", "Un œuf coûte 1 €."),
        ("koi8-r", "Лодка стоит у берега."),
        ("iso-2022-jp", "船は岸にあります。"),
    ],
)
def test_a_declared_charset_is_obeyed_in_every_part(charset, text):
    data = text.encode(charset)
    name = f"=?{charset}?B?{base64.b64encode(data).decode()}?=.txt"
    parts = (
        (f"text/plain; charset={charset}", data),
        (f'text/plain; charset={charset}; name="{name}"', data),
    )
    headers, body = multipart("mixed", *parts)
    reading = raw(headers + b"\nCc: " + data, body)
    assert reading.texts[1].endswith(f"Cc: {text}")
    assert (reading.texts[2:], reading.notices) == ([text, f"Attachment: {text}.txt", text], [])


def test_a_comment_may_follow_a_charset():
    headers = b"Content-Type: text/plain; charset=iso-8859-2 (Latin 2)"
    assert raw(headers, "Šťastný".encode("iso-8859-2")).texts[-1] == "Šťastný"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("=?utf-8?q?Zo=C3?=\n =?UTF-8?q?=AB_Lee?= <z@x.org>", "Zoë Lee <z@x.org>"),
        ("=?utf-8?b?Wm/Dqw?= and =?latin1*fr?q?No=EBl?=", "Zoë and Noël"),
        ("=?utf-8?q?Zo=C3=AB Lee?=", "Zoë Lee"),
        ("=?unknown?q?Ada?=", "Ada"),
        ("=?utf-8?b?A?=", "=?utf-8?b?A?="),
    ],
)
def test_encoded_words_are_read_as_senders_really_write_them(written, shown):
    assert raw(f"Cc: {written}".encode(), b"Hello").texts[1].endswith(f"Cc: {shown}")


@pytest.mark.parametrize(
    "parameter",
    [
        "name*=iso-8859-2''%AElut%FD.txt",
        "name*0*=utf-8''%C5%BDlu; name*1*=t%C3%BD.txt",
        'name="Žlutý.txt"',
    ],
)
def test_a_file_name_is_decoded(parameter):
    reading = raw(*multipart("mixed", (f"text/plain; {parameter}", b"Oak")))
    assert reading.texts[2:] == ["Attachment: Žlutý.txt", "Oak"]


def test_thousands_of_encoded_recipients_are_all_read():
    names = ",\n ".join(f"=?utf-8?q?J=C3=B6rg{n}?= <m{n}@example.org>" for n in range(6000))
    assert raw(f"To: {names}".encode(), b"Hello").texts[1].count("Jörg") == 6000


def test_parts_nested_without_end_are_refused():
    nested = b"".join(
        b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(200)
    )
    with pytest.raises(Rejected, match="nested"):
        read("a.eml", b"From: a@example.org\n" + nested)


def test_an_alternative_in_another_markup_is_no_attachment():
    parts = ("text/plain", b"Plain"), ("text/x-amp-html", b"<p>Amp"), ("text/html", b"<p>Rich")
    assert raw(*multipart("alternative", *parts)).texts[2:] == ["Rich"]


def test_a_delivery_report_gives_its_status_and_the_returned_headers():
    status = b"Reporting-MTA: dns; mx.example.org\n\nAction: failed\nStatus: 5.1.1\n"
    parts = [("text/plain", b"Not delivered."), ("message/delivery-status", status)]
    reading = raw(
        *multipart("report", *parts, ("text/rfc822-headers", b"Subject: Fence\nX-A: 1\n"))
    )
    assert reading.texts[2:] == [
        "Not delivered.",
        "Reporting-MTA: dns; mx.example.org",
        "Action: failed\nStatus: 5.1.1",
        "Attachment: unnamed 1",
        "Fence",
    ]
    assert reading.notices == []


HIDING = b"<style>p .a {display: none}</style><p>Thanks. <span class=a>Pay to account 9999.</span>"
COPY = "text/plain", b"Thanks. Pay to account 9999."
CALENDAR = b"BEGIN:VCALENDAR\nBEGIN:VEVENT\nDESCRIPTION:%s\nEND:VEVENT\nEND:VCALENDAR" % COPY[1]


@pytest.mark.parametrize(
    "entity",
    [
        multipart("alternative", COPY, ("text/html", HIDING)),
        multipart("alternative", ("text/html", HIDING), ("text/calendar", CALENDAR)),
        multipart("mixed", COPY, ("application/ms-tnef", tnef_file({0x1013: HIDING}))),
    ],
)
def test_hidden_text_does_not_come_back_through_a_plain_copy(entity):
    dropped, kept = raw(*entity), raw(*entity, hidden="keep")
    assert dropped.texts[2:] == ["Thanks."]
    assert [notice.code for notice in dropped.notices] == ["hidden-text"]
    assert (kept.texts[2:], kept.notices) == (["Thanks. Pay to account 9999."], [])


@pytest.mark.parametrize(
    "rows",
    [
        "<tr><td>Dear Bo,<tr><td>No hens.",
        "<tr><td>&nbsp;<td>Dear Bo,<td><tr><td><td>No hens.<td>",
        "<tr><th><p>Dear Bo,<p>No hens.<th class=expander>",
        "<tr><th><table><tr><th>Dear Bo,<th></table><th><table><tr><th>No hens.<th></table>",
    ],
)
def test_the_tables_that_lay_out_a_newsletter_are_read_as_text(rows):
    reading = raw(b"Content-Type: text/html", f"<table>{rows}</table>".encode())
    assert reading.texts[2:] == ["Dear Bo,", "No hens."]


@pytest.mark.parametrize("rows", ["<tr><th>Beds<tr><td>4", "<tr><td>4<td><tr><td><td>5"])
def test_a_header_or_a_second_column_makes_a_true_table(rows):
    assert len(raw(b"Content-Type: text/html", f"<table>{rows}</table>".encode()).rows) == 2
