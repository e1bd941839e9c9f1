"""Which of a PDF's lines are headings, and how deep."""

import pytest

from docflow.model.elements import Category
from tests.support.printing import HEIGHT, pdf, together, typed
from tests.support.reading import read

BODY = ["The keeper walks the towpath every morning and notes the level of the water."] * 4
BOLD = "Helvetica-Bold"


def section(title, top=170, **look):
    return together(typed(title, top=top, **look), typed(*BODY, top=top + 30))


def titles(data, **settings):
    elements = read("a.pdf", data, **settings).elements
    return [(each.text, each.level) for each in elements if each.category == Category.TITLE]


@pytest.mark.parametrize(
    ("title", "look"),
    [
        ("Locks and weirs", {"size": 14}),
        ("Locks and weirs", {"font": BOLD}),
        ("Locks and weirs", {"font": "Times-Roman"}),
        ("LOCKS AND WEIRS", {}),
        ("2.1 Locks and weirs", {"font": "Helvetica-Oblique"}),
    ],
)
def test_a_short_line_that_stands_out_from_its_text_is_a_heading(title, look):
    assert titles(pdf(section(title, **look))) == [(title, 1)]


@pytest.mark.parametrize(
    ("line", "look"),
    [
        ("Locks and weirs", {}),
        ("Never leave a gate open.", {"font": BOLD}),
        ("Table 2: Tolls by season", {"font": BOLD}),
        ("• Locks and weirs", {"font": BOLD}),
        ("2 Locks and weirs . . . . . . . . . . . 14", {"font": BOLD}),
        ("GATE_OPEN", {"font": "Courier"}),
        ("Scale of the map", {"font": BOLD, "size": 7}),
    ],
)
def test_plain_lines_sentences_captions_and_entries_are_not_headings(line, look):
    assert titles(pdf(section(line, **look))) == []


def test_a_line_that_only_starts_in_bold_is_not_a_heading():
    def run_in(canvas):
        text = canvas.beginText(72, HEIGHT - 170)
        for part, font in (("Keywords ", BOLD), ("canals, locks and weirs", "Helvetica")):
            text.setFont(font, 11)
            text.textOut(part)
        canvas.drawText(text)

    assert titles(pdf(together(run_in, typed(*BODY)))) == []


def test_the_labels_of_a_drawing_are_not_headings():
    labels = [typed(word, top=400 + 60 * i, font=BOLD) for i, word in enumerate(["Weir", "Sluice"])]
    assert titles(pdf(together(typed(*BODY), *labels))) == []


def test_a_cover_has_one_heading():
    cover = together(
        typed("Canal handbook", size=28),
        typed("Ada Byron", top=300, size=16),
        typed("May", top=400),
    )
    assert titles(pdf(cover, typed(*BODY))) == [("Canal handbook", 1)]


def test_a_heading_is_whole_with_its_label_and_its_second_line():
    page = together(
        typed("Chapter 4", top=100, size=16, font=BOLD),
        typed("Locks, weirs", "and sluices", top=140, size=22, font=BOLD),
        typed(*BODY),
    )
    assert titles(pdf(page)) == [("Chapter 4 Locks, weirs and sluices", 1)]


def test_levels_follow_size_then_weight_then_numbering():
    looks = [
        ("Canals", 18, BOLD),
        ("1 Locks", 13, BOLD),
        ("1.1 Gates", 13, BOLD),
        ("Oak", 13, "Helvetica"),
    ]
    page = together(
        *(
            section(title, 120 + 130 * index, size=size, font=font)
            for index, (title, size, font) in enumerate(looks)
        )
    )
    assert titles(pdf(page)) == [("Canals", 1), ("1 Locks", 2), ("1.1 Gates", 3), ("Oak", 4)]


def test_the_many_sizes_of_a_front_page_do_not_push_the_chapters_down():
    front = together(*(section("News", 130 + 120 * i, size=30 - 3 * i) for i in range(5)))
    chapters = [section(name, size=14) for name in ("Locks", "Weirs")]
    assert titles(pdf(front, *chapters))[-2:] == [("Locks", 2), ("Weirs", 2)]


def bookmarked(title, level):
    def draw(canvas):
        canvas.bookmarkPage(title)
        canvas.addOutlineEntry(title, title, level)

    return draw


def test_a_bookmark_makes_a_plain_line_on_its_page_a_heading_of_its_level():
    data = pdf(
        together(section("Locks"), section("Gates", 400), bookmarked("Locks", 0)),
        together(section("1.1 Gates"), bookmarked("Gates", 1)),
    )
    assert titles(data) == [("Locks", 1), ("1.1 Gates", 2)]
    assert titles(data, pages=range(2, 3)) == [("1.1 Gates", 2)]


def test_a_tag_makes_a_plain_line_a_heading_of_its_level():
    content = (
        "/H3 <</MCID 0>> BDC BT /F 11 Tf 72 613 Td (Locks) Tj ET EMC "
        f"/P <</MCID 1>> BDC BT /F 11 Tf 72 600 Td ({BODY[0]}) Tj ET EMC"
    )
    objects = [
        "<</Type/Catalog/Pages 2 0 R/MarkInfo<</Marked true>>/StructTreeRoot 5 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/StructParents 0"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>",
        f"<</Length {len(content)}>>stream\n{content}\nendstream",
        "<</Type/StructTreeRoot/K[6 0 R 7 0 R]/ParentTree<</Nums[0[6 0 R 7 0 R]]>>>>",
        "<</Type/StructElem/S/H3/P 5 0 R/Pg 3 0 R/K 0>>",
        "<</Type/StructElem/S/P/P 5 0 R/Pg 3 0 R/K 1>>",
    ]
    body = "".join(f"{n} 0 obj\n{entry}\nendobj\n" for n, entry in enumerate(objects, 1))
    assert titles(f"%PDF-1.7\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()) == [("Locks", 3)]


def test_the_fonts_and_sizes_that_ocr_software_guessed_make_no_headings():
    page = together(
        typed("Locks and weirs", top=170, size=13, font=BOLD, mode=3), typed(*BODY, mode=3)
    )
    assert titles(pdf(page)) == []


def test_running_heads_deep_in_a_wide_margin_are_not_headings():
    def page(number):
        head = typed("Canal notes", top=125, font="Helvetica-Oblique")
        return together(head, typed(str(number), x=480, top=125), typed(*BODY))

    reading = read("a.pdf", pdf(*map(page, (1, 2, 3))))
    assert reading.of(Category.HEADER) == [f"Canal notes {number}" for number in (1, 2, 3)]


def test_a_subsection_straight_under_its_section_is_a_heading_of_its_own():
    both = typed("A Research methods", "A.1 Part one", top=160, font=BOLD)
    found = titles(pdf(together(both, typed(*BODY))))
    assert [text for text, _ in found] == ["A Research methods", "A.1 Part one"]
