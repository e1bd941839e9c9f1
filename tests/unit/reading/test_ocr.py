"""Scanned pages and uploaded pictures, through the real tesseract."""

import threading

import pytest
from PIL import Image, ImageDraw

from docflow.model.elements import Page
from docflow.model.errors import Failed, Rejected
from docflow.model.options import Limits
from docflow.reading import ocr, scans
from docflow.reading.ocr import recognition
from docflow.reading.ocr.pose import Pose
from tests.support.printing import pdf, picture, saved, scanned, source, together, typed
from tests.support.reading import read

TEXT = "The timber arrived on the morning train."
SCAN = scanned(picture(TEXT))


@pytest.fixture
def no_tesseract(monkeypatch):
    monkeypatch.setattr("shutil.which", lambda command: None)


def codes(reading):
    return [notice.code for notice in reading.notices]


def test_recognised_text_has_a_box_in_points():
    [element] = read("a.pdf", pdf(SCAN)).elements
    assert element.text == TEXT
    assert element.bbox[:2] == pytest.approx((29, 42), abs=3)


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_picture_is_read(degrees):
    image = picture(TEXT, "All boards were dry and straight.").rotate(degrees, expand=True)
    reading = read("a.png", saved(image))
    assert " ".join(reading.texts) == TEXT + " All boards were dry and straight."
    assert codes(reading) == []


def test_text_in_ruled_boxes_is_read():
    image = picture("Harbour line", "Hill line")
    for box in [(40, 74, 400, 120), (40, 120, 400, 166), (400, 74, 800, 120), (400, 120, 800, 166)]:
        ImageDraw.Draw(image).rectangle(box, outline="black")
    assert read("a.png", saved(image)).rows == [["Harbour line", ""], ["Hill line", ""]]


def test_a_stamp_on_a_scan_is_said_once():
    reading = read("a.pdf", pdf(together(SCAN, typed("Filed 417", top=790, size=8))))
    assert reading.texts == [TEXT, "Filed 417"]


def test_a_garbled_layer_is_replaced():
    garbled = typed(
        *["Wkh wlpehu duulyhg rq wkh pruqlqj wudlq dqg zdv vwdfnhg"] * 9, top=665, mode=3
    )
    data = pdf(together(SCAN, garbled))
    assert read("a.pdf", data).texts == [TEXT]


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


def test_pages_are_read_side_by_side_in_order_and_few_at_a_time(monkeypatch, tmp_path):
    both_cores, rendered = threading.Barrier(2, timeout=30), []

    def recognise(image, languages):
        both_cores.wait()
        return recognition.Recognition(Pose(image.size))

    monkeypatch.setattr(ocr, "_cores", lambda: 2)
    monkeypatch.setattr(recognition, "recognise", recognise)
    scan = ocr.Scan(lambda: rendered.append(1) or Image.new("L", (9, 9)), 9, list)
    drafts = (ocr.Draft(number, scan=scan) for number in range(1, 21))
    items = ocr.finished(drafts, source(tmp_path, b"").options, lambda: True)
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
def test_text_on_a_transparent_ground_is_read(ink):
    image = picture(TEXT, mode="RGBA", paper=(0, 0, 0, 0), ink=ink)
    assert read("a.png", saved(image)).texts == [TEXT]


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
