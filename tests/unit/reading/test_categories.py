"""One classifier types the paragraphs of every format."""

from io import BytesIO

import pptx
import pytest

from docflow.text.classify import classify
from tests.support.office import word_file, workbook_file
from tests.support.printing import pdf, typed
from tests.support.reading import read


def slide(text):
    deck = pptx.Presentation()
    deck.slides.add_slide(deck.slide_layouts[6]).shapes.add_textbox(0, 0, 10**6, 10**6).text = text
    deck.save(file := BytesIO())
    return file.getvalue()


FORMATS = {
    "a.txt": str,
    "a.html": "<meta charset=utf-8><p>{}</p>".format,
    "a.docx": word_file,
    "a.pptx": slide,
    "a.xlsx": lambda text: workbook_file([text]),
    "a.pdf": lambda text: pdf(typed(text)),
}


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("The shed is open again.", "NarrativeText"),
        ("Opening hours", "UncategorizedText"),
        ("- milk", "ListItem"),
        ("3. Burn nothing", "ListItem"),
        ("Table 2: Rents by year", "FigureCaption"),
        ("Springfield, IL 62701", "Address"),
        ("ada@example.org", "EmailAddress"),
    ],
)
def test_a_line_gets_the_same_category_in_every_format(text, category):
    found = {name: read(name, write(text)).elements[0].category for name, write in FORMATS.items()}

    assert found == dict.fromkeys(FORMATS, category)


@pytest.mark.parametrize(
    ("text", "category", "marker", "content"),
    [
        ("• Hens", "ListItem", "", "Hens"),
        ("  2) Hens", "ListItem", "  2) ", "Hens"),
        ("○ Yes ● No", "UncategorizedText", "", "○ Yes ● No"),
        ("-5 degrees", "UncategorizedText", "", "-5 degrees"),
    ],
)
def test_only_a_bullet_is_dropped(text, category, marker, content):
    element = classify(text)

    assert (element.category, element.marker, element.content) == (category, marker, content)


@pytest.mark.parametrize(
    ("text", "is_prose"),
    [
        ("Rent is due in April.[12]", True),
        ("She said, “not here.”", True),
        ("Tenants must do the following:", True),
        ("家賃は四月に支払う。", True),
        ("किराया अप्रैल में देय है।", True),
        ("one two three four five six seven eight nine ten eleven twelve thirteen", True),
        ("DO NOT OPEN THE GATE. THE DOG IS LOOSE", True),
        ("Smith And Sons Ltd.", False),
        ("1,200.50 3,400.10 5,600.75 p.a.", False),
        ("Invoice, No 12345", False),
    ],
)
def test_prose_is_told_from_labels_and_figures(text, is_prose):
    assert classify(text).category == ("NarrativeText" if is_prose else "UncategorizedText")
