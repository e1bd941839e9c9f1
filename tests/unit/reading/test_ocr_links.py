"""Links stay on a PDF's text when OCR replaces it."""

import pytest

from docflow.model.elements import Category, Element, Span
from docflow.reading.ocr import scheduler
from docflow.reading.ocr.recognition import OcrText
from tests.support.printing import pdf, together, typed
from tests.support.reading import read

URL = "https://example.org/tides"


@pytest.mark.parametrize("own", ["See the tide tables today.", "See the t1de tab1es today."])
def test_a_link_moves_to_the_recognised_words_in_its_place(own, monkeypatch):
    text = "See the tide tables today."
    boxes = (72, 190, 220, 203), (72, 400, 220, 413)
    recognized = [Element(Category.NARRATIVE_TEXT, text, bbox=box) for box in boxes]
    monkeypatch.setattr(scheduler, "_read_page", lambda *_: (OcrText(recognized, [], False), []))
    data = pdf(together(typed(own), lambda canvas: canvas.linkURL(URL, (112, 597, 168, 611))))
    linked, elsewhere = read("a.pdf", data, strategy="ocr_only").elements
    assert linked.content == (Span("See the "), Span("tide tables", href=URL), Span(" today."))
    assert elsewhere.content == text
