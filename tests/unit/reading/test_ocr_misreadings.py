"""What a recogniser gets wrong without knowing it, and how that is put right or warned of."""

from dataclasses import replace

import pytest
from PIL import Image, ImageDraw, ImageFont

from docflow.reading.ocr import recognition
from docflow.reading.ocr.imaging.deskew import Orientation
from docflow.reading.ocr.imaging.projection import binarize
from docflow.reading.ocr.imaging.rules import PageRules
from docflow.reading.ocr.page import OcrPage
from docflow.reading.ocr.recognizers import legibility, lookalikes, missed_words
from docflow.reading.ocr.recognizers.recognizer import Recognizer
from docflow.reading.ocr.structure import symbols
from docflow.reading.ocr.words import OcrWord, split_lines
from docflow.text import prose
from tests.unit.reading.test_ocr_recognizers import blurred

SENTENCE = "Members must never leave the gate open"


def join_words(words):
    return prose.join_lines(" ".join(word.text for word in line) for line in split_lines(words))


class Sheet:
    """An image, and the words that a perfect recogniser would read in it."""

    def __init__(self):
        self.image = Image.new("L", (900, 240), "white")
        self.draw = ImageDraw.Draw(self.image)

    def write(self, text, x=40, y=70, size=30, ink=0):
        font = ImageFont.truetype("LiberationSans-Regular.ttf", size)
        words = []
        for word in text.split():
            self.draw.text((x, y), word, ink, font, "ls")
            left, top, right, bottom = self.draw.textbbox((x, y), word, font, "ls")
            words.append(OcrWord(word, (left, top, right, bottom), 0.96, (0, y - 30, 900, y + 8)))
            x = right + size // 3
        return words

    def separate(self, words):
        page = OcrPage(Orientation(self.image.size), self.image, PageRules(), self.image, words)
        legible, unread = legibility.separate(page)
        return join_words(legible), len(unread)


@pytest.fixture
def sheet():
    return Sheet()


@pytest.mark.parametrize(
    ("text", "confidence", "inset", "expected"),
    [
        ("never", 0.95, 0, "never"),
        ("sewer", 0.78, 0, "\ufffd"),
        ("eve", 0.99, 16, "\ufffd"),
        ("™", 0.88, 30, "\ufffd"),
    ],
)
def test_a_blurred_word_is_kept_only_if_all_of_it_is_sure(sheet, text, confidence, inset, expected):
    words = sheet.write(SENTENCE)
    x0, y0, x1, y1 = words[2].box
    blurred(sheet.image, (x0 - 5, y0 - 8, x1 + 5, y1 + 8), 3)
    words[2] = OcrWord(text, (x0 + inset, y0, x1 - inset, y1), confidence, words[2].line)
    assert sheet.separate(words) == (SENTENCE.replace("never", expected), expected != "never")


def test_a_long_phrase_with_no_sure_word_is_gibberish(sheet):
    words = sheet.write(SENTENCE)
    words += [replace(w, confidence=0.5) for w in sheet.write("MAAN Vy AAD ATIN jATA NX", y=140)]
    assert sheet.separate(words) == (SENTENCE, 1)


def test_a_page_that_reads_badly_throughout_keeps_only_what_is_sure(sheet):
    words = sheet.write("Page one")
    words += [replace(w, confidence=0.65) for w in sheet.write("elmdm uum hmdh huumgumm", y=140)]
    assert sheet.separate(words) == ("Page one", 1)


def test_a_word_whose_box_is_too_small_is_not_read_twice(sheet):
    words = sheet.write("Members must pay 90 each year")
    x0, y0, _, y1 = words[3].box
    words[3] = replace(words[3], box=(x0 + 15, y0, x0 + 16, y1))
    assert missed_words.recover(words, sheet.image, "eng") == words


def test_a_misread_check_box_does_not_take_its_label_with_it(sheet):
    words = sheet.write(SENTENCE)
    box, label = sheet.write("L_] No", y=140)
    assert sheet.separate([*words, replace(box, confidence=0.04), label])[0].endswith(" No")


def test_a_row_of_specks_is_not_unread_print(sheet):
    words = sheet.write(SENTENCE)
    for index in range(30):
        x, y = 100 + 14 * index, 130 + index * 7 % 20
        sheet.draw.rectangle((x, y, x + 1, y + 1), 0)
    assert sheet.separate(words) == (SENTENCE, 0)


def test_tesseract_alone_reads_grey_print_among_black(sheet, tmp_path):
    sheet.write(SENTENCE)
    sheet.write("Goods are not returnable", y=130, ink=190)
    sheet.write(SENTENCE, y=190)
    page = recognition.recognize(sheet.image, Recognizer("eng", tmp_path))
    assert join_words(page.words) == f"{SENTENCE} Goods are not returnable {SENTENCE}"
    assert not page.unread


def test_a_short_grey_word_is_not_lost(sheet):
    words = sheet.write(SENTENCE)
    sheet.write("Paid", y=140, size=24, ink=170)
    assert join_words(missed_words.recover(words, sheet.image, "eng")) == f"{SENTENCE} Paid"


def test_a_label_is_read_apart_from_its_check_box(sheet):
    words = sheet.write(SENTENCE)
    sheet.draw.rectangle((40, 114, 68, 142), outline=0, width=2)
    (label,) = sheet.write("No", 80, 140)
    merged = replace(label, text="[No", box=(40, 114, label.box[2], 143), confidence=0.2)
    assert missed_words.recover([*words, merged], sheet.image, "eng")[-1].text == "No"


def test_a_tick_that_was_read_as_a_letter_is_a_tick(sheet):
    words = sheet.write(SENTENCE, 90)
    sheet.draw.rectangle((40, 44, 68, 72), outline=0, width=2)
    sheet.draw.line((47, 58, 52, 65, 61, 51), 0, 3)
    tick = OcrWord("J", (46, 50, 63, 67), 0.9, words[0].line)
    assert (
        join_words(symbols.read_symbols(binarize(sheet.image), [tick, *words])) == f"☒ {SENTENCE}"
    )


def test_a_title_beside_small_print_is_not_split(sheet):
    (title,) = sheet.write("INVOICE", size=60)
    x0, y0, x1, y1 = title.box
    parts = [("l", x0, x0 + 12), ("NVOICE", x0 + 16, x1)]
    words = [OcrWord(text, (left, y0, right, y1), 0.8, title.line) for text, left, right in parts]
    words += sheet.write("Northwind Ltd", 600, size=24)
    revised = missed_words.revise_large_print(words, sheet.image, "eng")
    assert join_words(revised) == "INVOICE Northwind Ltd"


def test_a_bar_is_a_capital_i_only_on_the_baseline(sheet):
    words = sheet.write("so I think so | and more")
    words[1] = replace(words[1], text="|")
    assert join_words(lookalikes.settle(words)) == "so I think so | and more"


def test_greek_words_have_only_greek_letters(sheet):
    settled = lookalikes.settle(sheet.write("O δρόμος \u00b5ένει κλειστός 5 \u00b5m"))
    assert join_words(settled) == "\u039f δρόμος \u03bcένει κλειστός 5 \u00b5m"
