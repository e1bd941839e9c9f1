"""Characters, spaces and hyphens in a PDF's text layer."""

import pytest

from docflow.layout import fonts
from tests.support.printing import pdf, typed
from tests.support.reading import read


def test_the_pages_own_dollar_signs_are_kept():
    text = r"Tolls are $4 to $9, and TeX writes $\alpha_1$."
    assert read("a.pdf", pdf(typed(text))).texts == [text]


@pytest.mark.parametrize(
    ("font", "weight", "is_bold"),
    [
        ("ABCDEF+Arial-BoldMT", 0, True),
        ("CMBX12", 545, True),
        ("NimbusRomNo9L-Medi", 0, True),
        ("F7", 700, True),
        ("Roboto-Medium", 500, False),
        ("Minion-Regular", 700, False),
    ],
)
def test_a_font_is_bold_by_its_name_or_else_its_weight(font, weight, is_bold):
    assert fonts.parse_style(font, weight).is_bold == is_bold


@pytest.mark.parametrize(
    ("shape", "text", "codes"),
    [("50 250 500 40", "−0.93", []), ("50 0 500 600", "\ufffd0.93", ["text-garbled"])],
)
def test_an_unnamed_bar_is_a_minus_and_any_other_unnamed_sign_is_a_warning(shape, text, codes):
    x, y, width, height = map(int, shape.split())
    glyph = f"600 0 {x} {y} {x + width} {y + height} d1 {shape} re f"
    page = r"BT /T 12 Tf 72 700 Td (It fell to ) Tj /S 12 Tf (\003) Tj /T 12 Tf (0.93) Tj ET"
    file = f"""%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[3 0 R]/Count 1>> endobj
3 0 obj <</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R
/Resources<</Font<</T<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/S 5 0 R>>>>>> endobj
4 0 obj <</Length {len(page)}>> stream\n{page}\nendstream endobj
5 0 obj <</Type/Font/Subtype/Type3/FontBBox[0 0 600 700]/FontMatrix[.001 0 0 .001 0 0]
/FirstChar 3/LastChar 3/Widths[600]/Encoding<</Differences[3/zz]>>/CharProcs<</zz 6 0 R>>>> endobj
6 0 obj <</Length {len(glyph)}>> stream\n{glyph}\nendstream endobj
trailer <</Root 1 0 R>>"""

    reading = read("a.pdf", file)

    assert reading.text == f"It fell to {text}"
    assert [notice.code for notice in reading.notices] == codes
