"""Under `describe-images`, a PDF's vector charts and diagrams are pictures."""

from io import BytesIO

import pytest
from PIL import Image

from docflow.model.elements import Element
from docflow.reading.pdf import reader
from tests.support.printing import pdf, source, together, typed

ABOVE = typed("Boats passed through the lock all year, and most of them came in summer.", top=100)
BELOW = typed("The keeper expects more of them next year, when the new gates open.", top=500)
LABEL = typed("Boats", x=180, top=414)


def bars(canvas):
    canvas.line(100, 400, 300, 400)
    canvas.setFillColorRGB(1, 0, 0)
    for index, height in enumerate((150, 60, 30)):
        canvas.rect(110 + 60 * index, 400, 40, height, stroke=0, fill=1)
    canvas.setFillColorRGB(0, 0, 0)


def line_chart(canvas):
    canvas.lines([(100, 400, 300, 400), (100, 400, 100, 550), (100, 400, 300, 550)])


def framed_note(canvas):
    canvas.roundRect(60, 400, 400, 150, 10)
    typed("Keep the gates shut.", top=300)(canvas)


def ruled_table(canvas):
    canvas.grid([100, 200, 300], [400, 450, 500, 550])
    for top in (280, 330, 380):
        typed("Lock", x=110, top=top)(canvas)
        typed("12", x=210, top=top)(canvas)


def read(folder, *drawings, **options):
    data = pdf(together(*drawings))
    items = reader.read(source(folder, data, strategy="fast", **options))
    return [item for item in items if isinstance(item, Element)]


@pytest.mark.parametrize("chart", [bars, line_chart])
def test_a_chart_is_a_picture_before_its_labels_and_the_text_is_unchanged(tmp_path, chart):
    above, figure, *rest = read(tmp_path, ABOVE, chart, LABEL, BELOW, describe_images=True)

    assert [above, *rest] == read(tmp_path, ABOVE, chart, LABEL, BELOW)
    assert (figure.bbox, rest[0].text) == (pytest.approx((97, 247, 303, 420), abs=1), "Boats")


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_chart_is_drawn_upright_on_a_page_that_is_shown_turned(tmp_path, degrees):
    def turn(canvas):
        canvas.setPageSize((800, 800))
        canvas.setPageRotation(degrees)

    elements = read(tmp_path, turn, ABOVE, bars, LABEL, BELOW, describe_images=True)

    (image,) = (Image.open(BytesIO(each.picture.data)) for each in elements if each.picture)
    corners = [image.getpixel((x, 100)) for x in (200, 1000)]
    assert corners == [(255, 0, 0), (255, 255, 255)]


@pytest.mark.parametrize("drawing", [framed_note, ruled_table])
def test_frames_and_rules_around_text_are_no_picture(tmp_path, drawing):
    assert not [e for e in read(tmp_path, ABOVE, drawing, describe_images=True) if e.picture]
