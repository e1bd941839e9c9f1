import base64
import subprocess
import sys

import pytest

from docflow.reading.charsets import decode
from tests.support.reading import read


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Plat,Prix\nCrème brûlée,6 €\nPâté de campagne,8 €", "cp1252"),
        ("Price,£5\nIt’s “fine” – ok", "cp1252"),
        ("a,b\nniño,año", "cp1252"),
        ("Imię;Miasto\nŁukasz;Łódź\nMałgorzata;Kraków", "cp1250"),
        ("Имя;Город\nИван;Москва", "cp1251"),
        ("名前,都市\n田中,東京", "cp932"),
        ("Name;Ort\nMüller;Köln\nSchäfer;Düsseldorf", "cp850"),
        ("Plat,Prix\nCrème brûlée,6\nPâté de campagne,8", "mac-roman"),
    ],
)
def test_a_short_file_in_a_common_code_page_is_read_rightly_and_called_a_guess(text, encoding):
    reading = read("a.txt", f"{text}\n".encode(encoding))

    assert (reading.text, [n.code for n in reading.notices]) == (text, ["encoding-guessed"])
    assert read("a.txt", text.encode(encoding), encoding=encoding).notices == []


@pytest.mark.parametrize("control", ["\f", "\v", "\b"])
def test_ascii_with_a_control_code_is_no_guess(control):
    assert read("a.txt", f"Page one\n{control}Page two\n").notices == []


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Świętokrzyska ulica jest długa, a śnieg leży na ścieżce.", "iso-8859-2"),
        ("Съешь же ещё этих мягких французских булок, да выпей чаю.", "iso-8859-5"),
    ],
)
@pytest.mark.parametrize("is_declared", [True, False])
def test_an_iso_code_page_is_not_read_as_its_windows_relative(text, encoding, is_declared):
    page = f'<meta charset="{encoding}">' * is_declared + f"<p>{text}</p>"

    assert read("a.html", page.encode(encoding)).text == text


@pytest.mark.parametrize("encoding", ["mac-cyrillic", "cp855"])
def test_a_rare_code_page_is_obeyed_if_the_file_declares_it(encoding):
    reading = read(
        "a.xml", f'<?xml version="1.0" encoding="{encoding}"?><a>Да</a>'.encode(encoding)
    )

    assert (reading.text, reading.notices) == ("a: Да", [])


def test_the_byte_order_mark_of_a_mail_body_decides_its_byte_order():
    body = base64.b64encode("\ufeffGrüße".encode("utf-16-be"))
    headers = b"Content-Type: text/plain; charset=utf-16\nContent-Transfer-Encoding: base64\n\n"

    assert read("a.eml", headers + body).text == "Grüße"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_a_byte_order_mark_overrules_a_named_encoding(encoding):
    data = "\ufeffGrüße".encode(encoding)

    assert read("a.txt", data, encoding="iso-8859-1").text == "Grüße"
    assert decode(data, "iso-8859-1")[0] == "Grüße"


@pytest.mark.parametrize(
    ("data", "named", "text"),
    [
        (b"\x805\x969", "iso-8859-1", "€5–9"),
        (b"\x805\x81", "iso-8859-1", "€5"),
        (b"\xa45", "iso-8859-15", "€5"),
        (b"\xa6wi\xb1t", "iso-8859-2", "Świąt"),
        ("€5–9".encode(), "us-ascii", "€5–9"),
        ("①番".encode("cp932"), "shift_jis", "①番"),
        ("똠방".encode("cp949"), "euc-kr", "똠방"),
        ("镕𠀀".encode("gb18030"), "gb2312", "镕𠀀"),
    ],
)
def test_a_named_encoding_is_read_as_a_browser_reads_it(data, named, text):
    assert read("a.txt", data, encoding=named).text == text


@pytest.mark.parametrize("name", ["a.txt", "a.csv", "a.html", "a.md"])
@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp932", "euc-jp"]
)
def test_text_that_ends_in_half_a_character_is_read_up_to_there(name, encoding):
    text = "Ferry no. 12 leaves at 9: 明日の船は九時に港を出ます。切符は前の日に買ってください"
    data = f"{text}ね".encode(encoding)[:-1]

    assert read(name, data).elements[0].text == text
    assert decode(data, encoding)[0] == text


@pytest.mark.parametrize("charset", [None, "utf-8", "us-ascii", "x-unknown", "hex", "a\0"])
def test_a_part_whose_charset_does_not_fit_is_detected(charset):
    text = "Le café de l’école est fermé cet été"

    assert decode(text.encode("cp1252"), charset) == (text, ("windows-1252", True))


def test_a_part_keeps_its_charset_when_one_character_is_broken():
    text = "Паром отправляется в девять часов"

    assert decode(b"\xff" + text.encode(), "utf-8")[0] == "\ufffd" + text


def test_a_terminal_sequence_in_a_cell_leaves_no_letter():
    reading = read("a.csv", "Check,Result\nTide,\x1b[?25l\x1b[32mPASS\x1b(B\x1b[m\n")

    assert reading.rows[1] == ["Tide", "PASS"]


def test_ascii_needs_no_detector():
    code = (
        "import sys; from tests.support.reading import read; "
        "read('a.csv', 'a,b'); print('chardet' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
