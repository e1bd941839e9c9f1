from io import BytesIO
from zipfile import ZipFile

import pptx
import pytest
from lxml import etree

from docflow.reading.ooxml.colours import NoColour, Theme, from_hex
from docflow.reading.ooxml.nodes import find


@pytest.fixture(scope="module")
def theme():
    file = BytesIO()
    pptx.Presentation().save(file)
    root = etree.fromstring(ZipFile(file).read("ppt/theme/theme1.xml"))
    return Theme(find(root, "themeElements"))


@pytest.mark.parametrize(
    ("colour", "expected"),
    [
        ('<srgbClr val="FF8000"/>', (255, 128, 0)),
        ('<schemeClr val="bg1"/>', (255, 255, 255)),
        ('<schemeClr val="accent1"/>', (0x4F, 0x81, 0xBD)),
        ('<schemeClr val="bg1"><lumMod val="85000"/></schemeClr>', (217, 217, 217)),
        ('<schemeClr val="tx1"><lumMod val="65%"/><lumOff val="35%"/></schemeClr>', (89, 89, 89)),
        ('<schemeClr val="tx1"><tint val="75000"/></schemeClr>', (136, 136, 136)),
        ('<sysClr val="window"/>', (255, 255, 255)),
        ('<prstClr val="dkBlue"/>', (0, 0, 139)),
        ('<srgbClr val="000000"><alpha val="0"/></srgbClr>', NoColour.CLEAR),
        ('<srgbClr val="000000"><alpha val="50000"/></srgbClr>', NoColour.UNKNOWN),
        ('<srgbClr val="FFFFFF"><inv/></srgbClr>', NoColour.UNKNOWN),
        ('<schemeClr val="phClr"/>', NoColour.UNKNOWN),
    ],
)
def test_a_solid_fill_resolves_to_rgb(theme, colour, expected):
    assert theme.fill(etree.fromstring(f"<rPr><solidFill>{colour}</solidFill></rPr>")) == expected


def test_a_colour_map_can_swap_text_and_background(theme):
    slides = theme.mapped(etree.fromstring('<clrMap bg1="dk1" tx1="lt1"/>'))
    word = theme.mapped(etree.fromstring('<clrSchemeMapping bg1="dark1" t1="light1"/>'))
    assert (slides.named("bg1"), word.named("text1")) == ((0, 0, 0), (255, 255, 255))


def test_excel_counts_the_light_colour_first(theme):
    colours = [theme.indexed(0), theme.indexed(0, -0.5), theme.indexed(1), theme.indexed(40)]
    assert colours == [(255, 255, 255), (128, 128, 128), (0, 0, 0), None]


def test_hexadecimal_colours_may_start_with_an_alpha():
    assert [from_hex("FF102030"), from_hex("auto")] == [(16, 32, 48), None]
