import pytest
from hypothesis import given
from hypothesis import strategies as st

from docflow.model.elements import Category
from docflow.model.errors import Rejected
from docflow.model.text import sanitize_text
from docflow.reading.plain import read_text
from tests.support.reading import read

RUSSIAN = "Сарай снова открыт, приходите в субботу и возьмите с собой перчатки."
FRENCH = "Le café de l’école est fermé cet été, à cause des travaux."


def test_text_keeps_its_lines_signs_and_indents():
    text = (
        "-5 degrees at dawn,\r\n  and colder later.\r\n\r\n- 3 hats\r\n• gloves\r\n2. Dig\r\n\r\n7"
    )
    reading = read("a.txt", text)
    assert reading.texts[0] == "-5 degrees at dawn,\n  and colder later."
    assert reading.of(Category.LIST_ITEM) == ["- 3 hats", "gloves", "2. Dig"]
    assert reading.texts[-1] == "7"


def test_a_dash_that_wrapping_brought_to_a_lines_start_begins_no_list():
    text = "The committee met on Tuesday and agreed that the north gate was\n- as ever - locked."
    assert read("a.txt", text).texts == [text]


@pytest.mark.parametrize("name", ["a.log", "a.md", "a.csv", "a.html"])
def test_a_terminals_output_is_stored_without_its_colours(name):
    reading = read(name, "\x1b[1;31mERROR\x1b[0m disk full\n\x03")
    assert "ERROR disk full" in sanitize_text(reading.text)


@given(st.text("ab1 .-*<&\n\f\t\0é"))
def test_text_loses_no_character(text):
    assert "".join(e.text for e in read_text(text)).translate(dict.fromkeys(b" \n\f\t")) == "".join(
        text.split()
    )


def test_text_without_blank_lines_is_cut_between_lines():
    lines = [f"line {number} of the log" for number in range(1000)]
    texts = read("a.log", "\n".join(lines)).texts
    assert "\n".join(texts).splitlines() == lines
    assert max(map(len, texts)) < 4000


@pytest.mark.parametrize(
    "encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1251"]
)
def test_the_encoding_is_detected(encoding):
    assert read("a.txt", RUSSIAN.encode(encoding)).text == RUSSIAN


@pytest.mark.parametrize(
    ("words", "encoding"),
    [
        (FRENCH, "utf-8"),
        (FRENCH, "cp1252"),
        (RUSSIAN * 10, "cp1251"),
        ("明日は休みです。", "iso-2022-jp"),
    ],
)
def test_the_first_accent_may_come_far_into_a_file(words, encoding):
    text = "nothing but plain words\n" * 20_000 + "\n" + words
    assert read("a.txt", text.encode(encoding)).texts[-1] == words


@pytest.mark.parametrize(
    ("name", "data", "text"),
    [
        ("a.html", b'<meta charset="koi8-r"><p>\xc4\xc1</p>', "да"),
        ("a.html", b'<meta charset="iso-8859-1"><p>\x93a\x94</p>', "“a”"),
        ("a.html", '<meta charset="koi8-r"><p>é</p>'.encode("utf-8-sig"), "é"),
        ("a.xml", b'<?xml version="1.0" encoding="iso-8859-7"?><a>\xe1</a>', "a: α"),
        ("a.xml", '<?xml version="1.0" encoding="UTF-16"?><a>é</a>'.encode("utf-16"), "a: é"),
    ],
)
def test_a_declared_encoding_is_honoured(name, data, text):
    assert read(name, data).text == text


def test_an_encoding_that_does_not_fit_is_refused():
    with pytest.raises(Rejected) as refusal:
        read("a.txt", FRENCH.encode("cp1252"), encoding="utf-8")
    assert refusal.value.code == "bad-encoding"


def test_xml_keeps_names_attributes_and_values():
    text = """<s:shop xmlns:s="u"><item id="007"><price cur="EUR">1.10</price><sold/></item>
        <item><!-- check --><note><![CDATA[a < b]]></note></item></s:shop>"""
    assert read("a.xml", text).texts == [
        's:shop\nxmlns:s="u"',
        's:shop/item[1]\nid="007"\nprice cur="EUR": 1.10\nsold',
        "s:shop/item[2]\n#comment: check\nnote: a < b",
    ]


def test_mixed_content_reads_as_a_sentence():
    reading = read("a.xml", '<p>Take <dose unit="mg">5</dose>, then<br/>rest.</p>')
    assert reading.texts == ['p\nTake 5, then rest.\ndose unit="mg"']


def test_mixed_content_says_each_word_once():
    reading = read("a.xml", "<p>Do <b>not <i>ever</i></b> pass 10<sup>6</sup> <del>g</del>.</p>")
    assert reading.texts == ["p\nDo not ever pass 10⁶ ~~g~~."]


def test_a_stray_word_leaves_a_record_its_names():
    reading = read("a.xml", "<item>Bolt<price>5</price><count>3</count></item>")
    assert reading.texts == ["item\nBolt\nprice: 5\ncount: 3"]


def test_half_an_emoji_in_json_is_a_replacement_character():
    assert read("a.json", '["\\ud83d\\ude00 \\ud83d"]').text == "[0]: 😀 \ufffd"


@pytest.mark.parametrize(
    ("name", "opening", "closing"),
    [("a.json", "[", "]"), ("a.xml", "<a>", "</a>"), ("a.md", ">", "")],
)
def test_endless_nesting_is_refused_as_such(name, opening, closing):
    with pytest.raises(Rejected, match="levels deep"):
        read(name, opening * 20_000 + "1" + closing * 20_000)


def test_xml_entities_declared_in_the_file_are_expanded():
    assert read("a.xml", '<!DOCTYPE a [<!ENTITY e "Oak">]><a>&e;</a>').text == "a: Oak"


def test_json_keeps_numbers_as_written_and_repeated_keys():
    text = '{"a": 1.10, "a": 1E400, "b": {"c": [null, true, "", {}, []], "d": "\\u00e9"}}'
    assert read("a.json", text).texts == [
        "a: 1.10\na: 1E400",
        'b.c\n[0]: null\n[1]: true\n[2]: ""\n[3]: {}\n[4]: []',
        "b\nd: é",
    ]


@pytest.mark.parametrize(
    "text", ['// Not for use.\n{"a": 1}', '{"a": [1, 2,]}', '{"a": 1,\n}', "```json\n{}\n```"]
)
def test_json_as_people_type_it_is_kept_as_text(text):
    reading = read("a.json", text)

    assert (reading.text, [notice.code for notice in reading.notices]) == (text, ["read-as-text"])


def test_each_json_line_is_a_record():
    assert read("a.jsonl", '{"a": 1}\n\n{"a": 2}\n').texts == ["[0]\na: 1", "[1]\na: 2"]


@pytest.mark.parametrize(
    ("name", "text"),
    [("a.json", '{"a": 1,\n"b'), ("a.jsonl", '{}\n{"a":\n{}\n{}'), ("a.xml", "\n<a><b></a>")],
)
def test_broken_data_is_refused_with_its_line(name, text):
    with pytest.raises(Rejected, match="line 2") as refusal:
        read(name, text)
    assert refusal.value.code == "corrupt"


def test_a_very_long_path_is_written_whole_only_once():
    key = "k" * 1000
    short = f"{key[:50]}…{key[:50]}"
    texts = read("a.json", f'{{"{key}": [{{"a": 1}}, {{"a": 2}}]}}').texts
    assert texts == [key, f"{short}[0]\na: 1", f"{short}[1]\na: 2"]
    assert read("a.xml", f"<{key}><a>1</a></{key}>").texts == [key, f"{short}\na: 1"]
