"""OCR of scanned pages and uploaded pictures, with the real Tesseract."""

import struct
import threading
from dataclasses import replace

import pytest
from PIL import Image, ImageChops, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader

from docflow.model.elements import Page
from docflow.model.errors import Failed, Rejected
from docflow.model.options import Limits
from docflow.reading import ocr, parallel, scans
from docflow.reading.ocr import recognition
from docflow.reading.ocr.imaging.deskew import Orientation
from docflow.reading.ocr.imaging.rules import PageRules
from docflow.reading.ocr.page import OcrPage
from docflow.reading.ocr.recognizers import missed_words, tesseract
from docflow.reading.pdf import reader
from docflow.reading.pictures import picture_element
from tests.support.printing import pdf, picture, saved, scanned, source, together, typed
from tests.support.reading import read

TEXT = "The timber arrived on the morning train."
SCAN = scanned(picture(TEXT))
ROWS = [["Route", "Stops", "Spare"], ["Harbour", "7", "0"], ["Hill", "1", "4"]]


@pytest.fixture
def no_tesseract(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda command: None)


def codes(reading):
    return [notice.code for notice in reading.notices]


def timetable(band, ink, rules="black"):
    image = Image.new("L", (900, 300), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(28)
    for y, row in zip((40, 100, 160), ROWS, strict=True):
        paper, colour = (band, ink) if y == 40 else (255, 0)
        for x, text in zip((60, 320, 580), row, strict=True):
            draw.rectangle((x, y, x + 260, y + 60), paper, rules)
            draw.text((x + 20, y + 12), text, colour, font)
    return image


def pasted(image):
    return lambda canvas: canvas.drawImage(ImageReader(image), 72, 200, 450, 150)


def test_recognised_text_has_a_box_in_points():
    [element] = read("a.pdf", pdf(SCAN)).elements
    assert element.text == TEXT
    assert element.bbox[:2] == pytest.approx((29, 42), abs=3)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_rotated_picture_is_read(degrees):
    image = picture(TEXT, "All boards were dry and straight.").rotate(degrees, expand=True)
    reading = read("a.png", saved(image))
    assert " ".join(reading.texts) == TEXT + " All boards were dry and straight."
    assert codes(reading) == []


def test_a_skewed_scan_is_read_with_boxes_on_the_page_as_shown():
    image = picture(TEXT).rotate(6, Image.Resampling.BICUBIC, fillcolor="white")
    [element] = read("a.png", saved(image)).elements
    assert element.text == TEXT
    assert element.bbox == pytest.approx(ImageChops.invert(image).getbbox(), abs=8)


@pytest.mark.parametrize(("band", "ink"), [(40, 255), (140, 255), (170, 0)])
def test_a_ruled_table_keeps_its_shaded_heading_and_lone_digits(band, ink):
    assert read("a.png", saved(timetable(band, ink))).rows == ROWS


def test_a_cell_spans_where_a_rule_is_missing():
    image = timetable(255, 0)
    ImageDraw.Draw(image).rectangle((62, 155, 318, 210), "white")
    ImageDraw.Draw(image).rectangle((500, 162, 800, 218), "white")
    ImageDraw.Draw(image).rectangle((500, 42, 800, 98), "white")
    [table] = read("a.png", saved(image)).texts
    assert '<th colspan="2">Stops</th>' in table
    assert '<td rowspan="2">Harbour</td>' in table


def test_lone_digits_are_read_where_there_are_no_rules():
    assert read("a.png", saved(timetable(255, 0, rules=None))).rows == ROWS


def test_the_second_pass_neither_repeats_a_letter_nor_spoils_a_short_word():
    image = picture("one of the gates is shut at dusk")
    words = tesseract.read_words(image, "eng")
    x0, y0, x1, y1 = words[3].box
    words[3] = replace(words[3], box=(x0, y0, x1 - 16, y1))
    words[4] = replace(words[4], confidence=0.5)
    assert missed_words.recover(words, image, "eng") == words


def test_text_in_a_shadow_is_read():
    light = Image.linear_gradient("L").rotate(90).resize((900, 300)).point(lambda v: 80 + v * 0.68)
    assert read("a.png", saved(ImageChops.multiply(picture(TEXT), light))).texts == [TEXT]


def test_small_print_on_a_large_screenshot_is_read():
    image = Image.new("L", (1500, 100), "white")
    ImageDraw.Draw(image).text((20, 20), TEXT, "black", ImageFont.load_default(11))
    [element] = read("a.png", saved(image)).elements
    assert element.text == TEXT
    assert element.bbox[:2] == pytest.approx((20, 22), abs=2)


def test_a_large_picture_of_text_is_read_on_a_page_with_little_text():
    reading = read("a.pdf", pdf(together(typed("As received:"), pasted(picture(TEXT, TEXT)))))
    assert (" ".join(reading.texts), len(reading.pictures)) == (f"As received: {TEXT} {TEXT}", 1)


@pytest.mark.parametrize(
    ("image", "lines", "expected"),
    [(picture(TEXT, TEXT), 10, ["picture-unread"]), (Image.radial_gradient("L"), 1, [])],
    ids=["print", "photograph"],
)
def test_other_pictures_get_no_ocr_and_only_print_gets_a_warning(image, lines, expected):
    data = pdf(together(typed(*[f"{TEXT} {TEXT}"] * lines), pasted(image)))
    assert codes(read("a.pdf", data, strategy="fast")) == expected


def test_a_stamp_on_a_scan_is_not_repeated():
    reading = read("a.pdf", pdf(together(SCAN, typed("Filed 417", top=790, size=8))))
    assert reading.texts == [TEXT, "Filed 417"]


def test_a_garbled_layer_is_replaced():
    garbled = typed(
        *["Wkh wlpehu duulyhg rq wkh pruqlqj wudlq dqg zdv vwdfnhg"] * 9, top=665, mode=3
    )
    data = pdf(together(SCAN, garbled))
    assert read("a.pdf", data).texts == [TEXT]


def with_layer(line, *more):
    """A scan of four lines, under an OCR layer that reads each as this one."""
    layer = [typed(line, x=29, top=700 + 21 * row, size=12, mode=3) for row in range(4)]
    return pdf(together(scanned(picture(*[TEXT] * 4)), *layer, *more))


MISREAD = "The t1mber arrived on the m~rning traiN."


def test_a_badly_recognised_layer_is_replaced_and_comments_stay():
    def comment(canvas):
        canvas.textAnnotation("Checked.", Rect=(300, 20, 320, 40))

    reading = read("a.pdf", with_layer(MISREAD, comment))
    assert (reading.text.count(TEXT), codes(reading)) == (4, [])
    assert reading.texts[-1] == "Checked."
    assert "t1mber" not in reading.text


@pytest.mark.parametrize(
    "line",
    [
        "At pH 7 we added 5 mL, with p < .05 for f(x,y).",
        "Call readLine on example.org for Acme GmbH.",
        "Le m~tin, la fenêtre était déjà f1ermée.",
    ],
    ids=["science", "names", "accents"],
)
def test_a_layer_that_ocr_would_not_improve_stays(line):
    assert read("a.pdf", with_layer(line)).text.count(line) == 4


def test_a_badly_recognised_layer_stays_if_ocr_is_skipped_or_doubtful(monkeypatch):
    skipped = read("a.pdf", with_layer(MISREAD), strategy="fast")
    monkeypatch.setattr("docflow.reading.ocr.words.MIN_CONFIDENCE", 1)
    doubtful = read("a.pdf", with_layer(MISREAD))
    assert (skipped.text.count(MISREAD), codes(skipped)) == (4, ["ocr-skipped"])
    assert (doubtful.text.count(MISREAD), codes(doubtful)) == (4, ["ocr-doubtful"])


@pytest.mark.parametrize(("line", "is_slow"), [(MISREAD, True), (TEXT, False)])
def test_the_estimate_foresees_the_ocr_of_a_badly_recognised_layer(line, is_slow, tmp_path):
    [seconds] = reader.page_seconds(source(tmp_path, with_layer(line)))
    assert (seconds == ocr.PAGE_SECONDS) == is_slow


def test_blank_pages_and_scans_with_a_text_layer_need_no_ocr():
    def white(canvas):
        canvas.setFillGray(1)
        canvas.rect(0, 0, 600, 800, stroke=0, fill=1)

    searchable = together(SCAN, typed(TEXT, x=29, top=710, mode=3))
    reading = read("a.pdf", pdf(together(), white, searchable), strategy="fast")
    assert (len(reading.pages), reading.texts, codes(reading)) == (3, [TEXT], [])


def test_ocr_only_ignores_the_text_layer():
    data = pdf(together(SCAN, typed("Something else entirely", top=710, mode=3)))
    assert read("a.pdf", data, strategy="ocr_only").texts == [TEXT]


@pytest.mark.parametrize(
    ("name", "data"), [("a.pdf", pdf(SCAN)), ("a.png", saved(picture(TEXT)))], ids=["pdf", "png"]
)
def test_fast_warns_and_stores_the_picture(name, data):
    reading = read(name, data, strategy="fast")
    assert (reading.texts, codes(reading), len(reading.pictures)) == ([], ["ocr-skipped"], 1)


@pytest.mark.usefixtures("no_tesseract")
@pytest.mark.parametrize("pages", [None, range(2, 3)])
def test_without_tesseract_a_scan_among_digital_pages_is_a_warning(pages):
    [notice] = read("a.pdf", pdf(typed("A letter."), SCAN), pages=pages).notices
    assert notice.code == "ocr-unavailable"
    assert "apt-get install tesseract-ocr" in notice.message


@pytest.mark.usefixtures("no_tesseract")
@pytest.mark.parametrize(
    ("name", "data", "strategy"),
    [
        ("a.pdf", pdf(SCAN), "auto"),
        ("a.png", saved(picture(TEXT)), "auto"),
        ("a.pdf", pdf(typed("A letter.")), "ocr_only"),
    ],
    ids=["scan", "picture", "ocr_only"],
)
def test_without_tesseract_a_document_that_depends_on_it_fails(name, data, strategy):
    with pytest.raises(Failed, match="Tesseract") as raised:
        read(name, data, strategy=strategy)
    assert raised.value.code == "missing-program"


def test_a_language_that_is_not_installed_is_named_once_it_is_needed():
    assert read("a.pdf", pdf(typed("A letter.")), languages="eng,aze_cyrl").texts == ["A letter."]
    with pytest.raises(Failed, match=r"aze_cyrl is not .* install tesseract-ocr-aze-cyrl`"):
        read("a.pdf", pdf(SCAN), languages="eng,aze_cyrl")


def test_pages_are_read_in_parallel_in_order_and_few_at_a_time(monkeypatch, tmp_path):
    both_cores, rendered = threading.Barrier(2, timeout=30), []

    def recognize(image, recognizer):
        both_cores.wait()
        return OcrPage(Orientation(image.size), image, PageRules(), image)

    monkeypatch.setattr(parallel, "core_count", lambda: 2)
    monkeypatch.setattr(recognition, "recognize", recognize)
    task = ocr.OcrTask(lambda: rendered.append(1) or Image.new("L", (9, 9)), 9, list)
    pages = (ocr.PendingPage(number, task=task) for number in range(1, 21))
    items = ocr.run_ocr(pages, source(tmp_path, b""), lambda: True)
    assert (next(items), len(rendered)) == (Page(1), 5)
    assert list(items) == [Page(number) for number in range(2, 21)]


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "TIFF", "BMP", "WEBP"])
def test_a_picture_is_a_page_of_text(kind):
    reading = read(f"a.{kind.lower()}", saved(picture(TEXT), kind))
    assert (reading.pages, reading.texts, reading.pictures) == ([Page(1)], [TEXT], [])


@pytest.mark.parametrize("kind", ["JPEG", "TIFF"])
def test_exif_orientation_is_applied(kind):
    exif = Image.Exif()
    exif[0x0112] = 6
    data = saved(picture(TEXT).rotate(90, expand=True), kind, exif=exif, dpi=(72, 72))
    [element] = read(f"a.{kind.lower()}", data).elements
    assert element.bbox[:2] == pytest.approx((60, 87), abs=5)


@pytest.mark.parametrize("ink", ["black", "white"])
def test_text_on_a_transparent_background_is_read(ink):
    image = picture(TEXT, mode="RGBA", paper=(0, 0, 0, 0), ink=ink)
    assert read("a.png", saved(image)).texts == [TEXT]


def test_white_text_beside_a_dark_logo_on_a_transparent_background_is_read():
    image = picture(TEXT, mode="RGBA", paper=(0, 0, 0, 0), ink="white")
    ImageDraw.Draw(image).ellipse((780, 180, 860, 260), "navy")
    assert read("a.png", saved(image)).texts == [TEXT]


def test_a_fax_on_its_side_keeps_its_proportions():
    exif = Image.Exif()
    exif[0x0112] = 6
    image = picture(TEXT).resize((900, 150)).rotate(90, expand=True)
    [element] = read("a.tif", saved(image, "TIFF", exif=exif, dpi=(72, 144))).elements
    assert element.text == TEXT
    assert element.bbox[:2] == pytest.approx((30, 43), abs=3)


def test_a_cmyk_jpeg_is_read():
    assert read("a.jpg", saved(picture(TEXT).convert("CMYK"), "JPEG")).texts == [TEXT]


def test_a_photograph_with_a_preview_is_one_page_and_one_jpeg():
    image = Image.new("RGB", (64, 64), "white")
    reading = read("a.jpg", saved(image, "MPO", save_all=True, append_images=[image]))
    assert (reading.pages, [stored.kind for stored in reading.pictures]) == (
        [Page(1)],
        ["image/jpeg"],
    )


def test_an_emf_picture_keeps_its_type():
    header = struct.pack("<10i4s", 1, 88, 0, 0, 99, 49, 0, 0, 2646, 1323, b" EMF").ljust(88, b"\0")
    assert picture_element(header).picture.kind == "image/emf"


def test_sixteen_bit_samples_are_scaled():
    image = picture(TEXT).convert("I").point(lambda sample: sample * 200 + 9000).convert("I;16")
    assert read("a.png", saved(image)).texts == [TEXT]


def test_a_picture_without_text_is_stored_as_uploaded():
    data = saved(Image.radial_gradient("L"), "JPEG")
    reading = read("a.jpg", data)
    assert ([stored.data for stored in reading.pictures], reading.texts) == ([data], [])


def test_each_tiff_frame_is_a_page_and_can_be_read_alone(tmp_path):
    later = [Image.new("L", (99, 99), "white"), picture("All boards were dry.")]
    data = saved(picture(TEXT), "TIFF", save_all=True, append_images=later)
    whole = read("a.tif", data)
    assert (len(whole.pages), whole.texts) == (3, [TEXT, "All boards were dry."])
    assert read("a.tif", data, pages=range(2, 4)).items == whole.items[2:]
    assert scans.page_seconds(source(tmp_path, data)) == [ocr.PAGE_SECONDS] * 3


@pytest.mark.parametrize("action", [scans.page_seconds, lambda file: list(scans.read(file))])
@pytest.mark.parametrize(
    ("limits", "length", "message"),
    [
        ({"max_pixels": 999}, None, "max-pixels"),
        ({"max_pages": 1}, None, "max-pages"),
        ({}, 9, "damaged"),
    ],
)
def test_reading_and_estimating_reject_alike(action, limits, length, message, tmp_path):
    data = saved(Image.new("L", (9, 9)), "TIFF", save_all=True, append_images=[picture()])
    with pytest.raises(Rejected, match=message):
        action(source(tmp_path, data[:length], Limits(**limits)))


@pytest.mark.parametrize("kind", ["PNG", "JPEG", "BMP", "WEBP", "TIFF"])
@pytest.mark.parametrize("share", [0.1, 0.5])
def test_a_truncated_picture_is_corrupt(kind, share):
    data = saved(Image.effect_noise((200, 200), 60), kind)
    with pytest.raises(Rejected, match=r"does not open as a picture|frame 1 cannot be decoded"):
        read(f"a.{kind.lower()}", data[: int(len(data) * share)])


def test_a_tiff_that_lacks_its_second_frame_is_corrupt():
    data = saved(picture(TEXT), "TIFF", save_all=True, append_images=[picture(TEXT)])
    with pytest.raises(Rejected, match="frames cannot be counted"):
        read("a.tif", data[: len(data) // 2])


def test_an_embedded_picture_with_a_damaged_header_gives_a_warning():
    data = saved(Image.new("RGB", (9, 9)), "DDS")
    without_pixel_format = data[:80] + bytes(4) + data[84:]
    assert picture_element(without_pixel_format).code == "image-unreadable"
