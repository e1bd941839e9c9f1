import re
from collections import Counter
from io import BytesIO
from itertools import product

import lxml.html
import pypdfium2
import pytest
from reportlab.lib.styles import ParagraphStyle
from reportlab.platypus import Paragraph, Table

from docflow.model.elements import Category, Element
from docflow.reading.pdf import reader
from docflow.rendering.plain import render
from tests.support.printing import HEIGHT, WIDTH, pdf, source, together, typed

ALL = (0, 0), (-1, -1)
TOP = (0, 0), (-1, 0)
GRID = [("GRID", *ALL, 0.5, "black")]
OPEN = [
    ("LINEABOVE", *TOP, 1, "black"),
    ("LINEBELOW", *TOP, 0.5, "black"),
    ("LINEBELOW", (0, -1), (-1, -1), 1, "black"),
]
ROW_RULES = [("LINEBELOW", *ALL, 0.5, "black")]
STYLES = {
    "ruled": GRID,
    "open": OPEN,
    "rows ruled": ROW_RULES,
    "columns ruled": [*OPEN, ("LINEAFTER", (0, 0), (-2, -1), 0.5, "black")],
    "one wall": [*OPEN, ("LINEAFTER", (0, 0), (0, -1), 0.5, "black")],
    "inner rules": [("INNERGRID", *ALL, 0.5, "black")],
    "header boxed": [("GRID", *TOP, 0.5, "black")],
    "framed": [("BOX", *ALL, 0.5, "black")],
    "striped": [("ROWBACKGROUNDS", *ALL, [None, "lightgrey"])],
    "tiled": [("BACKGROUND", *ALL, "lightblue"), ("GRID", *ALL, 2, "white")],
    "unruled": [],
}

FIGURES = [
    ["Lock", "Rise (m)", "Boats", "Toll"],
    ["Upper mill", "2.4", "1,310", "£4.50"],
    ["Lower mill", "3.1", "", "£4.50"],
    ["Tannery", "1.8", "987", "£3.00"],
    ["Long reach", "2.9", "12,045", "£6.25"],
]
WORDS = [
    ["Lock", "Keeper", "Gates"],
    ["Upper mill", "Ada Finch", "Oak"],
    ["Lower mill", "Tom Reed", "Steel"],
    ["Tannery", "Mia Stone", "Oak"],
    ["Long reach", "Sam Pike", "Elm"],
]
PROSE = "The keeper walks the towpath every morning and notes the level of the water."


def table(rows, style=(), top=250, x=72, widths=100):
    def draw(canvas):
        drawn = Table(rows, colWidths=widths, style=style)
        _, height = drawn.wrapOn(canvas, WIDTH, HEIGHT)
        drawn.drawOn(canvas, x, HEIGHT - top - height)

    return draw


def wrapped(text, **style):
    return Paragraph(text, ParagraphStyle("cell", **style))


def elements(folder, data):
    return [item for item in reader.read(source(folder, data)) if isinstance(item, Element)]


def markup(folder, *drawings):
    found = elements(folder, pdf(together(*drawings)))
    return [render(element) for element in found if element.category == Category.TABLE]


def cells(html):
    return [[cell.text_content() for cell in row] for row in lxml.html.fromstring(html).iter("tr")]


def tables(folder, *drawings):
    return list(map(cells, markup(folder, *drawings)))


@pytest.mark.parametrize("rows", [FIGURES, WORDS], ids=["figures", "words"])
@pytest.mark.parametrize("style", STYLES)
def test_a_table_is_read_however_it_is_ruled(tmp_path, style, rows):
    around = typed(PROSE, PROSE, top=215), typed(PROSE, PROSE, top=365)

    assert tables(tmp_path, table(rows, STYLES[style]), *around) == [rows]


@pytest.mark.parametrize("align", ["RIGHT", "CENTER"])
def test_unruled_columns_may_be_aligned_in_any_way(tmp_path, align):
    assert tables(tmp_path, table(FIGURES, [("ALIGN", (1, 0), (-1, -1), align)])) == [FIGURES]


def test_merged_cells_become_spans(tmp_path):
    rows = [
        ["Lock", "Boats", ""],
        ["", "Up", "Down"],
        ["Mill", "12", "15"],
        ["", "14", "11"],
        ["Tannery", "Closed", ""],
        ["Long reach", "7", "9"],
    ]
    spans = [((0, 0), (0, 1)), ((1, 0), (2, 0)), ((0, 2), (0, 3)), ((1, 4), (2, 4))]

    assert markup(tmp_path, table(rows, [*GRID, *(("SPAN", *span) for span in spans)])) == [
        '<table><tr><th rowspan="2">Lock</th><th colspan="2">Boats</th></tr>'
        "<tr><th>Up</th><th>Down</th></tr>"
        '<tr><td rowspan="2">Mill</td><td>12</td><td>15</td></tr>'
        "<tr><td>14</td><td>11</td></tr>"
        '<tr><td>Tannery</td><td colspan="2">Closed</td></tr>'
        "<tr><td>Long reach</td><td>7</td><td>9</td></tr></table>"
    ]


def test_a_heading_spans_the_columns_that_its_rule_underlines(tmp_path):
    rows = [
        ["", "Summer", "", "Winter", ""],
        ["Lock", "Up", "Down", "Up", "Down"],
        ["Mill", "12", "15", "3", "4"],
        ["Tannery", "14", "11", "2", "5"],
    ]
    style = [
        ("SPAN", (1, 0), (2, 0)),
        ("SPAN", (3, 0), (4, 0)),
        ("ALIGN", (1, 0), (-1, -1), "CENTER"),
        ("LINEABOVE", *TOP, 1, "black"),
        ("LINEBELOW", (1, 0), (-1, 0), 0.5, "black"),
        ("LINEBELOW", (0, 1), (-1, 1), 0.5, "black"),
        ("LINEBELOW", (0, -1), (-1, -1), 1, "black"),
    ]

    [html] = markup(tmp_path, table(rows, style, widths=80))

    assert html.startswith(
        '<table><tr><th rowspan="2">Lock</th><th colspan="2">Summer</th><th colspan="2">Winter</th>'
        "</tr><tr><th>Up</th><th>Down</th><th>Up</th><th>Down</th></tr><tr><td>Mill</td>"
    )


@pytest.mark.parametrize(
    ("style", "place"),
    [
        *product(["ruled", "open", "rows ruled", "striped"], ["TOP", "MIDDLE", "BOTTOM"]),
        *product(["unruled"], ["TOP", "BOTTOM"]),
    ],
)
def test_a_cell_of_several_lines_stays_one_cell(tmp_path, style, place):
    rows = [
        ["Work", "State of the work", "Cost"],
        ["New gates for the lower mill", "Ordered in spring and due before the frost", "900"],
        ["Dredging", "Done", "450"],
        ["Paint for the beams and rails", "Waiting for a spell of dry weather", "120"],
        ["Signs", "Done", "75"],
    ]
    drawn = [list(map(wrapped, row)) for row in rows]

    assert tables(tmp_path, table(drawn, [*STYLES[style], ("VALIGN", *ALL, place)])) == [rows]


@pytest.mark.parametrize("style", ["ruled", "open", "rows ruled", "unruled"])
def test_stacked_tables_stay_apart(tmp_path, style):
    first, second = table(FIGURES, STYLES[style]), table(FIGURES[:4], STYLES[style], top=385)

    found = tables(tmp_path, first, typed("The year before", top=375), second)

    assert found == [FIGURES, FIGURES[:4]]


@pytest.mark.parametrize("style", ["ruled", "open", "unruled"])
def test_a_table_leaves_the_prose_beside_it(tmp_path, style):
    column = typed(*["the keeper walks the towpath every morning"] * 14, top=230, x=40, size=10)

    assert tables(tmp_path, column, table(FIGURES, STYLES[style], x=300, widths=65)) == [FIGURES]


def test_a_caption_and_notes_in_the_frame_are_text_and_every_word_is_there_once(tmp_path):
    caption, note = "Table 3: Traffic at the locks", "Source: the keepers' books"
    rows = [[caption, "", "", ""], *FIGURES, [note, "", "", ""]]
    style = [*GRID, ("SPAN", *TOP), ("SPAN", (0, -1), (-1, -1))]

    found = elements(tmp_path, pdf(together(typed(PROSE), table(rows, style))))

    assert [cells(render(e)) if e.category == Category.TABLE else e.text for e in found] == [
        PROSE,
        caption,
        FIGURES,
        note,
    ]


@pytest.mark.parametrize("turn", [90, 180, 270])
def test_a_table_on_a_turned_page_is_read_upright(tmp_path, turn):
    document = pypdfium2.PdfDocument(pdf(table(FIGURES, GRID)))
    document[0].set_rotation(turn)
    document.save(data := BytesIO())

    assert [cells(render(element)) for element in elements(tmp_path, data.getvalue())] == [FIGURES]


def test_a_typewritten_table_loses_only_its_leaders(tmp_path):
    typescript = typed(
        "Lock                Rise   Boats",
        "--------------------------------",
        "Upper mill ......    2.4   1,310",
        "Tannery .........    1.8     987",
        "Long reach ......    2.9  12,045",
        font="Courier",
    )

    assert tables(tmp_path, typescript) == [
        [
            ["Lock", "Rise", "Boats"],
            ["Upper mill", "2.4", "1,310"],
            ["Tannery", "1.8", "987"],
            ["Long reach", "2.9", "12,045"],
        ]
    ]


def test_labels_belong_to_a_table_that_rules_only_its_figures(tmp_path):
    rows = [
        ["", "This year", "Last year"],
        ["Tolls taken from boats passing through the locks", "1,200", "1,100"],
        ["Moorings", "340", "(25)"],
        ["Fishing rights", "—", "80"],
        ["Total", "1,540", "1,155"],
    ]
    style = [("LINEBELOW", (1, row), (-1, row), 0.5, "black") for row in (0, 3, 4)]

    assert tables(tmp_path, table(rows, style, widths=[260, 80, 80])) == [rows]


def test_a_list_in_a_ruled_cell_stays_in_it(tmp_path):
    steps = "1.     Drain\n2.     Scrape\n3.     Paint"
    rows = [["Work", "Steps"], ["Gates", steps], ["Beams", steps]]

    [found] = tables(tmp_path, table(rows, GRID))

    assert found[1:] == [[work, "1. Drain 2. Scrape 3. Paint"] for work in ("Gates", "Beams")]


def test_a_header_with_round_corners_is_no_drawing(tmp_path):
    def band(canvas):
        canvas.setFillColor("lightblue")
        canvas.roundRect(72, HEIGHT - 268, 400, 18, 5, stroke=0, fill=1)

    assert tables(tmp_path, band, table(FIGURES, ROW_RULES)) == [FIGURES]


def test_a_shaded_corner_does_not_make_the_only_column_rule(tmp_path):
    style = [("BACKGROUND", *ALL, "lightgrey"), ("BACKGROUND", (0, 0), (1, 0), "orange")]

    assert tables(tmp_path, table(WORDS, style)) == [WORDS]


def test_a_first_row_of_values_is_no_header(tmp_path):
    [html] = markup(tmp_path, table(FIGURES[1:]))

    assert html.startswith("<table><tr><td>Upper mill</td>")


def bar_chart(canvas):
    canvas.rect(100, 400, 300, 160)
    for step in range(5):
        canvas.line(100, 400 + 40 * step, 400, 400 + 40 * step)
        canvas.drawRightString(94, 397 + 40 * step, str(25 * step))
    for index, (name, value) in enumerate([("May", 55), ("June", 80), ("July", 30), ("Aug", 62)]):
        canvas.rect(120 + 70 * index, 400, 40, 1.6 * value, fill=1)
        canvas.drawString(128 + 70 * index, 404 + 1.6 * value, str(value))
        canvas.drawString(125 + 70 * index, 385, name)


def form(canvas):
    fields = [{72: "Name", 380: "Date"}, {72: "Street", 200: "Town"}, {72: "Boat", 290: "Length"}]
    for index, row in enumerate(fields):
        canvas.rect(72, 570 - 30 * index, 430, 30)
        for x, label in row.items():
            canvas.line(x, 570 - 30 * index, x, 600 - 30 * index)
            canvas.drawString(x + 4, 588 - 30 * index, label)


def ruled_columns(canvas):
    canvas.grid([60, 300, 540], [620, 480])
    for x in (66, 306):
        typed(*["the keeper walks the towpath every morning"] * 8, x=x)(canvas)


def addresses_beside_references(canvas):
    typed("ada@example.org", "ben@example.org", "cyd@example.org", top=243, size=9)(canvas)
    line = "Lock, A.; Weir, B.; Towpath, C. Canal Rev. 2009, 38, 2565"
    typed(*[line] * 6, "2575.", *[line] * 5, x=320, top=189, size=9)(canvas)


CHAPTERS = ["The river", "Building the locks", "Boats and their crews", "Decline"]
LOOKALIKES = {
    "bar chart": bar_chart,
    "form": form,
    "code": typed("SELECT   name", "FROM     locks", "WHERE    is_open", font="Courier"),
    "heading beside prose": together(
        typed("LOCKS AND WEIRS", "OF THE LOWER", "TANNERY CANAL"),
        typed(
            "and so he walks on up to the",
            "weir and then on to the old",
            "mill at the top of it",
            x=250,
        ),
    ),
    "addresses beside references": addresses_beside_references,
    "ruled columns of prose": ruled_columns,
    "numbered list": table(
        [[f"{n}.", name] for n, name in enumerate(CHAPTERS, 1)], widths=[30, 200]
    ),
    "contents": table([[name, str(3 + n * n)] for n, name in enumerate(CHAPTERS)], widths=200),
    "justified prose": table([[wrapped(PROSE * 3, alignment=4)] * 2], OPEN, widths=120),
}


@pytest.mark.parametrize("name", LOOKALIKES)
def test_what_only_resembles_a_table_stays_text(tmp_path, name):
    data = pdf(LOOKALIKES[name])
    printed = pypdfium2.PdfDocument(data)[0].get_textpage().get_text_range()

    found = elements(tmp_path, data)

    assert Category.TABLE not in [element.category for element in found]
    words = re.findall(r"\w+", " ".join(render(element) for element in found))
    assert Counter(words) == Counter(re.findall(r"\w+", printed))
