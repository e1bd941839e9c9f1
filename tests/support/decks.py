"""Build small decks with python-pptx, and read them."""

from io import BytesIO

from pptx.util import Pt

from tests.support.reading import read

A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"
TITLE_AND_CONTENT, COMPARISON, BLANK, PICTURE_AND_CAPTION = 1, 4, 6, 8
PLACE = (Pt(10), Pt(20), Pt(100), Pt(50))


def add_slide(deck, layout=BLANK):
    return deck.slides.add_slide(deck.slide_layouts[layout])


def add_text(shapes, text, x=10, y=20):
    shape = shapes.add_textbox(Pt(x), Pt(y), Pt(100), Pt(50))
    shape.text = text
    return shape


def saved(deck):
    file = BytesIO()
    deck.save(file)
    return file.getvalue()


def slides(deck, **options):
    return read("talk.pptx", saved(deck), **options)
