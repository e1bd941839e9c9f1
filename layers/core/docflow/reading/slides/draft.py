"""The repaired deck that unstructured partitions, to type the paragraphs whose role is unknown."""

from io import BytesIO
from itertools import islice

import pptx
from pptx.util import Emu
from unstructured.partition.pptx import partition_pptx

from docflow.model.elements import Category
from docflow.reading.ooxml.blocks import Paragraph
from docflow.reading.partitioning.elements import NO_LANGUAGE_DETECTION, text_element

_BLANK_LAYOUT = 6
# python-pptx searches a shape's paragraphs whenever it adds one.
_PARAGRAPHS_IN_A_SHAPE = 200


def partition(paragraphs: list[Paragraph]) -> None:
    if not paragraphs:
        return
    deck = pptx.Presentation()
    shapes = deck.slides.add_slide(deck.slide_layouts[_BLANK_LAYOUT]).shapes
    lines = (" ".join(paragraph.text.split()) for paragraph in paragraphs)
    while batch := list(islice(lines, _PARAGRAPHS_IN_A_SHAPE)):
        shapes.add_textbox(Emu(0), Emu(0), Emu(1), Emu(1)).text = "\n".join(batch)
    file = BytesIO()
    deck.save(file)
    answers = partition_pptx(file=file, languages=NO_LANGUAGE_DETECTION, unique_element_ids=True)
    for paragraph, answer in zip(paragraphs, answers, strict=True):
        category = text_element(answer).category
        # unstructured takes any short line for a title; a slide says which one is its title.
        paragraph.category = Category.UNCATEGORIZED_TEXT if category is Category.TITLE else category
