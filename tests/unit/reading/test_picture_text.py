"""Pictures of text within documents.

Most tests replace OCR with a stand-in that records its images, since they are about which pictures
are read and where their text goes. Those that use `real_ocr` run Tesseract.
"""

import json
import subprocess
import sys
from base64 import b64encode
from io import BytesIO
from random import Random

import docx
import pptx
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps
from pptx.util import Pt
from reportlab.lib.utils import ImageReader

from docflow.model.elements import Category, DoubtfulWord, Element, Picture
from docflow.model.errors import Failed
from docflow.model.options import Limits
from docflow.reading import ocr, picture_text, print_check
from docflow.reading.ocr import picture as ocr_picture
from docflow.reading.ocr import recognition, scheduler
from docflow.reading.ocr.recognition import OcrText
from docflow.reading.pdf import reader
from tests.support.archives import archive
from tests.support.mail import message
from tests.support.office import word_file
from tests.support.printing import pdf, picture, saved, scanned, source, together, typed
from tests.support.reading import read
from tests.support.workbooks import workbook

LINES = "The timber arrived on the morning train.", "All boards were dry and straight."
NOTICE = picture(*LINES, LINES[0])
WORDS = "Read in the picture"
BODY = typed(*["The committee met in the boathouse and went through the accounts."] * 3, top=150)


@pytest.fixture(autouse=True)
def images_read(monkeypatch):
    """OCR finds a heading with a doubtful word in the top left quarter of every image."""
    images = []

    def read_image(image, width, recognizer):
        images.append(image)
        box = 0, 0, width / 2, width / 2 * image.height / image.width
        doubt = {"confidence": 0.9, "doubtful_words": (DoubtfulWord("Read", box),)}
        heading = Element(Category.TITLE, WORDS, 1, box, origin="ocr", **doubt)
        return OcrText([heading], [], False)

    monkeypatch.setattr(ocr_picture, "read_image", read_image)
    monkeypatch.setattr(scheduler, "_read_page", lambda *given: (read_image(*given), []))
    monkeypatch.setattr(ocr_picture, "_MIN_READ_SHARE", 0)
    return images


@pytest.fixture
def real_ocr(images_read, monkeypatch):
    monkeypatch.setattr(ocr_picture, "read_image", recognition.read_image)


def codes(reading):
    return [notice.code for notice in reading.notices]


def drawn(size, paper, *texts):
    image = Image.new("RGB", size, paper)
    for place, text, ink, font_size in texts:
        ImageDraw.Draw(image).multiline_text(place, text, ink, ImageFont.load_default(font_size))
    return image


def web_page(*images):
    data = (image if isinstance(image, bytes) else saved(image) for image in images)
    tags = (f'<img src="data:image/png;base64,{b64encode(each).decode()}">' for each in data)
    return f"<p>Before</p>{''.join(tags)}<p>After</p>"


def as_bytes(document):
    document.save(data := BytesIO())
    return data.getvalue()


def slide(over=""):
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[6]).shapes
    shapes.add_picture(BytesIO(saved(NOTICE)), Pt(100), Pt(100), Pt(450), Pt(150))
    shapes.add_textbox(Pt(100), Pt(100), Pt(400), Pt(60)).text = over
    return as_bytes(deck)


def pasted(image=NOTICE, box=(72, 350, 450, 150), **settings):
    return lambda canvas: canvas.drawImage(ImageReader(image), *box, **settings)


def ink_box(image):
    """Where the ink is, in shares of the image without its border."""
    image = ImageOps.crop(image, 30)
    x0, y0, x1, y1 = image.point(lambda level: 255 * (level < 128)).getbbox()
    return x0 / image.width, y0 / image.height, x1 / image.width, y1 / image.height


NOTICE_INK = pytest.approx(ink_box(ImageOps.expand(NOTICE, 30)), abs=0.02)


def chart():
    labels = [((70 + 110 * n, 440), f"Week {n}", "black", 14) for n in range(5)]
    labels += [((20, 40 + 76 * n), str(500 - 100 * n), "black", 14) for n in range(6)]
    image = drawn((640, 480), "white", ((230, 8), "Visitors to the baths", "black", 16), *labels)
    ImageDraw.Draw(image).rectangle((55, 35, 620, 430), outline="black")
    for n in range(5):
        ImageDraw.Draw(image).rectangle((70 + 110 * n, 90 + 40 * n, 130 + 110 * n, 430), "teal")
    return image


def photograph():
    return Image.effect_mandelbrot((800, 600), (-0.8, 0.1, -0.7, 0.2), 200).convert("RGB")


def screen():
    image = drawn((560, 170), "white")
    ImageDraw.Draw(image).rectangle((0, 0, 560, 34), "#1050c0")
    ImageDraw.Draw(image).rectangle((20, 110, 130, 146), "#207040")
    for place, text, ink in [
        ((16, 9), "Backup failed", "white"),
        ((20, 60), LINES[0], "#444"),
        ((42, 120), "Try again", "white"),
    ]:
        ImageDraw.Draw(image).text(place, text, ink, ImageFont.load_default(15))
    return image


@pytest.mark.usefixtures("real_ocr")
@pytest.mark.parametrize(
    ("image", "text"),
    [
        (drawn((400, 60), "#101418", ((6, 6), "\n".join(LINES), "#40e060", 13)), " ".join(LINES)),
        (drawn((1400, 180), "#b02020", ((40, 40), LINES[1], "white", 80)), LINES[1]),
        (screen(), f"Backup failed {LINES[0]} Try again"),
    ],
    ids=["terminal", "banner", "coloured-screen"],
)
def test_a_picture_of_text_is_stored_and_read_in_its_place(image, text):
    reading = read("a.html", web_page(image))
    assert (" ".join(reading.texts), codes(reading)) == (f"Before {text} After", [])
    assert reading.pictures == [Picture(saved(image), "image/png", *image.size)]


@pytest.mark.parametrize(
    "data",
    [
        saved(chart()),
        saved(photograph(), "JPEG"),
        saved(drawn((600, 200), "white", ((30, 40), "Northwind Ltd", "navy", 80))),
        saved(NOTICE)[:400],
    ],
    ids=["chart", "photograph", "logo", "damaged"],
)
def test_other_pictures_get_no_ocr_and_no_warning(data, images_read):
    reading = read("a.html", web_page(data))
    assert (len(reading.pictures), codes(reading), images_read) == (1, [], [])


def table_top(size):
    grain = Image.frombytes("L", size, Random(1).randbytes(size[0] * size[1]))
    return Image.blend(Image.linear_gradient("L").rotate(90).resize(size), grain, 0.2)


@pytest.mark.parametrize("kind", ["JPEG", "PNG"])
def test_a_photograph_is_told_by_its_upper_half_alone(kind):
    data = saved(table_top((256, 256)).point(lambda level: level * 3 % 256), kind)
    assert print_check.preview(data[: len(data) * 4 // 5]) is None


@pytest.mark.parametrize(("kind", "orientation"), [("JPEG", 1), ("JPEG", 6), ("PNG", 1)])
def test_a_photograph_of_paper_on_a_table_is_read(kind, orientation):
    photo = table_top((800, 900))
    photo.paste(
        drawn((320, 400), "#c8c4b8", ((15, 15), "\n".join(LINES * 8), "#333", 15)), (240, 300)
    )
    (exif := Image.Exif())[0x0112] = orientation
    stored = photo.rotate(90, expand=True) if orientation == 6 else photo
    assert WORDS in read("a.html", web_page(saved(stored, kind, exif=exif))).texts


def test_a_file_without_pictures_imports_no_picture_library(tmp_path):
    (path := tmp_path / "a.docx").write_bytes(word_file("A letter."))
    script = (
        f"import sys; from tests.support.reading import read; read({str(path)!r}); "
        "print('PIL' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_a_heading_in_a_picture_is_a_paragraph_with_no_box_where_there_are_no_pages():
    element = read("a.html", web_page(NOTICE)).elements[2]
    assert (element.text, element.category, element.level) == (WORDS, "UncategorizedText", None)
    assert (element.origin, element.bbox) == ("ocr", None)
    assert element.doubtful_words == (DoubtfulWord("Read"),)


def test_a_picture_in_a_cell_and_in_a_header_is_read_once_and_only_there_is_a_margin(images_read):
    document = docx.Document()
    cell, header = document.add_table(1, 1).cell(0, 0), document.sections[0].header
    for holder in (cell, header, header):
        holder.add_paragraph("See").add_run().add_picture(BytesIO(saved(NOTICE)))
    elements = read("a.docx", as_bytes(document)).elements
    assert sorted(each.is_margin for each in elements if each.text == WORDS) == [False, True, True]
    assert len(images_read) == 1


def test_only_the_cropped_part_is_read(images_read):
    deck = pptx.Presentation(BytesIO(slide()))
    deck.slides[0].shapes[0].crop_bottom = 0.47
    read("a.pptx", as_bytes(deck))
    assert ink_box(images_read[0])[1] == pytest.approx(NOTICE_INK.expected[1] / 0.53, abs=0.02)


@pytest.mark.parametrize(
    ("name", "data", "box"),
    [
        ("a.pptx", slide(), (100, 100, 325, 175)),
        ("a.pdf", pdf(together(BODY, pasted())), (72, 300, 297, 375)),
    ],
    ids=["slide", "pdf"],
)
def test_boxes_are_in_the_pictures_place_on_the_page(name, data, box):
    [element] = (each for each in read(name, data).elements if each.origin)
    assert element.bbox == element.doubtful_words[0].bbox == pytest.approx(box, abs=0.5)


@pytest.mark.parametrize("over", [WORDS, "Other words"])
def test_text_that_a_slide_has_over_the_picture_is_not_doubled(over):
    assert read("a.pptx", slide(over=over)).text.count(WORDS) == 1


def test_inline_and_attached_pictures_are_each_read_once(images_read):
    mail = message()
    mail.add_attachment(saved(NOTICE), "image", "png", disposition="inline")
    mail.add_attachment(saved(picture(*LINES)), "image", "png", filename="scan.png")
    mail.add_attachment(slide(), "application", "octet-stream", filename="talk.pptx")
    mail.add_attachment(pdf(scanned(NOTICE)), "application", "pdf", filename="scan.pdf")
    elements = [each for each in read("a.eml", bytes(mail)).elements if each.origin]
    assert [(each.text, each.bbox) for each in elements] == [(WORDS, None)] * 4
    assert len(images_read) == 3
    assert not any(word.bbox for each in elements for word in each.doubtful_words)


def sheet(insert):
    def draw(book, sheet):
        getattr(sheet, insert)("B2", "a.png", {"image_data": BytesIO(saved(NOTICE))})

    return workbook([["Before"]], draw)


def book(body):
    manifest = '<manifest><item id="a" href="a.xhtml"/></manifest>'
    return archive(
        {
            "mimetype": "application/epub+zip",
            "META-INF/container.xml": '<c><rootfile full-path="book.opf"/></c>',
            "book.opf": f'<package>{manifest}<spine><itemref idref="a"/></spine></package>',
            "a.xhtml": f"<html><body><p>Before</p>{body}</body></html>",
            "a.png": saved(NOTICE),
        }
    )


def notebook(**cell):
    return json.dumps({"cells": [cell], "nbformat": 4})


BUNDLE = {"image/png": b64encode(saved(NOTICE)).decode()}
OUTPUT = {"output_type": "display_data", "data": BUNDLE}
ATTACHED = {"source": "Before\n\n![](attachment:a.png)", "attachments": {"a.png": BUNDLE}}
HOSTS = {
    "floating.xlsx": sheet("insert_image"),
    "in-cell.xlsx": sheet("embed_image"),
    "img.epub": book('<img src="a.png"/>'),
    "output.ipynb": notebook(cell_type="code", source="Before", outputs=[OUTPUT]),
    "attachment.ipynb": notebook(cell_type="markdown", **ATTACHED),
}


@pytest.mark.parametrize("name", HOSTS)
def test_a_picture_of_text_is_read_in_a_workbook_a_book_and_a_notebook(name):
    reading = read(name, HOSTS[name])
    *_, stored, text = reading.elements
    assert (stored.picture.data, text.text, text.origin) == (saved(NOTICE), WORDS, "ocr")
    assert ("Before" in reading.text, codes(reading)) == (True, [])


def turned(canvas):
    canvas.rotate(90)
    pasted(NOTICE.rotate(-90, expand=True), (350, -522, 150, 450))(canvas)


def flipped(canvas):
    canvas.scale(-1, 1)
    pasted(ImageOps.mirror(NOTICE), (-522, 350, 450, 150))(canvas)


def in_strips(canvas):
    for top in range(0, 300, 20):
        pasted(NOTICE.crop((0, top, 900, top + 20)), (72, 490 - top / 2, 450, 10))(canvas)


def masked(canvas):
    black = Image.new("RGBA", NOTICE.size, "black")
    black.putalpha(ImageOps.invert(NOTICE))
    pasted(black, mask="auto")(canvas)


def labelled(canvas):
    together(pasted(), typed("A label of the page's own", top=440))(canvas)


@pytest.mark.parametrize("draw", [turned, flipped, in_strips, masked, labelled])
def test_a_picture_in_a_pdf_is_read_as_shown_and_without_the_pages_text(draw, images_read):
    reading = read("a.pdf", pdf(together(BODY, draw)))
    assert (reading.text.count(WORDS), len(reading.pictures)) == (1, 1)
    assert [ink_box(image) for image in images_read] == [NOTICE_INK]


def test_what_a_shape_covers_in_a_pdf_is_not_read(images_read):
    def cover(canvas):
        canvas.setFillGray(1)
        canvas.rect(72, 350, 450, 70, stroke=0, fill=1)

    read("a.pdf", pdf(together(BODY, pasted(), cover)))
    assert ink_box(images_read[0])[3] == pytest.approx(80 / 150, abs=0.01)


def test_a_letterhead_costs_one_ocr_and_is_a_margin_in_any_range(images_read):
    data = pdf(*[together(BODY, pasted(box=(72, 690, 300, 100)))] * 3)
    whole = read("a.pdf", data)
    assert [each.is_margin for each in whole.elements if each.origin] == [True] * 3
    assert len(images_read) == 1
    third = whole.items.index(whole.pages[2])
    assert read("a.pdf", data, pages=[3]).items == whole.items[third:]


def test_a_band_along_a_pages_side_is_a_margin():
    band = pasted(NOTICE.crop((0, 76, 900, 216)).rotate(90, expand=True), (2, 100, 70, 450))
    elements = read("a.pdf", pdf(together(BODY, band))).elements
    assert [each.is_margin for each in elements if each.origin] == [True]


def test_the_estimate_of_a_page_allows_for_its_pictures(tmp_path):
    data = pdf(BODY, together(BODY, pasted(box=(72, 200, 450, 300))))
    plain, pictured = reader.page_seconds(source(tmp_path, data))
    assert pictured - plain == pytest.approx(ocr.PAGE_SECONDS)


def test_a_file_that_is_read_whole_has_a_bound_on_its_pictures(monkeypatch):
    monkeypatch.setattr(picture_text, "_MAX_SECONDS", 0.1)
    other = picture(*LINES)
    reading = read("a.html", web_page(NOTICE, other, NOTICE))
    assert (reading.text.count(WORDS), codes(reading)) == (2, ["picture-unread"])
    pages = (together(BODY, pasted(image)) for image in (NOTICE, other))
    assert read("a.pdf", pdf(*pages)).text.count(WORDS) == 2


@pytest.mark.parametrize(
    ("settings", "code"),
    [
        ({"strategy": "fast"}, "picture-unread"),
        ({"limits": Limits(max_pixels=1000)}, "picture-unread"),
        ({"languages": "aze_cyrl"}, "ocr-unavailable"),
    ],
)
def test_a_picture_of_text_that_is_not_read_is_warned_of(settings, code):
    reading = read("a.html", web_page(NOTICE), **settings)
    assert (reading.texts, codes(reading)) == (["Before", "After"], [code])


def test_without_tesseract_a_picture_of_text_is_a_warning(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda command: None)
    assert codes(read("a.html", web_page(NOTICE))) == ["ocr-unavailable"]


def gibberish(image, width, recognizer):
    return OcrText([Element(Category.NARRATIVE_TEXT, "vv ,rn lli", confidence=0.4)], [], True)


def failure(image, width, recognizer):
    raise Failed("ocr-failed", "Tesseract could not read a page.")


@pytest.mark.parametrize("read_image", [gibberish, failure])
def test_print_that_cannot_be_read_leaves_a_warning_and_no_text(read_image, monkeypatch):
    monkeypatch.setattr(ocr_picture, "read_image", read_image)
    reading = read("a.html", web_page(NOTICE))
    assert (reading.texts, codes(reading)) == (["Before", "After"], ["picture-unread"])


def test_scattered_labels_that_cannot_be_read_leave_nothing(monkeypatch):
    monkeypatch.setattr(ocr_picture, "read_image", gibberish)
    labels = [((30 + 150 * (n % 4), 20 + 12 * n), "Pump", "black", 14) for n in range(20)]
    image = drawn((640, 300), "white", *labels)
    assert codes(read("a.html", web_page(image), strategy="fast")) == ["picture-unread"]
    reading = read("a.html", web_page(image))
    assert (reading.texts, codes(reading)) == (["Before", "After"], [])
