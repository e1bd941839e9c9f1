"""Large documents of seeded, meaningless prose."""

import random
from copy import deepcopy
from datetime import date, timedelta
from io import BytesIO

import docx
import xlsxwriter
from PIL import Image, ImageDraw, ImageFont

from tests.support.printing import pdf, saved, together, typed

WORDS = (
    *("the", "orchard", "lies", "on", "southern", "slope", "of", "hill", "above", "old", "road"),
    *("and", "is", "not", "watered", "before", "harvest", "when", "apples", "ripen", "slowly"),
)
HEADER = ("Order", "Date", "Customer", "Note", "Count", "Price")


def sentence(chance, words=13):
    return " ".join(chance.choices(WORDS, k=words)).capitalize() + "."


def digital_pdf(path, pages):
    chance = random.Random(1)

    def page():
        paragraphs = (
            typed(*(sentence(chance) for _ in range(8)), top=top) for top in range(140, 700, 120)
        )
        return together(typed(sentence(chance, 3)[:-1], top=110, size=18), *paragraphs)

    path.write_bytes(pdf(*(page() for _ in range(pages))))


def scan(path, pages):
    """A PDF or TIFF, by its name: A4 at 200 dots an inch, 40 lines a page. Returns its text."""
    chance, font = random.Random(1), ImageFont.load_default(30)
    texts = ["\n".join(sentence(chance) for _ in range(40)) for _ in range(pages)]

    def page(text):
        image = Image.new("L", (1654, 2339), "white")
        ImageDraw.Draw(image).multiline_text((150, 200), text, "black", font, spacing=18)
        return image.convert("1", dither=Image.Dither.NONE)

    first, *rest = map(page, texts)
    first.save(path, dpi=(200, 200), save_all=True, append_images=rest)
    return "\n".join(texts)


def orders(count):
    chance = random.Random(1)
    for number in range(count):
        day = date(2020, 1, 1) + timedelta(number % 2000)
        customer, price = f"Customer {number % 9000}", chance.randrange(100_000) / 100
        yield number, day, customer, sentence(chance, 4), chance.randrange(100), price


def workbook(path, rows):
    settings = {"constant_memory": True, "default_date_format": "yyyy-mm-dd"}
    with xlsxwriter.Workbook(path, settings) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEADER)
        for number, order in enumerate(orders(rows), 1):
            sheet.write_row(number, 0, order)


def csv(path, rows):
    with path.open("w") as file:
        print(*HEADER, sep=",", file=file)
        file.writelines(",".join(map(str, order)) + "\n" for order in orders(rows))


def word(path, paragraphs, pictures):
    """Each picture is a megabyte of noise."""
    chance, document = random.Random(1), docx.Document()
    for _ in range(pictures):
        noise = Image.frombytes("L", (1000, 1000), chance.randbytes(10**6))
        document.add_picture(BytesIO(saved(noise)))
    last = document.add_paragraph("First.")._p
    for _ in range(paragraphs):
        last.addprevious(deepcopy(last))
        last[0][0].text = " ".join(sentence(chance) for _ in range(5))
    document.save(path)
