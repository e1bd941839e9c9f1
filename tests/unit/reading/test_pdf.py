from io import BytesIO
from unittest.mock import Mock

import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader

from docflow.model.elements import Category, Page
from docflow.model.errors import Rejected
from docflow.model.options import Limits
from docflow.reading import ocr
from docflow.reading.pdf import reader, text_layer
from tests.support.printing import pdf, picture, saved, scanned, source, together, typed
from tests.support.reading import read

BODY = ["The keeper walks the towpath every morning and notes the level of the water."] * 4


def grid(rows):
    def draw(canvas):
        canvas.grid([72, 222, 372], [600 - 20 * index for index in range(len(rows) + 1)])
        for index, row in enumerate(rows):
            for column, text in enumerate(row):
                canvas.drawString(78 + 150 * column, 586 - 20 * index, text)

    return draw


def book(count):
    """Chapter titles in the first batch only, so that later ones have just section titles."""

    def page(number):
        size = 24 if number == 1 else 16
        return together(
            typed("Canal handbook", top=40, size=9),
            typed(f"Lock {number}", top=150, size=size, font="Helvetica-Bold"),
            typed(*BODY),
            typed(f"Sheet {number}", top=770, size=9),
        )

    return pdf(*map(page, range(1, count + 1)))


@pytest.mark.parametrize(
    "text",
    [
        r"Use a*b, **kwargs, snake_case, C:\dir\*.txt, `ticks` and ~~tildes~~ as they are.",
        "“It’s here”—pages 3–5.",
    ],
)
def test_text_is_spelled_as_on_the_page(text):
    assert read("a.pdf", pdf(typed(text))).texts == [text]


def test_emphasis_leaves_no_marks():
    page = together(typed("Keep the gate"), typed("shut.", x=144, font="Helvetica-Bold"))
    assert read("a.pdf", pdf(page)).texts == ["Keep the gate shut."]


def test_cells_are_spelled_as_on_the_page():
    rows = [["Part", "Range"], ["a*b_c", "3–5"], ["<pin> | C:\\x", "3-5"]]
    assert read("a.pdf", pdf(grid(rows))).rows == rows


def test_raised_and_lowered_digits_stay_apart():
    def page(canvas):
        text = canvas.beginText(72, 600)
        for part, rise in [
            ("106 is not 10", 0),
            ("6", 4),
            (" litres of H", 0),
            ("2", -2),
            ("O.", 0),
        ]:
            text.setFont("Helvetica", 7 if rise else 11)
            text.setRise(rise)
            text.textOut(part)
        canvas.drawText(text)

    assert read("a.pdf", pdf(page)).texts == ["106 is not 10⁶ litres of H₂O."]


def test_only_the_typesetters_hyphens_are_removed():
    page = typed("The pump was in-", "spected by the Anglo-", "Dutch team on 2024-", "05-01.")
    assert read("a.pdf", pdf(page)).texts == [
        "The pump was inspected by the Anglo-Dutch team on 2024-05-01."
    ]


def test_bullets_are_dropped_and_numbers_kept():
    page = together(
        typed("• Oil the hinge", "• Shut the gate"), typed("1. Sweep", "2. Mop", top=300)
    )
    found = read("a.pdf", pdf(page)).of(Category.LIST_ITEM)
    assert found == ["Oil the hinge", "Shut the gate", "1. Sweep", "2. Mop"]


def test_tiny_and_sideways_text_is_kept_beside_the_body():
    def sideways(canvas):
        canvas.rotate(90)
        canvas.drawString(300, -30, "Printed along the spine")

    reading = read(
        "a.pdf", pdf(together(typed(*BODY), typed("Small print", top=500, size=2), sideways))
    )
    assert sorted(reading.texts) == ["Printed along the spine", "Small print", " ".join(BODY)]


def test_a_paragraph_that_runs_on_in_the_next_column_is_not_interleaved():
    left = [f"the left column has line {word} of a sentence" for word in "abcdefghijkl"]
    right = [f"the right column has line {word} of that sentence" for word in "abcdefghijkl"]
    page = together(typed(*left, x=50), typed(*right, x=310))
    assert " ".join(read("a.pdf", pdf(page)).texts) == " ".join(left + right)


def test_a_page_with_one_character_keeps_it():
    assert read("a.pdf", pdf(typed(*BODY), typed("5", top=770))).texts[-1] == "5"


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_turned_page_reads_in_order_with_boxes_on_the_page_as_shown(degrees):
    document = pypdfium2.PdfDocument(
        pdf(typed("The first line is here,", "and the second — here."))
    )
    document[0].set_rotation(degrees)
    document.save(data := BytesIO())
    [element] = read("a.pdf", data.getvalue()).elements
    assert element.text == "The first line is here, and the second — here."
    corner = {90: (584, 72), 180: (405, 584), 270: (190, 405)}[degrees]
    assert element.bbox[:2] == pytest.approx(corner, abs=8)


def test_form_values_ticks_and_comments_are_kept():
    def page(canvas):
        typed("Name", "", "", "Member")(canvas)
        canvas.acroForm.textfield(name="name", value="Ada Byron", x=130, y=595, height=18)
        canvas.acroForm.checkbox(name="member", checked=True, x=130, y=558, size=12)
        canvas.textAnnotation("Check the spelling.", Rect=(400, 600, 420, 620))

    reading = read("a.pdf", pdf(page))
    assert reading.texts[:2] == ["Name Ada Byron", "Member ☒"]
    assert reading.of(Category.FOOTNOTE) == ["Check the spelling."]


def test_a_picture_behind_the_whole_page_is_stored():
    def backdrop(canvas):
        canvas.drawImage(ImageReader(Image.radial_gradient("L")), 0, 0, 600, 800)

    [stored] = read("a.pdf", pdf(together(backdrop, typed(*BODY * 5)))).pictures
    assert (stored.kind, stored.width) == ("image/png", 256)


def test_a_picture_repeated_on_pages_is_on_each():
    def logo(canvas):
        canvas.drawImage(ImageReader(Image.radial_gradient("L")), 72, 100, 100, 100)

    first, second = read("a.pdf", pdf(*[together(logo, typed(*BODY))] * 2)).pictures
    assert first == second


def test_attached_files_are_named_as_skipped():
    document = pypdfium2.PdfDocument(pdf(typed(*BODY)))
    document.new_attachment("invoice.xml").set_data(b"<invoice/>")
    document.save(data := BytesIO())
    assert [notice.code for notice in read("a.pdf", data.getvalue()).notices] == [
        "attachment-skipped"
    ]


def test_running_headers_and_footers_are_kept_and_typed():
    reading = read("a.pdf", book(3))
    assert reading.of(Category.HEADER) == ["Canal handbook"] * 3
    assert reading.of(Category.FOOTER) == ["Sheet 1", "Sheet 2", "Sheet 3"]
    margins = [element.text for element in reading.elements if element.is_margin]
    assert margins == [text for n in (1, 2, 3) for text in ("Canal handbook", f"Sheet {n}")]


def test_an_address_without_a_scheme_is_a_running_head():
    page = together(typed("example.org/31973", top=20, size=9), typed(*BODY))
    assert read("a.pdf", pdf(page)).of(Category.HEADER) == ["example.org/31973"]


@pytest.mark.parametrize("note", ["* Closed in winter", "Source: the survey", "3 Ibid.", "³ Ibid."])
def test_a_footnote_is_no_margin_though_it_recurs_at_the_foot(note):
    page = together(typed(*BODY, "It is deep.³"), typed(note, top=770, size=8))
    assert [e.text for e in read("a.pdf", pdf(page, page)).elements if e.is_margin] == []


@pytest.mark.parametrize(("degrees", "size"), [(0, (600, 800)), (90, (800, 600))])
def test_a_page_has_its_size_as_shown(degrees, size):
    document = pypdfium2.PdfDocument(pdf(typed(*BODY)))
    document[0].set_rotation(degrees)
    document.save(data := BytesIO())
    assert read("a.pdf", data.getvalue()).pages[0].size == size


def test_a_pictures_size_is_in_points_like_its_boxes():
    data = saved(Image.radial_gradient("L").resize((400, 200)), "TIFF", dpi=(144, 144))
    reading = read("a.tiff", data, strategy="fast")
    assert reading.pages[0].size == reading.elements[0].bbox[2:] == (200, 100)


def test_a_heading_level_means_the_same_in_every_batch():
    titles = [e for e in read("a.pdf", book(65)).elements if e.category == Category.TITLE]
    assert [title.level for title in titles] == [1] + [2] * 64


def test_text_is_read_in_a_long_document_whose_sampled_pages_have_none():
    pages = [typed()] * 65
    pages[3] = typed("Notice to boaters")
    assert read("a.pdf", pdf(*pages), strategy="fast").texts == ["Notice to boaters"]


def test_ranges_add_up_to_the_whole():
    data = book(65)
    ranges = [range(1, 2), range(2, 40), range(40, 65), range(65, 99)]
    parts = [item for pages in ranges for item in read("a.pdf", data, pages=pages).items]
    assert parts == read("a.pdf", data).items


def test_selected_pages_of_a_long_document_cost_only_their_batches_and_the_sample(monkeypatch):
    parsed, parse = [], text_layer.read_page
    monkeypatch.setattr(
        text_layer, "read_page", lambda *given: parsed.append(given[-1]) or parse(*given)
    )
    reading = read("a.pdf", book(1200), pages={40, 42, 1100})
    assert reading.pages == [Page(40), Page(42), Page(1100)]
    assert reading.of(Category.TITLE) == ["Lock 40", "Lock 42", "Lock 1100"]
    assert len(parsed) == 2 * reader.BATCH_PAGES + 16


@pytest.mark.parametrize(
    ("strategy", "slow"),
    [("auto", [False, True, False]), ("fast", [False] * 3), ("ocr_only", [True] * 3)],
)
def test_pages_that_need_ocr_are_estimated_as_slow(strategy, slow, tmp_path):
    scan = scanned(picture("Received with thanks."))
    data = pdf(typed(*BODY), scan, together(scan, typed("Received", top=700, mode=3)))
    seconds = reader.page_seconds(source(tmp_path, data, strategy=strategy))
    assert [estimate >= ocr.PAGE_SECONDS for estimate in seconds] == slow


@pytest.mark.parametrize("action", [reader.page_seconds, lambda file: list(reader.read(file))])
@pytest.mark.parametrize(
    ("data", "code"),
    [
        (pdf(typed("Secret"), encrypt="password"), "encrypted"),
        (b"%PDF-1.7\nnothing more", "corrupt"),
        (book(3), "too-large"),
    ],
    ids=["encrypted", "corrupt", "too-large"],
)
def test_reading_and_estimating_reject_alike(action, data, code, tmp_path):
    with pytest.raises(Rejected) as raised:
        action(source(tmp_path, data, Limits(max_pages=2)))
    assert raised.value.code == code


TWO_PAGES = pdf(typed("The first page."), typed("The second page."), pageCompression=0)
OVERFLOW = b"9" * 45 + b".0"


def replace_last(old, new):
    before, found, after = TWO_PAGES.rpartition(old)
    assert found
    return before + new + after


DAMAGED_FILES = {
    "cut in its objects": TWO_PAGES[: len(TWO_PAGES) // 2],
    "cut in its trailer": TWO_PAGES[: TWO_PAGES.rindex(b"/Root")],
    "no catalog": replace_last(b"/Root", b"/Gone"),
    "no page tree": replace_last(b"/Pages 7 0 R", b"/Pages 0 0 R"),
}
DAMAGED_PAGES = {
    "missing": replace_last(b"/Kids [ 3 0 R 4 0 R ]", b"/Kids [ 3 0 R 0 0 R ]"),
    "infinite size": replace_last(b"0 0 600 800", b"0 0 600 " + OVERFLOW),
}


@pytest.mark.parametrize("damage", DAMAGED_FILES)
def test_a_file_that_is_truncated_or_lacks_a_part_is_corrupt(damage):
    with pytest.raises(Rejected) as raised:
        read("a.pdf", DAMAGED_FILES[damage])
    assert raised.value.code == "corrupt"


def test_damage_that_pdfium_meets_after_opening_is_corrupt(monkeypatch):
    error = pypdfium2.PdfiumError("Secret words")
    monkeypatch.setattr(pypdfium2.PdfPage, "get_textpage", Mock(side_effect=error))
    with pytest.raises(Rejected) as raised:
        read("a.pdf", TWO_PAGES)
    assert raised.value.code == "corrupt"
    assert "Secret" not in raised.value.message


@pytest.mark.parametrize("damage", DAMAGED_PAGES)
def test_a_damaged_page_is_named_and_the_others_are_read(damage, tmp_path):
    reading = read("a.pdf", DAMAGED_PAGES[damage])
    assert (reading.texts, len(reading.pages)) == (["The first page."], 2)
    assert [notice.code for notice in reading.notices] == ["page-unreadable"]
    assert len(reader.page_seconds(source(tmp_path, DAMAGED_PAGES[damage]))) == 2


@pytest.mark.parametrize("place", range(6))
def test_text_whose_matrix_overflows_is_left_out(place):
    matrix = b"1 0 0 1 0 0".split()
    matrix[place] = OVERFLOW
    damaged = replace_last(b"1 0 0 1 0 0 cm", b" ".join(matrix) + b" cm")
    assert read("a.pdf", damaged, strategy="fast").texts == ["The first page."]


def test_a_missing_page_is_named_under_hi_res_too():
    reading = read("a.pdf", DAMAGED_PAGES["missing"], strategy="hi_res", pages=range(2, 3))
    assert reading.pages == [Page(2)]
    assert [notice.code for notice in reading.notices] == ["page-unreadable"]


def test_a_bookmark_whose_title_is_not_unicode_is_ignored():
    def page(canvas):
        typed("The first page.")(canvas)
        canvas.bookmarkPage("first")
        canvas.addOutlineEntry("Anything", "first")

    damaged = pdf(page).replace(b"(Anything)", b"<FEFFD800>")
    assert read("a.pdf", damaged).texts == ["The first page."]


def test_a_numbered_heading_where_other_pages_have_their_body_is_no_margin():
    heading = together(typed("4", top=60), typed("Weirs", x=108, top=60), typed(*BODY, top=90))
    full = typed(*BODY * 4, top=60)
    assert not any(e.is_margin for e in read("a.pdf", pdf(full, heading, full)).elements)
