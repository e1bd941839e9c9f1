"""The photographs and drawings on a scanned page are stored, with the real Tesseract."""

from io import BytesIO

import pytest
from PIL import Image, ImageDraw, ImageFont

from tests.support.printing import pdf, saved, scanned
from tests.support.reading import read

ABOVE, BELOW = "The timber arrived on the morning train.", "All boards were dry and straight."


def letter():
    """Two lines with a red drawing between them, and an empty frame beside that."""
    image = Image.new("RGB", (900, 520), "white")
    draw = ImageDraw.Draw(image)
    for top, text in ((40, ABOVE), (440, BELOW)):
        draw.text((60, top), text, "black", ImageFont.load_default(28))
    draw.polygon([(100, 360), (230, 140), (360, 360)], "red")
    draw.rectangle((520, 140, 820, 360), outline="black", width=2)
    return image


@pytest.mark.parametrize(
    ("name", "data", "scale"),
    [("a.png", saved(letter()), 1), ("a.pdf", pdf(scanned(letter())), 0.48)],
    ids=["upload", "pdf"],
)
def test_a_drawing_is_stored_in_colour_in_its_place(name, data, scale):
    above, drawing, below = read(name, data).elements
    assert (above.text, below.text) == (ABOVE, BELOW)
    assert [edge / scale for edge in drawing.bbox] == pytest.approx([100, 140, 360, 360], abs=8)
    stored = Image.open(BytesIO(drawing.picture.data))
    centre = stored.getpixel((stored.width // 2, stored.height // 2))
    assert centre == pytest.approx((255, 0, 0), abs=5)
