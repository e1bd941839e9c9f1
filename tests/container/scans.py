"""Draw the scans that the image has to read."""

import random

from PIL import Image, ImageChops, ImageDraw, ImageFilter, ImageFont

from tests.support.printing import saved

AMOUNTS = {
    "Rye bread": "3.40",
    "Goat cheese": "12.85",
    "Green olives": "6.19",
    "Oat milk": "2.75",
    "Walnuts": "8.60",
    "Subtotal": "33.79",
    "Tax": "2.36",
    "Amount due": "36.15",
}
GERMAN = [
    "Größere Geräte müssen außerhalb der Küche stehen.",
    "Für Schäden an Türen und Böden haftet der Mieter.",
    "Die Schlüssel liegen während der Ferien im Büro.",
]
RUSSIAN = [
    "Счётчик воды находится за кухонной дверью.",
    "Показания нужно передавать каждый месяц.",
    "Ключи от подвала хранятся у дежурного.",
]


def faded_receipt():
    """A blurred and grainy JPEG, which Tesseract alone cannot read."""
    image = Image.new("L", (520, 520), 225)
    draw, font = ImageDraw.Draw(image), ImageFont.truetype("LiberationMono-Regular.ttf", 22)
    draw.text((260, 40), "ORCHARD LANE GROCERS", 150, font, "mm")
    for row, (label, amount) in enumerate(AMOUNTS.items()):
        draw.text((40, 110 + 40 * row), label, 150, font, "lm")
        draw.text((480, 110 + 40 * row), amount, 150, font, "rm")
    draw.text((260, 470), "Thank you for your visit", 150, font, "mm")
    noise = Image.frombytes("L", image.size, random.Random(1).randbytes(image.width * image.height))
    grain = noise.point(lambda level: level // 10)
    return saved(ImageChops.subtract(image.filter(ImageFilter.GaussianBlur(1.2)), grain), "JPEG")


def clean_scan(lines):
    image = Image.new("L", (1400, 400), 255)
    font = ImageFont.truetype("LiberationSans-Regular.ttf", 42)
    ImageDraw.Draw(image).multiline_text((100, 100), "\n".join(lines), 0, font, spacing=20)
    return saved(image)
