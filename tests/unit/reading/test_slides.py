from datetime import date
from io import BytesIO
from zipfile import ZipFile

import pptx
import pytest
from lxml import etree
from PIL import Image
from pptx.chart.data import CategoryChartData, XyChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.util import Pt

from docflow.model.elements import Category, Page
from docflow.model.errors import Rejected
from docflow.model.options import Limits
from tests.support.decks import (
    BLANK,
    COMPARISON,
    PICTURE_AND_CAPTION,
    PLACE,
    TITLE_AND_CONTENT,
    A,
    add_slide,
    add_text,
    saved,
    slides,
)
from tests.support.reading import read


@pytest.fixture
def deck():
    return pptx.Presentation()


def test_every_slide_is_a_page_named_by_its_title(deck):
    add_slide(deck, TITLE_AND_CONTENT).shapes.title.text = "Spring\vplans"
    add_slide(deck)
    assert slides(deck).pages == [Page(1, "Spring plans"), Page(2)]
    assert slides(deck, pages=range(2, 3)).items == [Page(2)]


def test_too_many_slides_are_refused(deck):
    add_slide(deck), add_slide(deck)
    with pytest.raises(Rejected, match="max-pages"):
        slides(deck, limits=Limits(max_pages=1))


def test_bullets_are_inherited_and_numbers_restart_under_each_item(deck):
    body = add_slide(deck, TITLE_AND_CONTENT).placeholders[1]
    body.text = "Dig\nSpade\nFork\nSow\nRake"
    for paragraph, level in zip(body.text_frame.paragraphs, (0, 1, 1, 0, 1), strict=True):
        paragraph.level = level
        if level:
            etree.SubElement(paragraph._pPr, A + "buAutoNum", type="alphaLcParenR")
    assert slides(deck).of(Category.LIST_ITEM) == ["Dig", "a) Spade", "b) Fork", "Sow", "a) Rake"]


def test_a_bullet_that_says_no_is_kept(deck):
    properties = add_text(add_slide(deck).shapes, "Parking").text_frame.paragraphs[0]._pPr
    etree.SubElement(properties, A + "buFont", typeface="Wingdings")
    etree.SubElement(properties, A + "buChar", char="û")
    assert slides(deck).of(Category.LIST_ITEM) == ["✗ Parking"]


def test_a_slide_number_field_shows_the_number_and_not_its_prompt(deck):
    deck.element.set("firstSlideNum", "5")
    shapes = add_slide(deck).shapes
    for text in ("Slide ", ""):
        paragraph = add_text(shapes, text).text_frame.paragraphs[0]._p
        field = etree.SubElement(paragraph, A + "fld", type="slidenum")
        etree.SubElement(field, A + "t").text = "<number>"
    reading = slides(deck)
    assert (reading.texts, reading.of(Category.PAGE_NUMBER)) == (["Slide 5", "5"], ["5"])


def test_an_equation_alone_in_a_paragraph_is_a_formula(deck):
    half = "<f><num><r><t>1</t></r></num><den><r><t>2</t></r></den></f>"
    paragraph = add_text(add_slide(deck).shapes, "").text_frame.paragraphs[0]._p
    paragraph.append(etree.fromstring(f"<m><oMathPara><oMath>{half}</oMath></oMathPara></m>"))
    assert slides(deck).of(Category.FORMULA) == ["1/2"]


def test_a_box_follows_the_scale_of_its_group(deck):
    group = add_slide(deck).shapes.add_group_shape()
    add_text(group.shapes, "Inside")
    group.left, group.width = Pt(200), Pt(300)
    assert slides(deck).elements[0].bbox == (200, 20, 500, 70)


def test_a_shape_over_the_edge_is_kept_and_one_beyond_it_is_named(deck):
    shapes = add_slide(deck).shapes
    add_text(shapes, "Over", x=-30)
    add_text(shapes, "Beyond", x=-300)
    reading = slides(deck)
    assert [(e.text, e.bbox) for e in reading.elements] == [("Over", (0, 20, 70, 70))]
    assert [notice.code for notice in reading.notices] == ["off-slide"]


def test_nearly_level_shapes_read_from_the_left_and_notes_come_last(deck):
    slide = add_slide(deck)
    slide.notes_slide.notes_text_frame.text = "Pause here"
    add_text(slide.shapes, "Right", x=300, y=18)
    add_text(slide.shapes, "Left")
    assert slides(deck).texts == ["Left", "Right", "[Speaker's note] Pause here"]


def test_what_a_layout_draws_is_given_once(deck):
    shape = add_text(add_slide(deck).shapes, "Confidential", y=480)
    deck.slide_layouts[BLANK].shapes._spTree.append(shape.element)
    add_slide(deck)
    assert slides(deck).of(Category.FOOTER) == ["Confidential"]


def test_table_cells_keep_merges_and_exponents(deck):
    table = add_slide(deck).shapes.add_table(2, 2, *PLACE).table
    table.cell(0, 0).merge(table.cell(0, 1))
    table.cell(0, 0).text, table.cell(1, 0).text = "Volume", "10"
    run = table.cell(1, 0).text_frame.paragraphs[0].add_run()
    run.text = "6"
    run.font._element.set("baseline", "30000")
    html = '<table><tr><th colspan="2">Volume</th></tr><tr><td>10⁶</td><td></td></tr></table>'
    assert slides(deck).texts == [html]


def test_text_under_a_merged_cell_is_named(deck):
    table = add_slide(deck).shapes.add_table(1, 2, *PLACE).table
    table.cell(0, 0).merge(table.cell(0, 1))
    table.cell(0, 0).text, table.cell(0, 1).text = "Shown", "Covered"
    reading = slides(deck)
    assert (reading.rows, reading.notices[0].code) == ([["Shown"]], "hidden-content")


def test_a_label_typed_on_a_chart_is_kept(deck):
    data = XyChartData()
    data.add_series("A").add_data_point(1, 2)
    chart = add_slide(deck).shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, *PLACE, data).chart
    chart.series[0].points[0].data_label.text_frame.text = "Not audited"
    assert slides(deck).of(Category.FIGURE_CAPTION) == ["Not audited"]


def test_chart_values_are_formatted_and_gaps_keep_their_place(deck):
    data = CategoryChartData(number_format="0.0%")
    data.categories = [date(2024, 3, 1), date(2024, 4, 1)]
    data.add_series("Share", (None, 0.125))
    add_slide(deck).shapes.add_chart(XL_CHART_TYPE.LINE, *PLACE, data)
    assert slides(deck).rows == [["", "Share"], ["2024-03-01", ""], ["2024-04-01", "12.5%"]]


def test_scatter_series_each_keep_their_own_x_values(deck):
    data = XyChartData()
    data.add_series("A").add_data_point(1, 2)
    data.add_series("B").add_data_point(3, 4)
    add_slide(deck).shapes.add_chart(XL_CHART_TYPE.XY_SCATTER, *PLACE, data)
    assert slides(deck).rows == [["", "A"], ["1", "2"], ["", "B"], ["3", "4"]]


def test_a_picture_in_a_placeholder_takes_its_box_from_the_layout(deck):
    png = BytesIO()
    Image.new("RGB", (4, 3)).save(png, "PNG")
    picture = add_slide(deck, PICTURE_AND_CAPTION).placeholders[1].insert_picture(png)
    [element] = slides(deck).elements
    assert element.picture.data == png.getvalue()
    assert element.bbox[:2] == pytest.approx((picture.left.pt, picture.top.pt), abs=0.01)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.pptm", b"ms-powerpoint.presentation.macroEnabled.main"),
        ("a.ppsx", b"openxmlformats-officedocument.presentationml.slideshow.main"),
        ("a.potx", b"openxmlformats-officedocument.presentationml.template.main"),
    ],
)
def test_macro_enabled_files_shows_and_templates_are_read(deck, name, kind):
    add_text(add_slide(deck).shapes, "Hello")
    plain, twin = b"openxmlformats-officedocument.presentationml.presentation.main", BytesIO()
    with ZipFile(BytesIO(saved(deck))) as original, ZipFile(twin, "w") as archive:
        for member in original.namelist():
            archive.writestr(member, original.read(member).replace(plain, kind))
    assert read(name, twin.getvalue()).texts == ["Hello"]


def test_columns_read_each_under_its_heading(deck):
    slide = add_slide(deck, COMPARISON)
    for index, text in enumerate(["Pros", "Cheap", "Cons", "Slow"], 1):
        slide.placeholders[index].text = text
    assert slides(deck).texts == ["Pros", "Cheap", "Cons", "Slow"]


def test_a_short_column_stays_under_its_heading_beside_a_tall_one(deck):
    shapes = add_slide(deck).shapes
    for text, x, y in [("Pros", 10, 20), ("Cons", 200, 20), ("Cheap", 10, 70)]:
        add_text(shapes, text, x, y)
    add_text(shapes, "Slow", 200, 70).height = Pt(200)
    assert slides(deck).texts == ["Pros", "Cheap", "Cons", "Slow"]


def test_a_grid_of_like_boxes_reads_row_by_row(deck):
    shapes = add_slide(deck).shapes
    for text, x, y in [("Oak", 10, 20), ("Ash", 10, 70), ("41", 110, 20), ("7", 110, 70)]:
        add_text(shapes, text, x, y)
    assert slides(deck).texts == ["Oak", "41", "Ash", "7"]


def test_chart_values_with_no_format_read_as_their_labels(deck):
    data = CategoryChartData()
    data.categories = ["Oak"]
    data.add_series("Share", [0.125])
    chart = add_slide(deck).shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, *PLACE, data).chart
    labels = chart.plots[0].series[0].data_labels
    labels.show_value, labels.number_format = True, "0.0%"
    assert slides(deck).rows[1] == ["Oak", "12.5%"]


@pytest.mark.parametrize(
    ("scheme", "marker"),
    [
        ("arabicPlain", "3"),
        ("romanUcParenBoth", "(III)"),
        ("arabicDbPeriod", "３．"),
        ("circleNumDbPlain", "③"),
        ("circleNumWdBlackPlain", "❸"),
        ("ea1ChsPeriod", "三."),
        ("ea1JpnChsDbPeriod", "三．"),
        ("arabic2Minus", "ج -"),
        ("hebrew2Minus", "ג -"),
        ("thaiAlphaParenR", "ค)"),
        ("hindiNumPeriod", "३."),
    ],
)
def test_a_list_is_numbered_in_its_own_script(deck, scheme, marker):
    properties = add_text(add_slide(deck).shapes, "Rake").text_frame.paragraphs[0]._pPr
    etree.SubElement(properties, A + "buAutoNum", type=scheme, startAt="3")
    assert slides(deck).texts == [f"{marker} Rake"]


def test_each_paragraph_of_the_notes_says_that_it_is_a_note(deck):
    add_slide(deck).notes_slide.notes_text_frame.text = "Ask 900.\nTake 700."
    assert slides(deck).texts == ["[Speaker's note] Ask 900.", "[Speaker's note] Take 700."]
