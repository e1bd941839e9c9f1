"""What a document hides of a picture of text is not read.

The picture has three lines. OCR is replaced by a stand-in that counts the lines it is shown.
"""

import re
from io import BytesIO

import pptx
import pytest
from lxml import etree
from PIL import Image
from pptx.enum.shapes import MSO_SHAPE
from pptx.util import Pt

from docflow.model.elements import Category, Element
from docflow.reading.ocr import picture as ocr_picture
from docflow.reading.ocr import recognition
from docflow.reading.ocr.recognition import OcrText
from tests.support import decks
from tests.support.printing import picture, saved
from tests.support.reading import read
from tests.support.word import docx, p, r
from tests.support.workbooks import codes, workbook

LINES = (
    "The timber arrived on the morning train.",
    "The code of the safe is 4711, as before.",
    "All boards were dry and straight.",
)
NOTICE = saved(picture(*LINES))
PLACE = 100, 100, 450, 150
LAST_LINE = 100, 184, 450, 60
WHOLE, COVERED = (["3 lines"], []), (["2 lines"], ["hidden-content"])
DRAWINGML = 'xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main"'
BLACK = '<a:solidFill><a:srgbClr val="000000"/></a:solidFill>'
HIGHLIGHT = '<a:solidFill><a:srgbClr val="FFFF00"><a:alpha val="40000"/></a:srgbClr></a:solidFill>'


@pytest.fixture(autouse=True)
def count_lines(monkeypatch):
    def read_image(image, width, recognizer):
        ink = image.point(lambda level: 255 * (level < 128))
        count = len(re.findall(b"\1+", bytes(ink.getprojection()[1])))
        box = 0, 0, width, width * image.height / image.width
        text = Element(Category.TITLE, f"{count} lines", 1, box, origin="ocr", confidence=0.9)
        return OcrText([text], [], False)

    monkeypatch.setattr(ocr_picture, "read_image", read_image)
    monkeypatch.setattr(ocr_picture, "_MIN_READ_SHARE", 0)


def seen(reading):
    return [each.text for each in reading.elements if each.origin], codes(reading)


def slide(*draws, place=PLACE, data=NOTICE, **options):
    deck = pptx.Presentation()
    shapes = decks.add_slide(deck).shapes
    shapes.add_picture(BytesIO(data), *map(Pt, place))
    for draw in draws:
        draw(shapes)
    return decks.slides(deck, **options)


def box(fill=BLACK, place=LAST_LINE, form=MSO_SHAPE.RECTANGLE):
    def draw(shapes):
        properties = shapes.add_shape(form, *map(Pt, place))._element.spPr
        properties.extend(etree.fromstring(f"<fill {DRAWINGML}>{fill}</fill>"))

    return draw


def patch(mode, colour):
    data = saved(Image.new(mode, (20, 20), colour))
    return lambda shapes: shapes.add_picture(BytesIO(data), *map(Pt, LAST_LINE))


def freeform(shapes):
    corners = [(Pt(550), Pt(184)), (Pt(550), Pt(250)), (Pt(100), Pt(250))]
    shapes.build_freeform(Pt(100), Pt(184)).add_line_segments(corners).convert_to_shape()


def animate(index):
    def draw(shapes):
        timing = etree.SubElement(shapes.parent._element, "timing")
        etree.SubElement(timing, "spTgt", spid=str(shapes[index].shape_id))

    return draw


def group(shapes):
    shapes.add_group_shape(list(shapes)).width = Pt(300)


def to_back(shapes):
    shapes[0]._element.addprevious(shapes[1]._element)


def hide(shapes):
    shapes[1]._element.nvSpPr.cNvPr.set("hidden", "1")


def on_picture(**values):
    return lambda shapes: [setattr(shapes[0], name, value) for name, value in values.items()]


SLIDES = {
    "black box": ([box()], COVERED),
    "the theme's gradient": ([box("")], COVERED),
    "rounded box": ([box(form=MSO_SHAPE.ROUNDED_RECTANGLE)], COVERED),
    "oval": ([box(place=(-200, 183, 1000, 30), form=MSO_SHAPE.OVAL)], COVERED),
    "freeform": ([freeform], COVERED),
    "opaque picture": ([patch("RGBA", "black")], COVERED),
    "scaled group": ([box(), group], COVERED),
    "animated as one group": ([box(), group, animate(0)], COVERED),
    "upside down": ([on_picture(rotation=180), box(place=(100, 100, 450, 66))], COVERED),
    "cropped": ([on_picture(crop_top=0.2), box(place=(100, 167, 450, 60))], COVERED),
    "padded": ([on_picture(crop_bottom=-1), box(place=(100, 142, 450, 60))], COVERED),
    "all covered": ([box(place=PLACE)], ([], ["hidden-content"])),
    "box on no print": ([box(place=(100, 220, 450, 30))], WHOLE),
    "frame": ([box("<a:noFill/>")], WHOLE),
    "highlight": ([box(HIGHLIGHT)], WHOLE),
    "translucent picture": ([patch("RGBA", (255, 255, 0, 90))], WHOLE),
    "ring": ([box(form=MSO_SHAPE.DONUT)], WHOLE),
    "box beneath": ([box(), to_back], WHOLE),
    "hidden box": ([box(), hide], WHOLE),
    "animated box": ([box(), animate(1)], WHOLE),
    "animated picture": ([box(), animate(0)], WHOLE),
}


@pytest.mark.parametrize("name", SLIDES)
def test_ocr_sees_what_the_slide_shows(name):
    draws, expected = SLIDES[name]
    assert seen(slide(*draws)) == expected


def test_what_hangs_off_the_slide_is_not_read_and_the_rest_keeps_its_place():
    reading = slide(place=(100, 456, 450, 150))
    assert seen(reading) == COVERED
    assert reading.elements[1].bbox[1] == 456
    assert reading.pictures[0].data == NOTICE


def test_all_is_read_when_hidden_content_is_kept():
    assert seen(slide(box(), place=(-100, 100, 450, 150), hidden="keep")) == WHOLE


def test_each_use_of_a_picture_has_its_own_covers():
    def again(shapes):
        shapes.add_picture(BytesIO(NOTICE), *map(Pt, (100, 300, 450, 150)))

    assert seen(slide(box(), again)) == (["2 lines", "3 lines"], ["hidden-content"])


def test_a_cover_lies_on_the_pixels_as_they_are_stored():
    (exif := Image.Exif())[0x0112] = 3
    data = saved(picture(*LINES).rotate(180), "JPEG", exif=exif)
    assert seen(slide(box(place=(100, 100, 450, 66)), data=data)) == COVERED


def test_a_slides_own_background_is_covered_too():
    def to_background(shapes):
        fill = shapes[0]._element.blipFill
        shapes._spTree.remove(shapes[0]._element)
        shapes._spTree.addprevious(background := etree.Element("bg"))
        etree.SubElement(background, "bgPr").append(fill)

    assert seen(slide(to_background, box(place=(0, 302, 720, 200)))) == COVERED


@pytest.mark.parametrize("colours", [{}, {"paper": "#102030", "ink": "white", "mode": "RGB"}])
def test_the_words_around_a_redaction_are_read(colours, monkeypatch):
    monkeypatch.setattr(ocr_picture, "read_image", recognition.read_image)
    reading = slide(box(place=(292, 162, 43, 21)), data=saved(picture(*LINES, **colours)))
    assert " ".join(reading.text.split()) == " ".join(LINES).replace(" 4711,", "")
    assert codes(reading) == ["hidden-content"]


def transform(x, y, width, height):
    size = f'<a:ext cx="{Pt(width)}" cy="{Pt(height)}"/>'
    return f'<a:xfrm><a:off x="{Pt(x)}" y="{Pt(y)}"/>{size}</a:xfrm>'


def word_picture(x=0, y=0):
    fill = '<a:blipFill><a:blip r:embed="image"/></a:blipFill>'
    return f"<a:pic>{fill}<a:spPr>{transform(x, y, 450, 150)}</a:spPr></a:pic>"


def word_box(x=0, y=0):
    return f"<wps:wsp><wps:spPr>{transform(x, y, 450, 60)}{BLACK}</wps:spPr></wps:wsp>"


def drawing(content, height, kind="inline", attributes="", position=""):
    return (
        f'<w:r><w:drawing><wp:{kind} {attributes}>{position}<wp:extent cx="{Pt(450)}" '
        f'cy="{Pt(height)}"/><a:graphic><a:graphicData>{content}</a:graphicData></a:graphic>'
        f"</wp:{kind}></w:drawing></w:r>"
    )


def floating(content, height, y, start="paragraph", attributes='relativeHeight="5"'):
    position = "".join(
        f'<wp:position{axis} relativeFrom="{origin}"><wp:posOffset>{Pt(offset)}</wp:posOffset>'
        f"</wp:position{axis}>"
        for axis, origin, offset in (("H", "column", 0), ("V", start, y))
    )
    return drawing(content, height, "anchor", attributes, position + "<wp:wrapNone/>")


IN_LINE, OVER = drawing(word_picture(), 150), floating(word_box(), 60, 84)
BOTH = word_picture(10, 20) + word_box(10, 104)
GRID = '<w:sectPr><w:docGrid w:type="lines" w:linePitch="312"/></w:sectPr>'
PARAGRAPHS = {
    "canvas": (p(r("See ") + drawing(f"<a:wpc>{BOTH}</a:wpc>", 170)), COVERED),
    "group": (p(drawing(f"<a:wgp>{BOTH}</a:wgp>", 170), '<w:jc w:val="center"/>'), COVERED),
    "over the paragraph's start": (p(OVER + IN_LINE), COVERED),
    "both floating": (
        p(floating(word_box(), 60, 104) + floating(word_picture(), 150, 20, attributes="")),
        COVERED,
    ),
    "resized": (
        p(OVER + drawing(word_picture().replace(str(Pt(150)), str(Pt(300))), 150)),
        COVERED,
    ),
    "behind the text": (
        p(floating(word_box(), 60, 84, attributes='behindDoc="1"') + IN_LINE),
        WHOLE,
    ),
    "placed on the page": (p(floating(word_box(), 60, 84, "page") + IN_LINE), WHOLE),
    "after text": (p(OVER + r("See ") + IN_LINE), WHOLE),
    "centred": (p(OVER + IN_LINE, '<w:jc w:val="center"/>'), WHOLE),
    "on a grid": (p(OVER + IN_LINE) + GRID, WHOLE),
    "deleted box": (p(f"<w:del>{OVER}</w:del>{IN_LINE}"), WHOLE),
}


@pytest.mark.parametrize("name", PARAGRAPHS)
def test_a_shape_in_word_hides_print_only_if_both_places_are_certain(name):
    body, expected = PARAGRAPHS[name]
    assert seen(read("a.docx", docx(body, image=NOTICE))) == expected


def redact(book, sheet):
    sheet.insert_image("B2", "a.png", {"image_data": BytesIO(NOTICE)})
    sheet.insert_textbox("B2", "", {"y_offset": 168, "width": 900, "height": 120})


def test_a_box_on_a_sheet_hides_print():
    assert seen(read("a.xlsx", workbook(draw=redact))) == COVERED


@pytest.mark.parametrize("name", ["a.docx", "a.xlsx"])
def test_word_and_excel_read_all_when_hidden_content_is_kept(name):
    data = docx(p(OVER + IN_LINE), image=NOTICE) if name == "a.docx" else workbook(draw=redact)
    assert seen(read(name, data, hidden="keep")) == WHOLE
