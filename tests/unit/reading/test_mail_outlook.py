import struct
from datetime import date, datetime

import compressed_rtf
import pytest

from docflow.model.errors import Rejected
from tests.support.mail import Ansi, msg_file, picture, tnef_file
from tests.support.reading import read


@pytest.fixture(params=[msg_file, tnef_file])
def outlook(request):
    """Read an item from each of the two files that Outlook stores one in."""
    return lambda item, **options: read("item", request.param(item), **options)


@pytest.fixture
def no_libreoffice(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda command: None)


def rich(rtf, plain="Plain"):
    return {0x1000: plain, 0x1009: compressed_rtf.compress(rtf, False)}


def test_a_message_gives_people_pictures_and_attached_messages(outlook):
    inner = {0x37: "Earlier", 0x1000: "It is broken."}
    sender = {0xC1A: "Ada", 0xC1F: "/O=X", 0x5D01: "a@x.org"}
    recipients = [{0xC15: 2, 0x3001: "Bo", 0x3003: "b@x.org"}]
    attachments = [{0x3701: picture(), 0x3712: "p"}, {0x3001: "Forwarded", "message": inner}]
    item = {0x37: "Gate", 0x1013: b"Hi<img src=cid:p>", **sender}
    reading = outlook(item | {"recipients": recipients, "attachments": attachments})
    assert reading.texts == [
        "Gate",
        "From: Ada <a@x.org>\nCc: Bo <b@x.org>",
        "Hi",
        "Attachment: Forwarded",
        "Earlier",
        "It is broken.",
    ]
    assert len(reading.pictures) == 1


@pytest.mark.parametrize(
    ("named", "codec", "text"),
    [
        ({0x3FFD: 1252, 0x3FDE: 28591}, "cp1252", "€5–9"),
        ({0x3FDE: 28591}, "cp1252", "€5–9"),
        ({0x3FDE: 20127}, "cp1252", "€5–9"),
        ({0x3FFD: 1251, 0x3FDE: 1252}, "cp1251", "Дуб"),
        ({0x3FDE: 1253}, "cp1253", "Δρυς"),
        ({0x3FDE: 28592}, "iso-8859-2", "Žluť"),
        ({0x3FDE: 28592}, "cp1250", "Žluť"),
        ({0x3FF1: 1029, 0x3FDE: 28592}, "cp1250", "Žluť"),
        ({0x3FF1: 1031, 0x3FDE: 65001}, "cp1252", "Tür"),
        ({0x3FF1: 1028}, "cp950", "橡樹"),
        ({0x3FDE: 50220}, "cp932", "樫の木"),
        ({0x3FFD: 65001}, "utf-8", "Дуб"),
    ],
)
def test_8_bit_text_is_in_the_code_page_that_the_message_names(outlook, named, codec, text):
    value = Ansi(text.encode(codec))
    members = {
        "recipients": [{0x3001: value}],
        "attachments": [{0x3707: value, "message": {0x1000: value}}],
    }
    reading = outlook({0x37: value, 0x1000: value, **members, **named})
    assert reading.texts == [text, f"To: {text}", text, f"Attachment: {text}", text]
    assert reading.notices == []


@pytest.mark.parametrize(
    "body",
    [
        {0x1013: "<p>Дуб".encode("koi8-r"), 0x3FDE: 20866},
        {0x1013: "<p>Дуб".encode("cp1251")},
        {0x1013: Ansi("<p>Дуб".encode("cp1251")), 0x3FDE: 65001},
        {0x1013: "<meta charset=utf-8><p>Дуб".encode()},
        rich(rb"{\rtf1\ansi\fromtext \'c4\'f3\'e1}", ""),
    ],
)
def test_html_and_rtf_are_in_their_own_code_page_or_else_the_messages(outlook, body):
    assert outlook({0x3FFD: 1251, **body}).texts == ["Дуб"]


def test_a_body_may_be_rtf_alone(outlook, no_libreoffice):
    reading = outlook({0x1009: compressed_rtf.compress(rb"{\rtf1{\pntext 1. }It is fixed.\par}")})
    assert (reading.texts, reading.notices) == (["1. It is fixed."], [])


def test_html_wrapped_in_rtf_is_read_as_html(outlook):
    body = (
        rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f0\fswiss Arial;}{\f1\fcharset128 Gothic;}}"
        rb"{\*\htmltag64 <p>}\htmlrtf {\b\htmlrtf0 Caf\'e9 \{1\} {\*\htmltag84 &lt;}\htmlrtf <"
        rb"\htmlrtf0 \u8364?5 \u-10179?\u-8704? \htmlrtf\f1\htmlrtf0 \'93\'fa\htmlrtf\par}\htmlrtf0"
        rb"{\*\htmltag96 <table><tr><td>}Oak{\*\htmltag <td>}41{\*\htmltag </table>}"
        rb"{\*\mhtmltag84 <img src=a.png>}{\*\htmltag84 <img src=cid:p>}}"
    )
    reading = outlook(rich(body) | {"attachments": [{0x3701: picture(), 0x3712: "p"}]})
    assert (reading.texts[0], reading.rows) == ("Café {1} <€5 😀 日", [["Oak", "41"]])
    assert (len(reading.pictures), reading.notices) == (1, [])


RICH_TABLE = rb"{\rtf1\trowd\cellx900\cellx1800\pard\intbl Oak\cell 41\cell\row}"


def test_rich_text_keeps_its_table_and_marks_its_quote():
    quote = rb"\pard From: Tom\line Sent: Monday\line Subject: Oak\par Six.\par}"
    reading = read("a.msg", msg_file(rich(RICH_TABLE[:-1] + quote)))
    assert (reading.rows, reading.texts[-1]) == ([["Oak", "41"]], "> Six.")


@pytest.mark.parametrize(
    ("rtf", "plain", "shown", "codes"),
    [
        (RICH_TABLE, "Plain", "Plain", ["read-as-text"]),
        (RICH_TABLE, "", "Oak\t41", ["read-as-text"]),
        (rb"{\rtf1 \b Plain\par}", "Plain", "Plain", []),
        (rb"{\rtf1 Do \strike not\strike0  go}", "Do not go", "Do ~~not~~ go", ["read-as-text"]),
        (rb"{\rtf1 Do {\v not }go}", "Do not go", "Do go", ["read-as-text", "hidden-text"]),
    ],
)
def test_without_libreoffice_rich_text_is_plain(outlook, no_libreoffice, rtf, plain, shown, codes):
    reading = outlook(rich(rtf, plain))
    assert (reading.texts, [notice.code for notice in reading.notices]) == ([shown], codes)


def test_damaged_rich_text_gives_way_to_the_plain(outlook):
    assert outlook({0x1000: "Plain", 0x1009: b"cut"}).texts == ["Plain"]


def test_a_picture_pasted_into_rich_text_is_kept():
    pasted = {0x3001: "Picture", "object": {"CONTENTS": picture("BMP")}}
    reading = read("a.msg", msg_file({"attachments": [pasted]}))
    assert [each.kind for each in reading.pictures] == ["image/bmp"]


def test_an_object_pasted_into_rich_text_is_read():
    pasted = {0x3001: "Note", "object": {"Package": b"Forty panels"}}
    assert "Forty panels" in read("a.msg", msg_file({"attachments": [pasted]})).texts


def test_an_msg_file_that_is_cut_short_is_refused():
    with pytest.raises(Rejected) as refusal:
        read("a.msg", msg_file({0x1000: "Oak " * 3000})[:-600])
    assert refusal.value.code == "corrupt"


def zone(name, bias, to_standard, to_daylight):
    """A zone that changes on the nth Sunday of a month: (month, n, hour)."""
    changes = (struct.pack("<2xH2xHH6x", *change) for change in (to_standard, to_daylight))
    rule = struct.pack("<6xH14x3i", 1601, bias, 0, -60) + b"".join(changes)
    return struct.pack("<6xH", len(name)) + name.encode("utf-16le") + b"\1\0" + rule


BERLIN = zone("W. Europe", -60, (10, 5, 3), (3, 5, 2))
SYDNEY = zone("AUS Eastern", -600, (4, 1, 3), (10, 1, 2))
MEETING = {
    0x1A: "IPM.Appointment",
    0x820D: datetime(2031, 6, 17, 13, 30),
    0x820E: datetime(2031, 6, 17, 14, 45),
}


@pytest.mark.parametrize(
    ("more", "when"),
    [
        ({}, "Tuesday 17 June 2031, 13:30 to 14:45 (UTC)"),
        ({0x825E: BERLIN}, "Tuesday 17 June 2031, 15:30 to 16:45 (W. Europe, UTC+02:00)"),
        (
            {
                0x825E: BERLIN,
                0x820D: datetime(2031, 3, 30, 0, 59),
                0x820E: datetime(2031, 3, 30, 1),
            },
            "Sunday 30 March 2031, 01:59 (W. Europe, UTC+01:00) to "
            "Sunday 30 March 2031, 03:00 (W. Europe, UTC+02:00)",
        ),
        (
            {0x825E: BERLIN, 0x825F: SYDNEY},
            "Tuesday 17 June 2031, 15:30 (W. Europe, UTC+02:00) to "
            "Wednesday 18 June 2031, 00:45 (AUS Eastern, UTC+10:00)",
        ),
        (
            {0x8233: struct.pack("<i44x", -330), 0x8234: "(UTC+05:30) Mumbai"},
            "Tuesday 17 June 2031, 19:00 to 20:15 (Mumbai, UTC+05:30)",
        ),
        (
            {0x8215: True, 0x820D: datetime(2031, 6, 16, 22), 0x820E: datetime(2031, 6, 18, 22)},
            "Tuesday 17 June 2031 to Wednesday 18 June 2031, all day",
        ),
    ],
)
def test_an_appointment_is_on_the_clock_of_its_zone(outlook, more, when):
    assert outlook(MEETING | {0x8208: "Barn"} | more).texts == [f"When: {when}\nLocation: Barn"]


@pytest.mark.parametrize(
    ("ending", "status"), [("Canceled", "Cancelled"), ("Resp.Neg", "Declined")]
)
def test_a_meeting_message_gives_its_status(outlook, ending, status):
    reading = outlook(MEETING | {0x1A: f"IPM.Schedule.Meeting.{ending}"})
    assert reading.text.startswith(f"Status: {status}\nWhen: Tuesday 17 June 2031")


def pattern(frequency, kind, period, specific, ending=0x2023, removed=(), changed=()):
    def minutes(*days):
        return [(date(2031, 6, day) - date(1601, 1, 1)).days * 1440 for day in days]

    lists = [len(removed), *minutes(*removed), len(changed), *minutes(*changed)]
    numbers = [period, 0, *specific, ending, 10, 0, *lists, *minutes(17, 30)]
    return struct.pack(f"<4xHH6x{len(numbers)}I", frequency, kind, *numbers)


@pytest.mark.parametrize(
    ("stored", "words"),
    [
        (pattern(0x200A, 0, 2880, [], 0x2022), "every 2 days, 10 times"),
        (
            pattern(0x200B, 1, 1, [0x14], 0x2021),
            "every week on Tuesday, Thursday, until Monday 30 June 2031",
        ),
        (pattern(0x200C, 3, 3, [0x04, 5]), "every 3 months on the last Tuesday"),
        (pattern(0x200D, 2, 12, [17]), "every year on day 17 in June"),
        (
            pattern(0x200B, 1, 1, [0x04], removed=[24], changed=[25]),
            "every week on Tuesday\nAlso on: Wednesday 25 June 2031\n"
            "Except on: Tuesday 24 June 2031",
        ),
        (b"cut", "as Outlook words it"),
    ],
)
def test_a_series_says_how_it_repeats(outlook, stored, words):
    reading = outlook(MEETING | {0x8216: stored, 0x8232: "as Outlook words it"})
    assert reading.text.endswith(f"\nRepeats: {words}")


def test_a_contact_gives_its_fields_its_notes_and_its_photo(outlook):
    address = {
        0x801B: "7 Yard\r\nEastwick",
        0x3A15: "7 Yard\r\nEastwick",
        0x3A5D: "2 Lane",
        0x3A59: "Leeds",
    }
    fields = {0x3A16: "Holt", 0x3A1C: "+44 1632 960118", 0x8083: "/o=Holt", 0x8084: "b@x.org"}
    item = {0x1A: "IPM.Contact", 0x3001: "Benna", 0x1000: "Candles.", "Keywords": ["Wax", "Local"]}
    photo = {"attachments": [{0x7FFF: True, 0x3701: picture("JPEG")}]}
    reading = outlook(item | fields | address | photo | {0x3A42: datetime(1980, 5, 8, 23)})
    assert reading.texts == [
        "Benna",
        "Organization: Holt\nPhone (cell): +44 1632 960118\nEmail: b@x.org\n"
        "Address (work): 7 Yard, Eastwick\nAddress (home): 2 Lane, Leeds\n"
        "Birthday: 1980-05-09\nCategories: Wax, Local",
        "Candles.",
    ]
    assert len(reading.pictures) == 1


def test_a_task_gives_its_progress_and_only_the_dates_that_are_set(outlook):
    dates = {0x8104: datetime(4501, 1, 1), 0x8105: datetime(2031, 6, 17)}
    reading = outlook({0x1A: "IPM.Task", 0x8101: 1, 0x8102: 0.25, 0x811F: "Ada"} | dates)
    assert (
        reading.text
        == "Status: In progress\nDue: Tuesday 17 June 2031\nPercent complete: 25\nOwner: Ada"
    )


def test_a_distribution_list_gives_its_members(outlook):
    wide = bytes(23) + b"\x80" + "Zoë\0SMTP\0z@x.org\0".encode("utf-16le")
    members = [wide, bytes(24) + b"No\xebl\0SMTP\0n@x.org\0"]
    reading = outlook({0x1A: "IPM.DistList", 0x8054: members})
    assert reading.text == "Member: Zoë <z@x.org>\nMember: Noël <n@x.org>"


def test_a_note_gives_its_first_line_once(outlook):
    item = {0x1A: "IPM.StickyNote", 0x37: "Buy oats", 0x1000: "Buy oats\r\nand hay"}
    assert outlook(item).texts == ["Buy oats\nand hay"]
