"""The layout of a scanned page. The pages are drawn here, with the words that OCR would give."""

from dataclasses import replace

import pytest
from PIL import Image, ImageDraw, ImageFont

from docflow.model import geometry
from docflow.reading.ocr.imaging.components import find_components
from docflow.reading.ocr.imaging.deskew import Orientation
from docflow.reading.ocr.imaging.rules import PageRules
from docflow.reading.ocr.page import OcrPage
from docflow.reading.ocr.structure.page_layout import lay_out
from docflow.reading.ocr.words import OcrWord

SIZE, PITCH = 20, 26
LEFT = [
    "The committee met in the old boathouse",
    "and went through the accounts for the",
    "season, which were found to be in order",
    "by all of those who had come along.",
]
RIGHT = [
    "Members are reminded that the gate has",
    "to be locked after dusk, and that any",
    "trailers left on the grass will be moved",
    "to the upper field behind the church.",
]


class Scan:
    """An A4 page whose lines are in the order in which they were printed."""

    def __init__(self, size=(1000, 1414)):
        self.image = Image.new("L", size, "white")
        self.draw = ImageDraw.Draw(self.image)
        self.words = []

    def print(self, text, x, y, size=SIZE, is_bold=False, confidence=0.95, ink=0):
        font, found = ImageFont.load_default(size), []
        style = {"font": font, "anchor": "ls", "stroke_width": 0.7 * is_bold}
        for word in text.split():
            self.draw.text((x, y), word, ink, **style)
            found.append((word, self.draw.textbbox((x, y), word, **style)))
            x += font.getlength(word) + size / 3
        line = geometry.union(box for _, box in found)
        self.words += [OcrWord(word, box, confidence, line) for word, box in found]

    def paragraph(self, lines, x, y):
        for index, line in enumerate(lines):
            self.print(line, x, y + index * PITCH)

    def read_across(self):
        """Join the lines of each row, as Tesseract does when it misses a gutter."""
        rows = {}
        for word in sorted(self.words, key=lambda word: word.box):
            rows.setdefault(round((word.line[1] + word.line[3]) / 2 / PITCH), []).append(word)
        self.words = [
            replace(word, line=geometry.union(word.box for word in row))
            for _, row in sorted(rows.items())
            for word in row
        ]

    def misread(self, text, box):
        self.words.append(OcrWord(text, box, 0.5, box))

    def box(self, style, x, y):
        """Draw a check box that stands on the baseline `y`, and return its place."""
        box = x, y - 19, x + 22, y + 3
        if style in ("radio", "chosen"):
            self.draw.ellipse(box, None, 0, 2)
        else:
            self.draw.rectangle(box, 0 if style == "filled" else None, 0, 2)
        strokes = {
            "cross": [box, (x, y + 3, x + 22, y - 19)],
            "tick": [(x + 5, y - 8, x + 10, y - 2, x + 17, y - 14)],
            "overshoot": [(x + 3, y - 10, x + 9, y - 1, x + 30, y - 30)],
        }
        for stroke in strokes.get(style, ()):
            self.draw.line(stroke, 0, 2)
        if style == "chosen":
            self.draw.ellipse((x + 6, y - 13, x + 16, y - 3), 0)
        return box

    @property
    def elements(self):
        page = OcrPage(
            Orientation(self.image.size), self.image, PageRules(), self.image, self.words
        )
        return lay_out(page, self.image.width)

    @property
    def texts(self):
        return [element.text for element in self.elements]

    @property
    def headings(self):
        return [(e.text, e.level) for e in self.elements if e.category == "Title"]


@pytest.mark.parametrize("is_read_across", [False, True])
def test_columns_are_read_in_turn_whatever_the_recognisers_order(is_read_across):
    scan = Scan()
    scan.print("Coming Events", 400, 250, 28, is_bold=True)
    for x, heading, lines in ((100, "Accounts", LEFT), (540, "Security", RIGHT)):
        scan.print(heading, x, 310, is_bold=True)
        scan.paragraph(lines, x, 345)
    if is_read_across:
        scan.words.sort(key=lambda word: (word.line[1] // PITCH, word.line))
    assert scan.texts == ["Coming Events", "Accounts", " ".join(LEFT), "Security", " ".join(RIGHT)]


def test_short_lines_beside_a_column_are_not_read_into_it():
    scan = Scan()
    scan.paragraph(LEFT, 100, 318)
    scan.paragraph(["Apples", "Beans", "Celery", "Kale"], 500, 318)
    scan.read_across()
    assert " ".join(scan.texts) == " ".join(LEFT) + " Apples Beans Celery Kale"


def test_a_speck_does_not_bridge_a_gutter():
    scan = Scan()
    scan.paragraph(LEFT, 100, 318)
    scan.paragraph(RIGHT, 502, 318)
    scan.print("'", 488, 318)
    scan.read_across()
    assert " ".join(scan.texts).replace("' ", "") == " ".join(LEFT + RIGHT)


def test_a_number_that_ends_a_paragraph_is_no_value_of_the_column_before():
    scan = Scan()
    scan.print("Visitors", 100, 300 + 3 * PITCH)
    scan.paragraph(lines := [*RIGHT[:3], "1998."], 540, 300)
    assert sorted(scan.texts) == [" ".join(lines), "Visitors"]


def test_line_numbers_in_a_gutter_come_after_both_columns():
    scan = Scan()
    left, right = LEFT[:3] * 7, RIGHT[:3] * 7
    scan.paragraph(left, 100, 318)
    scan.paragraph(right, 515, 318)
    for number in (5, 10, 15, 20):
        scan.print(str(number), 482, 318 + (number - 1) * PITCH, 16)
    scan.read_across()
    assert " ".join(scan.texts) == " ".join([*left, *right, "5 10 15 20"])


def test_a_dash_with_no_ink_is_dropped():
    scan = Scan()
    scan.print("Open - daily", 100, 300)
    scan.misread("_", (400, 285, 420, 305))
    assert scan.texts == ["Open - daily"]


def test_a_headings_level_comes_from_its_number_and_its_size():
    scan = Scan()
    expected = [("Harbour Rules", 1), ("2 Moorings", 2), ("2.1 Fees", 3), ("Visitors", 3)]
    for index, (text, level) in enumerate(expected):
        scan.print(text, 100, 300 + 200 * index, 36 if level == 1 else SIZE, is_bold=level > 1)
        scan.paragraph(LEFT, 100, 345 + 200 * index)
    assert scan.headings == expected


@pytest.mark.parametrize("last_line", ["on a summer course.", "Jiggly (pygmy) quay.", "in time."])
def test_a_lines_letters_do_not_change_its_size(last_line):
    scan = Scan()
    scan.paragraph([*LEFT[:3], last_line], 100, 300)
    assert scan.texts == [" ".join([*LEFT[:3], last_line])]


def test_large_doubtful_words_are_no_heading():
    scan = Scan()
    scan.print("Bhi NYx", 100, 300, 40, confidence=0.5)
    scan.paragraph(LEFT, 100, 350)
    assert (scan.texts[0], scan.headings) == ("Bhi NYx", [])


def test_large_print_in_a_figure_is_no_heading():
    scan = Scan()
    scan.print("Shop signs", 100, 260, is_bold=True)
    scan.paragraph(LEFT, 100, 300)
    scan.print("BAKERY", 300, 480, 50)
    scan.paragraph(
        ["Figure 2. The sign of the old bakery,", "as it hung over the door in 1950"], 100, 560
    )
    assert [text for text, _ in scan.headings] == ["Shop signs"]


def test_an_element_has_the_doubt_of_its_own_words():
    scan = Scan()
    scan.paragraph(LEFT, 100, 300)
    scan.paragraph(RIGHT, 100, 450)
    scan.words[-1] = doubtful = replace(scan.words[-1], confidence=0.1)
    first, second = scan.elements
    assert (first.origin, first.confidence, first.doubtful_words) == ("ocr", 0.95, ())
    assert second.confidence == 0.9
    [word] = second.doubtful_words
    assert (word.text, word.bbox) == ("church.", pytest.approx(doubtful.box, abs=2))


@pytest.mark.parametrize(
    ("size", "margins"), [((1000, 1414), ["Harbour News", "17"]), ((1000, 620), [])]
)
def test_a_sheet_has_margins_and_a_screenshot_has_none(size, margins):
    scan = Scan(size)
    scan.print("Harbour News", 100, 35, 16)
    scan.paragraph(LEFT + RIGHT, 100, 250)
    scan.print("17", 490, size[1] - 25)
    assert [element.text for element in scan.elements if element.is_margin] == margins


def test_a_lone_number_is_no_margin():
    scan = Scan()
    scan.print("4711", 480, 1380)
    assert [(element.text, element.is_margin) for element in scan.elements] == [("4711", False)]


def test_sideways_text_stays_out_of_the_paragraph_beside_it():
    scan = Scan()
    scan.paragraph(LEFT[:2], 300, 300)
    line = 270, 280, 288, 390
    scan.words += [OcrWord("Depth", (270, 335, 288, 390), 0.9, line)]
    scan.words += [OcrWord("(feet)", (270, 280, 288, 328), 0.9, line)]
    scan.paragraph(LEFT[2:], 300, 300 + 2 * PITCH)
    assert scan.texts == [" ".join(LEFT), "Depth (feet)"]


@pytest.mark.parametrize("ink", [0, 170])
def test_a_receipt_keeps_its_rows_and_has_no_margins_or_large_totals_as_headings(ink):
    rows = [
        ("QUAY STORES", ""),
        ("4 Mill Lane", ""),
        ("Receipt 1042", ""),
        ("Rope", "12.00"),
        ("tar, small tin", "3.50"),
        ("TOTAL", "15.50"),
        ("Cash", "20.00"),
        ("Change", "4.50"),
        ("THANK YOU", ""),
        ("Call again", ""),
    ]
    scan = Scan((440, 620))
    for column, x in enumerate((20, 340)):
        for index, row in enumerate(rows):
            size = 30 if row[0] in ("TOTAL", "THANK YOU") else SIZE
            if row[column]:
                scan.print(row[column], x, 30 + 34 * index, size, ink=ink)
    assert scan.texts == [" ".join(row).strip() for row in rows]
    assert not any(element.is_margin or element.category == "Title" for element in scan.elements)


def test_a_narrow_table_of_prices_is_no_receipt():
    scan = Scan((400, 300))
    rows = [("Item", "Tax", "Total"), *((name, "1.20", "7.20") for name in ["Rope", "Oars"] * 3)]
    for index, row in enumerate(rows):
        for x, text in zip((20, 140, 240), row, strict=True):
            scan.print(text, x, 30 + 34 * index)
    assert [element.category for element in scan.elements] == ["Table"]


@pytest.mark.parametrize("entry", [("Boat:", "Grey Heron"), ("Berth", "14"), ("Owner", "Ada Rowe")])
def test_a_forms_label_keeps_its_far_value(entry):
    scan = Scan()
    scan.paragraph(LEFT, 100, 300)
    scan.print(entry[0], 100, 450)
    scan.print(entry[1], 600, 450)
    assert scan.texts == [" ".join(LEFT), " ".join(entry)]


def test_addresses_side_by_side_stay_apart():
    scan = Scan()
    scan.paragraph(["Quay Stores Limited", "Mill Lane, Deal"], 100, 300)
    scan.paragraph(["Heron Sailing Club", "The Strand, Rye"], 600, 300)
    assert " ".join(scan.texts).startswith("Quay Stores Limited Mill Lane, Deal Heron")


@pytest.mark.parametrize("misread", ["", "e", "«"])
def test_a_dot_before_a_line_is_a_bullet(misread):
    scan = Scan()
    for y, text in ((300, "Bring a coat"), (326, "Wear boots")):
        scan.draw.ellipse(dot := (100, y - 10, 106, y - 4), 0)
        if misread:
            scan.misread(misread, dot)
        scan.print(text, 125, y)
    assert [(e.category, e.text) for e in scan.elements] == [
        ("ListItem", "Bring a coat"),
        ("ListItem", "Wear boots"),
    ]


@pytest.mark.parametrize("misread", ["", "L]", "区"])
@pytest.mark.parametrize(
    "styles",
    [("empty", style) for style in ("cross", "tick", "overshoot", "filled")]
    + [("radio", "chosen")],
)
def test_ticked_and_empty_boxes_differ(styles, misread):
    scan = Scan()
    for y, style, label in zip((300, 345), styles, ("Painting", "Driving"), strict=True):
        box = scan.box(style, 100, y)
        if misread:
            scan.misread(misread, box)
        scan.print(label, 140, y)
    assert scan.texts == ["☐ Painting", "☒ Driving"]
    assert not any(element.doubtful_words for element in scan.elements)


@pytest.mark.parametrize(
    ("style", "text"), [("overshoot", "☒ I agree"), ("empty", "☐ I agree"), ("radio", "I agree")]
)
def test_a_lone_box_is_read_unless_it_is_round(style, text):
    scan = Scan()
    scan.box(style, 100, 300)
    scan.print("I agree", 140, 300)
    assert scan.texts == [text]


def test_boxes_after_their_labels_stay_on_the_questions_line():
    scan = Scan()
    for text, x in (("Are you a member?", 100), ("Yes", 400), ("No", 560)):
        scan.print(text, x, 300)
    scan.box("cross", 445, 300)
    scan.box("empty", 600, 300)
    assert scan.texts == ["Are you a member? Yes ☒ No ☐"]


@pytest.mark.parametrize("text", ["Painting", "口Painting", "[]Painting", "OPainting"])
def test_a_box_is_cut_from_a_word_that_took_it_in(text):
    scan = Scan()
    box = scan.box("empty", 100, 300)
    scan.print("Painting", 132, 300)
    both = geometry.union([box, scan.words[0].box])
    scan.words = [OcrWord(text, both, 0.9, both)]
    assert scan.texts == ["☐ Painting"]


def test_boxes_are_read_in_a_tables_cells():
    scan = Scan()
    for x, text in ((100, "Job"), (300, "Done"), (450, "Hours")):
        scan.print(text, x, 300, is_bold=True)
    jobs = [("Painting", "cross"), ("Driving", "empty"), ("Serving", "tick")]
    for y, (job, style) in zip((340, 380, 420), jobs, strict=True):
        scan.print(job, 100, y)
        scan.box(style, 305, y)
        scan.print("12", 450, y)
    [table] = scan.elements
    assert table.category == "Table"
    assert [sign for sign in table.text if sign in "☐☒"] == ["☒", "☐", "☒"]


def test_round_letters_are_no_boxes():
    scan = Scan()
    scan.paragraph(lines := ["O marks group O and", "D marks row D or 0"], 100, 300)
    assert scan.texts == [" ".join(lines)]


def test_a_square_ideograph_is_no_box():
    scan = Scan()
    scan.misread("口", scan.box("empty", 100, 300))
    scan.print("HHH", 135, 300)
    scan.words[-1] = replace(scan.words[-1], text="入場")
    assert " ".join(scan.texts) == "口 入場"


def test_a_framed_digit_is_no_ticked_box():
    scan = Scan()
    scan.draw.rectangle((92, 277, 122, 307), None, 0, 2)
    scan.print("7", 101, 300)
    scan.print("Signature", 135, 300)
    assert " ".join(scan.texts) == "7 Signature"


def test_components_join_at_corners_and_around_bends():
    rows = ["#.#..#", "#.#.#.", "###...", ".....#"]
    mask = Image.frombytes("L", (6, 4), bytes(255 * (c == "#") for c in "".join(rows)))
    assert sorted(find_components(mask)) == [(0, 0, 3, 3), (4, 0, 6, 2), (5, 3, 6, 4)]
