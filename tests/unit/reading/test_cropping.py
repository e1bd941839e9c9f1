from io import BytesIO

import docx
import openpyxl
import pptx
import pytest
from lxml import etree
from openpyxl.drawing.image import Image as SheetImage
from PIL import Image

from docflow.model.options import Limits
from tests.support.decks import PLACE, A, add_slide, saved, slides
from tests.support.metafiles import read_pasted
from tests.support.office import saved_as
from tests.support.reading import read

RED, BLUE = (255, 0, 0), (0, 0, 255)


def picture(kind="PNG", **settings):
    """A picture of 64 by 32 pixels, with a red left half and a blue right half."""
    image = Image.new("RGB", (64, 32), RED)
    image.paste(BLUE, (32, 0, 64, 32))
    image.save(file := BytesIO(), kind, **settings)
    return file.getvalue()


def stored(reading):
    """The size and the colours of the one picture."""
    [found] = reading.pictures
    image = Image.open(BytesIO(found.data)).convert("RGB")
    assert image.size == (found.width, found.height)
    return image.size, {colour for _, colour in image.getcolors()}


def deck_with(data, **crops):
    deck = pptx.Presentation()
    shape = add_slide(deck).shapes.add_picture(BytesIO(data), *PLACE)
    for side, share in crops.items():
        setattr(shape, f"crop_{side}", share)
    return deck


def document_with_left_half():
    document = docx.Document()
    document.add_picture(BytesIO(picture()))
    document.element.find(f".//{A}blip").addnext(etree.Element(A + "srcRect", r="50000"))
    return document


def workbook_with_left_half(monkeypatch):
    drawing = openpyxl.drawing.spreadsheet_drawing.SpreadsheetDrawing
    uncropped = drawing._picture_frame

    def cropped(*arguments):
        frame = uncropped(*arguments)
        frame.blipFill.srcRect = openpyxl.drawing.fill.RelativeRect(r=50000)
        return frame

    monkeypatch.setattr(drawing, "_picture_frame", cropped)
    workbook = openpyxl.Workbook()
    workbook.active.add_image(SheetImage(BytesIO(picture())), "A1")
    return workbook


@pytest.mark.parametrize("extension", ["pptx", "ppt", "odp", "docx", "doc", "odt", "rtf", "xlsx"])
def test_only_the_part_that_is_shown_is_stored(tmp_path, monkeypatch, extension):
    if extension in ("pptx", "ppt", "odp"):
        path, document = tmp_path / "a.pptx", deck_with(picture(), right=0.5)
    elif extension == "xlsx":
        path, document = tmp_path / "a.xlsx", workbook_with_left_half(monkeypatch)
    else:
        path, document = tmp_path / "a.docx", document_with_left_half()
    path.write_bytes(saved(document))
    reading = read(path if path.suffix[1:] == extension else saved_as(path, extension))
    assert (stored(reading), reading.notices) == (((32, 32), {RED}), [])


@pytest.mark.parametrize("crop", ['cropleft="32768f"', 'cropleft=".5"', 'cropleft="50%"'])
def test_a_vml_picture_is_cropped(crop):
    assert stored(read_pasted(picture("GIF"), crop)) == ((32, 32), {BLUE})


def test_a_fill_that_overhangs_its_shape_is_cropped():
    deck = deck_with(picture())
    deck.slides[0].element.find(f".//{A}fillRect").set("l", "-100000")
    assert stored(slides(deck)) == ((32, 32), {BLUE})


@pytest.mark.parametrize(
    ("crops", "hidden"),
    [({}, "drop"), ({"left": -0.2}, "drop"), ({"left": 0.001}, "drop"), ({"left": 0.5}, "keep")],
)
def test_a_picture_that_loses_nothing_keeps_its_bytes(crops, hidden):
    data = picture("JPEG")
    assert slides(deck_with(data, **crops), hidden=hidden).pictures[0].data == data


def test_a_cropped_jpeg_stays_one_and_loses_its_metadata():
    exif = Image.Exif()
    exif[0x10E] = "whole scene"
    data = picture("JPEG", exif=exif, comment="whole scene", xmp=b"whole scene")
    [found] = slides(deck_with(data, top=0.25)).pictures
    assert (found.kind, found.width, found.height) == ("image/jpeg", 64, 24)
    assert b"whole scene" not in found.data


def test_a_cropped_picture_with_too_many_pixels_is_not_stored():
    reading = slides(deck_with(picture(), right=0.5), limits=Limits(max_pixels=1000))
    assert (reading.pictures, reading.notices[0].code) == ([], "hidden-content")
