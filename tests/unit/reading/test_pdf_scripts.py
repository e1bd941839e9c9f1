"""Accents, formulas' letters and other scripts in a PDF's text layer."""

import pytest

from docflow.model.elements import Category
from docflow.text import bidi
from tests.support.printing import HEIGHT, pdf, together, typed
from tests.support.reading import read


def glyphs(*rows):
    """Each row is drawn from the left, as glyphs of one shape that the font names as given."""
    names = sorted({sign for row in rows for sign in row} - {" "})
    codes = {name: 33 + index for index, name in enumerate(names)} | {" ": 32}
    pairs = " ".join(f"<{c:02x}> <{name.encode('utf-16-be').hex()}>" for name, c in codes.items())
    naming = f"1 begincodespacerange <00> <ff> endcodespacerange {len(codes)} beginbfchar {pairs} endbfchar"  # noqa: E501
    page = " ".join(
        f"BT /F 12 Tf 72 {600 - 15 * line} Td <{bytes(map(codes.get, row)).hex()}> Tj ET"
        for line, row in enumerate(rows)
    )
    return f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R
/Resources<</Font<</F 5 0 R>>>>>> endobj
4 0 obj <</Length {len(page)}>> stream\n{page}\nendstream endobj
5 0 obj <</Type/Font/Subtype/Type1/BaseFont/Helvetica/ToUnicode 6 0 R
/Encoding<</Differences[33{"/n" * len(names)}]>>>> endobj
6 0 obj <</Length {len(naming)}>> stream\n{naming}\nendstream endobj
trailer <</Root 1 0 R>>"""


def accented(text, accents, top=200):
    """As TeX draws it: each accent by itself, centred on the letter at its index."""

    def draw(canvas):
        canvas.setFont("Helvetica", 11)
        canvas.drawString(72, HEIGHT - top, text)
        for index, accent in accents.items():
            start, end = (canvas.stringWidth(text[:cut]) for cut in (index, index + 1))
            rise = 2.3 * text[index].isupper()
            canvas.drawCentredString(72 + (start + end) / 2, HEIGHT - top + rise, accent)

    return draw


@pytest.mark.parametrize(
    ("text", "accents", "shown"),
    [
        ("Le theoreme est vrai.", {5: "´", 8: "`"}, "Le théorème est vrai."),
        ("Guia de utilizacao", {15: "¸", 16: "˜"}, "Guia de utilização"),
        ("Ecole – Zurich", {0: "´", 9: "¨"}, "École – Zürich"),
    ],
)
def test_an_accent_that_is_drawn_by_itself_joins_its_letter(text, accents, shown):
    lines = together(accented(text, accents), typed("a second line comes close under it", top=212))
    assert read("a.pdf", pdf(lines)).text == f"{shown} a second line comes close under it"


def test_backticks_in_code_stay_backticks():
    code = ["now=`date`", "who=`whoami`"]
    assert read("a.pdf", pdf(typed(*code, font="Courier"))).texts == ["\n".join(code)]


def test_a_large_sign_is_no_accent_of_the_small_line_beneath_it():
    page = together(typed("`1,186", size=24), typed("our contribution", top=212, size=8))
    assert read("a.pdf", pdf(page)).texts == ["`1,186", "our contribution"]


@pytest.mark.parametrize("font", ["RupeeForadian", "AUQYJP+Rupee-Foradian", "ITFRupee"])
def test_a_rupee_fonts_backtick_is_the_rupee_sign(font):
    file = glyphs("Total `1,186 crore").replace("Helvetica", font)
    assert read("a.pdf", file).text == "Total ₹1,186 crore"


def test_a_form_value_beside_an_accent_is_kept():
    def field(canvas):
        canvas.acroForm.textfield(value="Ada", x=100, y=HEIGHT - 204, width=60, height=14)

    text = read("a.pdf", pdf(together(accented("Prenom: ________", {2: "´"}), field))).text
    assert "Ada" in text


@pytest.mark.parametrize(
    "over",
    [typed("_" * 30), typed("DRAFT", x=90, top=201, size=40)],
    ids=["line to write on", "watermark"],
)
def test_what_crosses_an_accented_line_is_not_shuffled_into_it(over):
    body = typed(*["The keeper walks the towpath every morning."] * 3, top=300)
    text = read(
        "a.pdf", pdf(together(over, accented("Rene Smith of Tannery", {3: "´"}), body))
    ).text
    assert "Smith of Tannery" in text


@pytest.mark.parametrize(
    ("drawn", "shown"),
    [
        ("The north gate is 🚫 today.", "The north gate is 🚫 today."),
        ("So let 𝑥 = 𝛼 hold.", "So let x = α hold."),
        ("吉田和𠮷田都不同意。", "吉田和𠮷田都不同意。"),
        ("\u2f64户和\u2f42件。", "用户和文件。"),
    ],
)
def test_signs_beyond_the_common_ones_are_kept_as_plain_letters(drawn, shown):
    assert read("a.pdf", glyphs(drawn)).text == shown


def test_hebrew_is_in_the_order_in_which_it_is_read():
    line = [*"הותקנה."[::-1], *" Google Cloud ", *"לא שולם"[::-1]]
    assert read("a.pdf", glyphs(line)).text == "לא שולם Google Cloud הותקנה."


def test_figures_do_not_decide_the_direction_of_a_line():
    line = [*"12/03/2025 Google ", *"שולם בתאריך"[::-1]]
    assert read("a.pdf", glyphs(line)).text.startswith("שולם בתאריך ")


def test_an_emoji_among_hebrew_words_is_kept():
    assert read("a.pdf", glyphs([*"עולם"[::-1], *" 😀 ", *"שלום"[::-1]])).text == "שלום 😀 עולם"


def test_the_arabic_ligature_for_no_is_not_turned_round():
    line = [*"هذا ممنوع"[::-1], " ", "لا"]
    assert read("a.pdf", glyphs(line)).text == "لا هذا ممنوع"


@pytest.mark.parametrize(
    ("from_the_left", "is_rtl", "as_read"),
    [
        ([*"אך"[::-1], *" ,2023 ", *"בשנת"[::-1]], True, "בשנת 2023, אך"),
        ([*"12.5%-", *"עלו ב"[::-1]], True, "עלו ב-12.5%"),
        ([*"-5 ", *"היא"[::-1]], True, "היא -5"),
        ([*"+972 3 123 4567 ", *"או"[::-1]], True, "או +972 3 123 4567"),
        ([*"20 10 ", *"או"[::-1]], True, "או 10 20"),
        ([*".(3 ", *"ראו"[::-1], ")"], True, "(ראו 3)."),
        ([*".)3 ", *"ראו"[::-1], "("], True, "(ראו 3)."),
        ([*"Say ", *"שלום עולם"[::-1], *" now."], False, "Say שלום עולם now."),
    ],
)
def test_numbers_and_latin_words_keep_their_own_order(from_the_left, is_rtl, as_read):
    assert bidi.to_logical_order(from_the_left, is_rtl) == as_read


def test_a_letter_spaced_heading_is_its_words():
    def spaced(canvas):
        text = canvas.beginText(72, HEIGHT - 170)
        text.setFont("Helvetica", 11)
        for letter in "LOCKS AND WEIRS":
            text.textOut(letter.strip())
            text.setTextOrigin(text.getX() + (2.2 if letter.strip() else 5), text.getY())
        canvas.drawText(text)

    body = typed("The keeper walks the towpath every morning and notes the level of the water.")
    first = read("a.pdf", pdf(together(spaced, body))).elements[0]
    assert (first.category, first.text) == (Category.TITLE, "LOCKS AND WEIRS")


def test_letters_that_are_words_stay_apart():
    text = "Answer a b c d e or f in each box."
    assert read("a.pdf", pdf(typed(text))).texts == [text]


def test_a_short_chinese_line_ends_its_paragraph():
    body = "本科生可以参考如下范例输入个人信息而且注意其中不能有空行。"
    assert read("a.pdf", glyphs("输入示范", body)).texts == ["输入示范", body]
