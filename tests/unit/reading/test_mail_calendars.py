import base64

import pytest

from docflow.model.errors import Rejected
from tests.support.mail import multipart, picture, raw
from tests.support.reading import read

LONDON = """BEGIN:VTIMEZONE\nTZID:GMT Standard Time
BEGIN:STANDARD\nDTSTART:16010101T020000\nTZOFFSETFROM:+0100\nTZOFFSETTO:+0000
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=10\nEND:STANDARD
BEGIN:DAYLIGHT\nDTSTART:16010101T010000\nTZOFFSETFROM:+0000\nTZOFFSETTO:+0100
RRULE:FREQ=YEARLY;INTERVAL=1;BYDAY=-1SU;BYMONTH=3\nEND:DAYLIGHT\nEND:VTIMEZONE
"""
SUMMER = "DTSTART;TZID=GMT Standard Time:20310509T093000"


def calendar(lines, opening=LONDON, entry="VEVENT"):
    text = f"BEGIN:VCALENDAR\n{opening}BEGIN:{entry}\n{lines}\nEND:{entry}\nEND:VCALENDAR\n"
    return text.replace("\n", "\r\n").encode()


def event(lines, *more):
    return read("a.ics", calendar(lines, *more))


@pytest.mark.parametrize(
    ("lines", "when"),
    [
        ("DTSTART:20310509T093000Z\nDTEND:20310509T110000Z", ", 09:30 to 11:00 (UTC)"),
        ("DTSTART:20310509T093000\nDURATION:PT1H30M", ", 09:30 to 11:00"),
        ("DTSTART;TZID=Asia/Tokyo:20310509T093000", ", 09:30 (Asia/Tokyo)"),
        (SUMMER, ", 09:30 (GMT Standard Time, UTC+01:00)"),
        (
            "DTSTART:20310509T230000\nDTEND:20310510T010000",
            ", 23:00 to Saturday 10 May 2031, 01:00",
        ),
        ("DTSTART;VALUE=DATE:20310509\nDTEND;VALUE=DATE:20310510", ", all day"),
        (
            "DTSTART;VALUE=DATE:20310509\nDTEND;VALUE=DATE:20310512",
            " to Sunday 11 May 2031, all day",
        ),
        ("DTSTART;VALUE=DATE:20310509\nDURATION:P2D", " to Saturday 10 May 2031, all day"),
        (
            "DTSTART:20310509T000000\nDTEND:20310510T000000\nX-MICROSOFT-CDO-ALLDAYEVENT:TRUE",
            ", all day",
        ),
    ],
)
def test_an_event_says_when_it_is(lines, when):
    assert event(lines).texts == [f"When: Friday 9 May 2031{when}"]


@pytest.mark.parametrize(
    ("rule", "words"),
    [
        (
            "FREQ=WEEKLY;INTERVAL=2;BYDAY=MO,FR;WKST=SU;COUNT=6",
            "every 2 weeks on Monday, Friday, 6 times",
        ),
        ("FREQ=MONTHLY;BYDAY=-2FR", "every month on the second to last Friday"),
        ("FREQ=MONTHLY;BYDAY=SA,SU;BYSETPOS=1", "every month on the first Saturday or Sunday"),
        (
            "FREQ=YEARLY;BYMONTH=5;BYMONTHDAY=-1;BYHOUR=9",
            "every year on the last day in May, BYHOUR=9",
        ),
        ("FREQ=DAILY;UNTIL=20310531T230000Z", "every day, until Sunday 1 June 2031, 00:00 (GMT"),
        ("W2 MO FR #6", "every 2 weeks on Monday, Friday, 6 times"),
        ("MP1 1- FR #0", "every month on the last Friday"),
    ],
)
def test_a_series_says_how_it_repeats(rule, words):
    assert f"\nRepeats: {words}" in event(f"{SUMMER}\nRRULE:{rule}").text


def test_a_series_gives_its_exceptions():
    lines = "EXDATE:20310516,20310523\nRDATE:20310524T090000/PT1H\nRECURRENCE-ID:20310530"
    assert event(f"STATUS:CANCELLED\n{lines}").text.split("\n") == [
        "Status: Cancelled",
        "Replaces the occurrence of: Friday 30 May 2031",
        "Also on: Saturday 24 May 2031, 09:00 to 10:00",
        "Except on: Friday 16 May 2031; Friday 23 May 2031",
    ]


def test_an_event_gives_its_people_but_not_its_alarm():
    guest = 'ATTENDEE;CN="Lee, Bo";ROLE=OPT-PARTICIPANT;PARTSTAT=DECLINED:MAILTO:b@x.org'
    alarm = "BEGIN:VALARM\nDESCRIPTION:Reminder\nEND:VALARM"
    assert event(f"ORGANIZER:mailto:a@x.org\n{alarm}\n{guest}").texts == [
        "Organizer: a@x.org\nAttendees: Lee, Bo <b@x.org> (optional, declined)"
    ]


def test_a_to_do_gives_its_state():
    reading = event(
        "SUMMARY:Oats\nDUE:20310509\nSTATUS:IN-PROCESS\nPERCENT-COMPLETE:40", "", "VTODO"
    )
    assert reading.texts == [
        "Oats",
        "Status: In process\nDue: Friday 9 May 2031\nPercent complete: 40",
    ]


@pytest.mark.parametrize(
    "lines",
    [
        r"DESCRIPTION:Café\, <barn>\nC:\\new",
        r"DESCRIPTION:<b>Café</b>\, &lt\;barn&gt\;<br>C:\\new",
        r"X-ALT-DESC;FMTTYPE=text/html:<p>Café\, &lt\;barn&gt\;<br>C:\\new",
        "VERSION:1.0\nDESCRIPTION;CHARSET=latin1;QUOTED-PRINTABLE:Caf=E9,=\n <barn>=0D=0AC:\\new",
    ],
)
def test_a_description_is_decoded(lines):
    assert event(lines).texts == ["Café, <barn>\nC:\\new"]


def test_a_fold_may_cut_a_character_in_two():
    reading = read("a.ics", calendar("SUMMARY:Café").replace(b"\xa9", b"\r\n \xa9"))
    assert reading.texts == ["Café"]


def test_a_bad_value_or_line_loses_no_words():
    assert event("DTSTART:next May\nDESCRIPTION:Do\nnot come").texts == [
        "When: next May",
        "Do\nnot come",
    ]


def test_a_zone_with_an_endless_rule_is_only_named():
    reading = event(SUMMER, LONDON.replace("YEARLY", "SECONDLY"))
    assert reading.text.endswith("09:30 (GMT Standard Time)")


def test_an_enclosed_file_is_read_and_a_linked_one_is_only_named():
    reading = event("ATTACH:file:///a.txt\nATTACH;ENCODING=BASE64;X-FILENAME=b.txt:T2Fr")
    assert reading.texts == ["Link: file:///a.txt", "Attachment: b.txt", "Oak"]


def test_a_calendar_that_is_cut_short_says_so():
    reading = read("a.ics", calendar("SUMMARY:Oats")[:-27])
    assert (reading.texts, reading.notices[0].code) == (["Oats"], "message-damaged")


def test_other_text_is_no_calendar():
    with pytest.raises(Rejected, match="no BEGIN line"):
        read("a.ics", "A calendar starts with BEGIN:VCALENDAR.")


def invitation(method, lines):
    return calendar(f"SUMMARY:Gate\nLOCATION:Barn\n{lines}", f"METHOD:{method}\n")


def test_an_invitation_adds_only_what_the_message_does_not_say():
    data = invitation("REQUEST", r"DESCRIPTION:Bring\nboots<https://x.org>.\n\nNot dogs.")
    parts = ("text/calendar", data), ("application/ics; name=invite.ics", data)
    reading = raw(*multipart("mixed", ("text/html", b"<p>Bring <i>boots</i>."), *parts))
    assert reading.texts[2:] == [
        "Bring boots.",
        "Location: Barn",
        "Not dogs.",
        "Attachment: invite.ics",
    ]


@pytest.mark.parametrize(
    ("method", "lines", "shown"),
    [
        ("CANCEL", "STATUS:CONFIRMED", "Status: Cancelled\nLocation: Barn"),
        (
            "REPLY",
            "ATTENDEE;PARTSTAT=ACCEPTED:mailto:b@x.org",
            "Location: Barn\nAttendees: b@x.org (accepted)",
        ),
    ],
)
def test_a_message_may_be_only_a_cancellation_or_a_reply(method, lines, shown):
    assert raw(b"Content-Type: text/calendar", invitation(method, lines)).texts[2:] == [shown]


def card(lines, version="3.0"):
    return f"BEGIN:VCARD\nVERSION:{version}\n{lines}\nEND:VCARD\n"


def test_each_card_of_a_file_is_under_its_name():
    cards = card("N:Lee;Bo;;Dr;") + card("FN:Bo\nN:Lee;Robert") + card(r"ORG:Holt\, Lee;Sales")
    assert read("a.vcf", cards).texts == [
        "Dr Bo Lee",
        "Bo",
        "Name: Robert Lee",
        "Holt, Lee, Sales",
        "Organization: Holt, Lee, Sales",
    ]


@pytest.mark.parametrize(
    ("version", "lines", "shown"),
    [
        ("2.1", "TEL;WORK;VOICE;PREF:0118", "Phone (work): 0118"),
        ("2.1", "TEL;X-Old flat;PREF:0118", "Phone (old flat): 0118"),
        (
            "2.1",
            "TEL;X-CUSTOM(CHARSET=UTF-8,ENCODING=QUOTED-PRINTABLE,=42=C3=BC=72=6F):0118",
            "Phone (büro): 0118",
        ),
        ("2.1", "X-ANDROID-CUSTOM:vnd.android.cursor.item/nickname;Bo;1;;", "Nickname: Bo"),
        ("4.0", 'TEL;VALUE=uri;TYPE="cell,text":tel:+44-118', "Phone (cell, text): +44-118"),
        ("3.0", "item1.EMAIL:b@x.org\nitem1.X-ABLabel:_$!<Other>!$_", "Email (Other): b@x.org"),
        ("3.0", r"URL:https\://x.org", "Web page: https://x.org"),
        ("3.0", r"ADR:;;7 Yard\; rear\nFlat 2;Leeds;;;", "Address: 7 Yard; rear, Flat 2, Leeds"),
        (
            "2.1",
            "ADR;HOME:;;7 Yard;Leeds\nLABEL;HOME;QUOTED-PRINTABLE:7 Yard=0ALeeds",
            "Address (home): 7 Yard, Leeds",
        ),
        ("4.0", 'ADR;LABEL="7 Yard^nLeeds":;;;;;;', "Address: 7 Yard, Leeds"),
        ("4.0", "BDAY:19800509\nANNIVERSARY:--0612", "Birthday: 1980-05-09\nAnniversary: --06-12"),
        (
            "2.1",
            "TITLE;CHARSET=ISO-8859-2;ENCODING=QUOTED-PRINTABLE:=AElu=\n=BB",
            "Job title: Žluť",
        ),
        ("2.1", "NOTE;ENCODING=QUOTED-PRINTABLE;CHARSET=UTF-8:=C5=\n=BD=0D=0AOak", "Ž\nOak"),
    ],
)
def test_a_cards_fields_are_decoded_and_labelled(version, lines, shown):
    assert read("a.vcf", card(lines, version)).texts == [shown]


def test_a_card_may_name_the_charset_of_its_raw_bytes():
    data = card("FN;CHARSET=ISO-8859-2:Žluť", "2.1").encode("iso-8859-2")
    assert read("a.vcf", data).texts == ["Žluť"]


@pytest.mark.parametrize(
    "photo",
    ["PHOTO;ENCODING=b;TYPE=PNG:{}", "PHOTO;PNG;BASE64:\n  {}\n", "PHOTO:data:image/png;base64,{}"],
)
def test_a_photo_is_a_picture(photo):
    lines = photo.format(base64.b64encode(picture()).decode())
    reading = read("a.vcf", card(f"{lines}\nLOGO:https://x.org/a.png\nFN:Bo"))
    assert (reading.texts, [each.data for each in reading.pictures]) == (["Bo"], [picture()])


def test_a_series_gives_its_times_in_utc_on_its_own_clock():
    start = "DTSTART;TZID=America/New_York:20310509T213000"
    lines = f"{start}\nRRULE:FREQ=DAILY;UNTIL=20310601T013000Z\nEXDATE:20310517T013000Z"
    assert event(lines).text.split("\n")[1:] == [
        "Repeats: every day, until Saturday 31 May 2031, 21:30 (America/New_York)",
        "Except on: Friday 16 May 2031, 21:30 (America/New_York)",
    ]


@pytest.mark.parametrize("zone", ["Our time", "America", "/etc/localtime", "../UTC"])
def test_a_time_stays_in_utc_if_the_zone_is_not_known(zone):
    lines = f"DTSTART;TZID={zone}:20310509T213000\nEXDATE:20310517T013000Z"
    assert event(lines).text.endswith("Saturday 17 May 2031, 01:30 (UTC)")


def test_a_card_and_a_calendar_are_read_under_each_others_extension():
    assert read("a.ics", card("FN:Bo")).texts == ["Bo"]
    assert read("a.vcf", calendar("SUMMARY:Oats")).texts == ["Oats"]
