"""Small PDFs and scans, made to order."""

from io import BytesIO

from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from docflow.model.options import Limits, Options
from docflow.reading.source import Source

WIDTH, HEIGHT = 600, 800


def pdf(*pages, **settings):
    """Each page is a function that draws on a reportlab canvas."""
    data = BytesIO()
    canvas = Canvas(data, pagesize=(WIDTH, HEIGHT), **settings)
    for draw in pages:
        draw(canvas)
        canvas.showPage()
    canvas.save()
    return data.getvalue()


def typed(*lines, x=72, top=200, size=11, font="Helvetica", mode=0):
    def draw(canvas):
        text = canvas.beginText(x, HEIGHT - top)
        text.setFont(font, size)
        text.setTextRenderMode(mode)
        text.textLines(list(lines), trim=0)
        canvas.drawText(text)

    return draw


def together(*drawings):
    return lambda canvas: [draw(canvas) for draw in drawings]


def picture(*lines, mode="L", paper="white", ink="black"):
    image = Image.new(mode, (900, 300), paper)
    font = ImageFont.load_default(32)
    ImageDraw.Draw(image).multiline_text((60, 80), "\n".join(lines), ink, font, spacing=14)
    return image


def scanned(image):
    """A page of the image's shape at 150 dots an inch, filled by it."""

    def draw(canvas):
        size = image.width * 0.48, image.height * 0.48
        canvas.setPageSize(size)
        canvas.drawImage(ImageReader(image), 0, 0, *size)

    return draw


def saved(image, kind="PNG", **settings):
    image.save(data := BytesIO(), kind, **settings)
    return data.getvalue()


def source(folder, data, limits=None, **options):
    (path := folder / "upload").write_bytes(data)
    return Source(path, "upload", folder, Options(**options), limits or Limits())
