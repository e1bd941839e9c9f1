import pytest

from tests.support.reading import read

START = "From a@example.org Tue Mar  5 09:00:00 2024\n"
PLIST = '<?xml version="1.0"?>\n<plist version="1.0"><dict><key>flags</key></dict></plist>\n'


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


def mailbox(header):
    return f"{START}{header}\n\nThe code is 5512.\n\n{START}Subject: Gate\n\nX-Status: D\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    "header",
    [
        "X-Mozilla-Status: 0009",
        "X-Mozilla-Status2: 00200000",
        "X-Status: AD",
        "Status: DRO",
        "X-Evolution: 0000002a-0012",
        "Subject: DON'T DELETE THIS MESSAGE -- FOLDER INTERNAL DATA",
    ],
)
def test_a_deleted_message_is_left_out_unless_hidden_text_is_kept(header, line_end):
    data = mailbox(header).replace("\n", line_end)
    dropped, kept = read("a.mbox", data), read("a.mbox", data, hidden="keep")
    assert dropped.texts == ["Gate", "X-Status: D"]
    assert [notice.code for notice in dropped.notices] == ["hidden-text"]
    assert ("The code is 5512." in kept.texts, kept.notices) == (True, [])


@pytest.mark.parametrize(
    "header",
    [
        "X-Mozilla-Status: 1007",
        "X-Mozilla-Status2: 10800008",
        "X-Status: AFT",
        "X-Status: DELIVERED",
        "Status: DRAFT",
        "X-Evolution: 00000002-0011",
        "X-Gmail-Labels: Trash",
        "X-IMAPbase: 1 2",
    ],
)
def test_a_message_with_other_flags_stays(header):
    reading = read("a.mbox", mailbox(header))
    assert (reading.texts[0], reading.notices) == ("The code is 5512.", [])


def test_a_quoted_separator_that_no_header_follows_starts_no_message():
    texts = read("a.mbox", f"{START}Subject: Log\n\n{START}is its first line.\n").texts
    assert texts == ["Log", f"{START}is its first line."]


def emlx(body, headers=""):
    message = f"From: a@example.org\nMIME-Version: 1.0\nSubject: Gate\n{headers}\n{body}"
    return f"{len(message)}    \n{message}{PLIST}"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_apple_message_is_read_without_its_length_and_properties(line_end):
    reading = read("1.emlx", emlx("It is fixed.\n").replace("\n", line_end))
    assert (reading.format, reading.texts[2:], reading.notices) == ("EMLX", ["It is fixed."], [])


def test_an_apple_message_that_is_cut_short_says_so():
    reading = read("1.emlx", emlx("It is fixed.\n")[: -len(PLIST) - 5])
    assert (reading.texts[2:], reading.notices[0].code) == (["It is fi"], "message-damaged")


def test_a_partial_apple_message_names_the_attachment_that_it_lacks():
    part = "Content-Type: application/pdf; name=quote.pdf\nX-Apple-Content-Length: 900"
    body = f"--b\n\nSee the quote.\n--b\n{part}\n\n\n--b--\n"
    reading = read("1.partial.emlx", emlx(body, "Content-Type: multipart/mixed; boundary=b\n"))
    assert reading.texts[2:] == ["See the quote.", "Attachment: quote.pdf"]
    assert "stored outside the message" in reading.notices[0].message
