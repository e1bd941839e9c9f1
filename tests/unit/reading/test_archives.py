import stat
from email.message import EmailMessage
from zipfile import ZipInfo

import pytest

from docflow.model.elements import Category
from docflow.model.errors import Rejected
from docflow.model.options import Limits
from tests.support.archives import archive
from tests.support.office import word_file, workbook_file
from tests.support.reading import read


def headings(reading):
    return [(each.level, each.text) for each in reading.elements if each.category == Category.TITLE]


def messages(reading):
    return [notice.message for notice in reading.notices]


def with_encryption_flag(data, count):
    """Mark the first `count` members as encrypted, in the archive's directory."""
    return data.replace(b"PK\1\2\x14\3\x14\0\0", b"PK\1\2\x14\3\x14\0\1", count)


def test_each_file_is_read_under_its_path_and_an_inner_archive_one_level_down():
    inner = archive({"notes.md": "# Hives\nTwo are new."})
    members = {"2031/": "", "2031/minutes.docx": word_file("Agreed."), "old\\more.zip": inner}

    reading = read("a.zip", archive(members))

    assert reading.texts[:2] == ["2031/minutes.docx", "Agreed."]
    assert headings(reading)[1:] == [(1, "old/more.zip"), (2, "notes.md"), (3, "Hives")]
    assert reading.notices == []


def test_what_a_file_manager_adds_is_passed_over_without_a_warning():
    junk = ("__MACOSX/._a.txt", "b/.DS_Store", "b/Thumbs.db", "~$letter.docx", ".git/HEAD")

    reading = read("a.zip", archive({"a.txt": "Kept.", **dict.fromkeys(junk, b"\0\5\x16\7")}))

    assert (reading.texts, reading.notices) == (["a.txt", "Kept."], [])


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Übersicht für März.txt", "utf-8"),
        ("Übersicht.txt", "cp850"),
        ("café.txt", "cp437"),
        ("Sözleşme.txt", "cp857"),
        ("Договор аренды квартиры.txt", "cp866"),
        ("見積書.txt", "cp932"),
    ],
)
def test_a_name_that_is_not_marked_as_utf8_is_read_in_its_own_encoding(name, encoding):
    stand_in = "x" * len(name.encode(encoding))
    data = archive({stand_in: "Text."}).replace(stand_in.encode(), name.encode(encoding))

    assert read("a.zip", data).texts == [name, "Text."]


def test_a_file_that_cannot_be_read_is_a_warning_and_the_rest_are_read():
    link = ZipInfo("link.txt")
    link.external_attr = stat.S_IFLNK << 16
    members = {"locked.txt": "a", link: "../secret", "cut.xlsx": workbook_file(["a"])[:-99]}

    reading = read("a.zip", with_encryption_flag(archive(members | {"last.txt": "Read."}), 1))

    assert reading.texts[-1] == "Read."
    assert [message.split(")")[0] for message in messages(reading)] == [
        "locked.txt is not read (encrypted",
        "link.txt is not read (unsupported-format",
        "cut.xlsx is not read (corrupt",
    ]


def test_a_file_whose_checksum_is_wrong_gives_no_text():
    data = archive({ZipInfo("a.txt"): "Pay 100."}).replace(b"Pay 100", b"Pay 900")

    reading = read("a.zip", data)

    assert reading.texts == ["a.txt"]
    assert "(corrupt)" in messages(reading)[0]


def test_an_archive_whose_files_are_all_encrypted_is_rejected():
    with pytest.raises(Rejected, match="encrypted"):
        read("a.zip", with_encryption_flag(archive({"a.txt": "a", "b.txt": "b"}), 2))


def test_a_path_in_the_archive_is_never_written(tmp_path):
    names = [str(tmp_path / "out.txt"), "../" * 20 + str(tmp_path / "up.txt")[1:]]

    reading = read("a.zip", archive(dict.fromkeys(names, "Text.")))

    assert reading.texts == [names[0], "Text.", names[1], "Text."]
    assert list(tmp_path.iterdir()) == []


def test_the_unpacked_size_is_counted_across_archives_and_messages():
    inner = archive({"a.txt": "Word. " * 10_000})
    mail = EmailMessage()
    mail.set_content("Body.")
    mail.add_attachment(inner, "application", "zip", filename="second.zip")
    data = archive({"first.zip": inner, "mail.eml": mail.as_bytes(), "last.txt": "Read."})

    reading = read("a.zip", data, limits=Limits(max_unpacked_size=100_000))

    assert (reading.text.count("Word."), reading.texts[-1]) == (10_000, "Read.")
    (message,) = messages(reading)
    assert message.startswith("mail.eml: second.zip is not read (too-large)")


def test_files_count_as_pages_across_archives():
    inner = archive({"a.txt": "One.", "b.txt": "Two."})

    reading = read("a.zip", archive({"x.zip": inner, "y.zip": inner}), limits=Limits(max_pages=5))

    assert reading.text.count("Two.") == 1
    assert "max-pages" in messages(reading)[0]


def test_the_depth_is_limited():
    data = archive({"deep.txt": "Deep."})
    for _ in range(5):
        data = archive({"inner.zip": data})

    reading = read("a.zip", data)

    assert "Deep." not in reading.text
    assert "max-attachment-depth" in messages(reading)[0]


def test_a_plain_archive_under_a_documents_name_is_read_with_a_warning():
    reading = read("a.docx", archive({"a.txt": "Text."}))

    assert (reading.texts[1], reading.notices[0].code) == ("Text.", "wrong-extension")
