import base64

import pytest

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


def test_the_byte_order_mark_of_a_mail_body_decides_its_byte_order():
    body = base64.b64encode("\ufeffGrüße".encode("utf-16-be"))
    headers = b"Content-Type: text/plain; charset=utf-16\nContent-Transfer-Encoding: base64\n\n"

    assert read("a.eml", headers + body).text == "Grüße"
