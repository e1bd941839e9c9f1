from copy import deepcopy
from io import BytesIO
from zipfile import ZipFile

import pptx
import pytest
from lxml import etree
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.dml.color import RGBColor
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.dml import MSO_THEME_COLOR
from pptx.enum.shapes import MSO_SHAPE
from pptx.util import Pt

from docflow.model.elements import Category, Page
from tests.support.decks import (
    BLANK,
    PLACE,
    TITLE_AND_CONTENT,
    A,
    add_slide,
    add_text,
    saved,
    slides,
)
from tests.support.office import saved_as
from tests.support.reading import CASES, read

WHITE, NAVY = RGBColor(255, 255, 255), RGBColor(0, 0, 96)
P = "{http://schemas.openxmlformats.org/presentationml/2006/main}"
FLAT_DECK = """<office:document xmlns:office="urn:oasis:names:tc:opendocument:xmlns:office:1.0"
  xmlns:draw="urn:oasis:names:tc:opendocument:xmlns:drawing:1.0"
  xmlns:text="urn:oasis:names:tc:opendocument:xmlns:text:1.0"
  xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0"
  xmlns:svg="urn:oasis:names:tc:opendocument:xmlns:svg-compatible:1.0"
  xmlns:fo="urn:oasis:names:tc:opendocument:xmlns:xsl-fo-compatible:1.0"
  office:version="1.3" office:mimetype="application/vnd.oasis.opendocument.presentation">
<office:automatic-styles><style:style style:name="T" style:family="text">
  <style:text-properties fo:color="#ffffff" fo:text-shadow="1pt 1pt"/>
</style:style></office:automatic-styles>
<office:master-styles>
  <draw:layer-set><draw:layer draw:name="spare" draw:display="none"/></draw:layer-set>
</office:master-styles>
<office:body><office:presentation><draw:page>{}</draw:page></office:presentation></office:body>
</office:document>"""


@pytest.fixture
def deck():
    return pptx.Presentation()


def first_run(holder):
    return holder.text_frame.paragraphs[0].runs[0]


def add_coloured(shapes, text, colour, x=10, y=20):
    shape = add_text(shapes, text, x, y)
    first_run(shape).font.color.rgb = colour
    return shape


def fill(owner, colour):
    owner.fill.solid()
    owner.fill.fore_color.rgb = colour
    return owner


def add_panel(shapes, colour, kind=MSO_SHAPE.RECTANGLE, x=0, y=0, width=300):
    return fill(shapes.add_shape(kind, Pt(x), Pt(y), Pt(width), Pt(100)), colour)


def write_struck(holder):
    paragraph = holder.text_frame.paragraphs[0]
    for text in ("May ", "not ", "keep"):
        paragraph.add_run().text = text
    paragraph.runs[1].font._element.set("strike", "sngStrike")


def animate(slide, shape):
    timing = etree.SubElement(slide.element, P + "timing")
    etree.SubElement(timing, P + "spTgt", spid=str(shape.shape_id))


def add_chart(deck):
    data = CategoryChartData()
    data.categories = ["Oak"]
    data.add_series("Actual", [4])
    data.add_series("Draft", [9])
    return add_slide(deck).shapes.add_chart(XL_CHART_TYPE.LINE, *PLACE, data).chart


def outcome(reading):
    return reading.texts, [notice.code for notice in reading.notices]


def test_struck_words_are_marked_in_titles_tables_and_notes(deck):
    slide = add_slide(deck, TITLE_AND_CONTENT)
    cell = slide.shapes.add_table(1, 1, *PLACE).table.cell(0, 0)
    for holder in (slide.shapes.title, cell, slide.notes_slide.notes_placeholder):
        write_struck(holder)
    reading = slides(deck)
    title, table, notes = reading.texts
    assert (title, notes) == ("May ~~not~~ keep", "[Speaker's note] May ~~not~~ keep")
    assert "May ~~not~~ keep" in table
    assert (reading.pages, reading.notices) == ([Page(1, "May keep")], [])


def test_struck_words_are_marked_in_a_chart_title(deck):
    write_struck(add_chart(deck).chart_title)
    assert slides(deck).texts[0] == "May ~~not~~ keep"


def test_a_strike_is_inherited_from_the_master_unless_the_run_undoes_it(deck):
    style = deck.slide_master.element.find(f".//{P}bodyStyle/{A}lvl1pPr/{A}defRPr")
    style.set("strike", "dblStrike")
    body = add_slide(deck, TITLE_AND_CONTENT).placeholders[1]
    body.text = "Live\nDropped"
    first_run(body).font._element.set("strike", "noStrike")
    assert slides(deck).texts == ["Live", "~~Dropped~~"]


def test_a_hidden_slide_is_left_out_with_its_title_and_notes(deck):
    for title in ("One", "Two", "Three"):
        add_slide(deck, TITLE_AND_CONTENT).shapes.title.text = title
    deck.slides[1].element.set("show", "0")
    deck.slides[1].notes_slide.notes_text_frame.text = "Spare"
    reading = slides(deck)
    assert outcome(reading) == (["One", "Three"], ["hidden-slide"])
    assert reading.pages == [Page(1, "One"), Page(2), Page(3, "Three")]
    kept = ["One", "Two", "[Speaker's note] Spare", "Three"]
    assert outcome(slides(deck, hidden="keep")) == (kept, [])


def test_a_layout_is_given_on_the_first_slide_that_is_shown(deck):
    hidden = add_slide(deck)
    hidden.element.set("show", "0")
    deck.slide_layouts[BLANK].shapes._spTree.append(add_text(hidden.shapes, "Draft").element)
    add_slide(deck)
    assert [type(item).__name__ for item in slides(deck).items] == ["Page", "Page", "Element"]


def hide_group(slide):
    group = slide.shapes.add_group_shape()
    add_text(group.shapes, "Secret")
    group.element.find(f".//{P}cNvPr").set("hidden", "1")


def white_on_the_masters_background(slide):
    first_run(
        add_text(slide.shapes, "Secret")
    ).font.color.theme_color = MSO_THEME_COLOR.BACKGROUND_1


def navy_on_the_slides_background(slide):
    fill(slide.background, NAVY)
    add_coloured(slide.shapes, "Secret", NAVY)


def navy_on_its_own_fill(slide):
    fill(add_coloured(slide.shapes, "Secret", NAVY), NAVY)


def navy_on_a_panel(slide):
    add_panel(slide.shapes, NAVY)
    add_coloured(slide.shapes, "Secret", NAVY)


def white_beside_a_panel(slide):
    add_panel(slide.shapes, NAVY, y=300)
    add_coloured(slide.shapes, "Secret", WHITE)


def white_by_the_shapes_style(slide):
    add_panel(slide.shapes, WHITE).text = "Secret"


def without_fill(slide):
    first_run(add_text(slide.shapes, "Secret")).font.fill.background()


def transparent(slide):
    colour = add_coloured(slide.shapes, "Secret", NAVY).element.find(f".//{A}srgbClr")
    etree.SubElement(colour, A + "alpha", val="0")


def under_a_panel(slide):
    add_text(slide.shapes, "Secret")
    add_panel(slide.shapes, NAVY)


def navy_in_a_navy_cell(slide):
    cell = fill(slide.shapes.add_table(1, 1, *PLACE).table.cell(0, 0), NAVY)
    cell.text = "Secret"
    first_run(cell).font.color.rgb = NAVY


@pytest.mark.parametrize(
    "hide",
    [
        hide_group,
        white_on_the_masters_background,
        navy_on_the_slides_background,
        navy_on_its_own_fill,
        navy_on_a_panel,
        white_beside_a_panel,
        white_by_the_shapes_style,
        without_fill,
        transparent,
        under_a_panel,
        navy_in_a_navy_cell,
    ],
)
def test_text_that_cannot_be_seen_is_left_out_unless_it_is_asked_for(deck, hide):
    hide(add_slide(deck))
    assert outcome(slides(deck)) == ([], ["hidden-content"])
    kept = slides(deck, hidden="keep")
    assert ("Secret" in kept.text, kept.notices) == (True, [])


def on_a_panel(slide):
    add_panel(slide.shapes, NAVY)


def partly_on_a_panel(slide):
    add_panel(slide.shapes, NAVY, width=40)


def on_a_panel_of_the_layout(slide):
    slide.slide_layout.shapes._spTree.append(add_panel(slide.shapes, NAVY).element)


def on_a_dark_master(slide):
    fill(slide.slide_layout.slide_master.background, NAVY)


def on_a_master_that_swaps_its_colours(slide):
    slide.slide_layout.slide_master.element.find(P + "clrMap").attrib.update({"bg1": "dk1"})


def on_a_gradient(slide):
    slide.background.fill.gradient()


def on_a_picture(slide):
    Image.new("RGB", (4, 4)).save(png := BytesIO(), "PNG")
    slide.shapes.add_picture(png, *PLACE)


def on_a_panel_that_an_oval_hides_in_part(slide):
    add_panel(slide.shapes, NAVY)
    add_panel(slide.shapes, WHITE, MSO_SHAPE.OVAL)


def on_a_panel_that_moves_there(slide):
    animate(slide, add_panel(slide.shapes, NAVY, y=300))


@pytest.mark.parametrize(
    "paint",
    [
        on_a_panel,
        partly_on_a_panel,
        on_a_panel_of_the_layout,
        on_a_dark_master,
        on_a_master_that_swaps_its_colours,
        on_a_gradient,
        on_a_picture,
        on_a_panel_that_an_oval_hides_in_part,
        on_a_panel_that_moves_there,
    ],
)
def test_white_text_that_may_be_seen_is_kept(deck, paint):
    paint(slide := add_slide(deck))
    add_coloured(slide.shapes, "Shown", WHITE)
    assert outcome(slides(deck)) == (["Shown"], [])


@pytest.mark.parametrize(
    "effect",
    [
        '<ln><solidFill><srgbClr val="000000"/></solidFill></ln>',
        "<effectLst><outerShdw/></effectLst>",
        '<highlight><srgbClr val="000080"/></highlight>',
        "<hlinkClick/>",
    ],
)
def test_white_text_with_an_outline_a_shadow_a_highlight_or_a_link_is_kept(deck, effect):
    run = first_run(add_coloured(add_slide(deck).shapes, "Shown", WHITE))
    run.font._element.append(etree.fromstring(effect))
    assert outcome(slides(deck)) == (["Shown"], [])


def test_text_that_overflows_a_shape_of_its_own_colour_is_kept(deck):
    dot = fill(add_coloured(add_slide(deck).shapes, "Launch in March", NAVY), NAVY)
    dot.width = Pt(8)
    assert outcome(slides(deck)) == (["Launch in March"], [])


def test_a_table_style_decides_which_white_text_is_seen(deck):
    table = add_slide(deck).shapes.add_table(2, 1, *PLACE).table
    for cell, text in zip(table.iter_cells(), ("Head", "Body"), strict=True):
        cell.text = text
        first_run(cell).font.color.rgb = WHITE
    assert slides(deck).rows == [["Head"], ["Body"]]  # The style is named, and not defined.
    navy = '<tcStyle><fill><solidFill><srgbClr val="000060"/></solidFill></fill></tcStyle>'
    style = etree.fromstring(f"<tableStyle><firstRow>{navy}</firstRow></tableStyle>")
    table._tbl.tblPr[:] = [style]
    assert slides(deck).rows == [["Head"], [""]]


def test_an_invisible_word_leaves_one_space(deck):
    paragraph = add_text(add_slide(deck).shapes, "May").text_frame.paragraphs[0]
    for text in (" not ", "keep"):
        paragraph.add_run().text = text
    paragraph.runs[1].font.color.rgb = WHITE
    assert slides(deck).texts == ["May keep"]


def test_an_animated_shape_is_kept_off_the_slide_and_covers_nothing(deck):
    slide = add_slide(deck)
    animate(slide, add_text(slide.shapes, "Flies in", x=-300))
    add_text(slide.shapes, "Answer")
    animate(slide, add_panel(slide.shapes, NAVY))
    assert outcome(slides(deck)) == (["Flies in", "Answer"], [])


def test_a_shape_off_the_slide_is_read_when_it_is_asked_for(deck):
    add_text(add_slide(deck).shapes, "Spare", x=-300)
    assert outcome(slides(deck, hidden="keep")) == (["Spare"], [])


def test_a_hidden_shape_or_slide_with_no_content_has_no_warning(deck):
    panel = add_panel(add_slide(deck).shapes, NAVY)
    panel.element.find(f".//{P}cNvPr").set("hidden", "1")
    add_slide(deck).element.set("show", "0")
    assert slides(deck).notices == []


def test_a_series_that_the_charts_filter_hides_is_left_out(deck):
    series = add_chart(deck).series[1]._element
    extensions = etree.fromstring("<extLst><ext><filteredLineSeries/></ext></extLst>")
    extensions[0][0].append(deepcopy(series))
    series.getparent().replace(series, extensions)
    reading = slides(deck)
    assert (reading.rows[1], reading.notices[0].code) == (["Oak", "4"], "hidden-content")
    assert slides(deck, hidden="keep").rows[1] == ["Oak", "4", "9"]


@pytest.mark.parametrize("extension", ["ppt", "odp", "fodp"])
def test_the_rule_holds_in_converted_formats(deck, tmp_path, extension):
    write_struck(add_text(add_slide(deck).shapes, ""))
    struck = "May not keep" if extension == "ppt" else "May ~~not~~ keep"  # PPT has no strike.
    for hide in (without_fill, white_beside_a_panel, navy_on_a_panel):
        hide(add_slide(deck))
    add_text(add_slide(deck).shapes, "Secret")
    deck.slides[-1].element.set("show", "0")
    on_a_panel(slide := add_slide(deck))
    add_coloured(slide.shapes, "Shown", WHITE)
    slide.notes_slide.notes_text_frame.text = "Pause"
    (path := tmp_path / "talk.pptx").write_bytes(saved(deck))
    assert outcome(read(saved_as(path, extension))) == (
        [struck, "Shown", "[Speaker's note] Pause"],
        [*["hidden-content"] * 3, "hidden-slide"],
    )


@pytest.mark.parametrize("extension", ["odp", "fodp"])
def test_what_only_opendocument_can_hide_or_show_survives_conversion(tmp_path, extension):
    def box(words, about=""):
        place = 'svg:x="2cm" svg:y="2cm" svg:width="8cm" svg:height="2cm"'
        inside = f"<draw:text-box><text:p>{words}</text:p></draw:text-box>"
        return f"<draw:frame {about} {place}>{inside}</draw:frame>"

    shapes = [
        box("Layer", 'draw:layer="spare"'),
        box("Frame", 'draw:display="none"'),
        f'<draw:g draw:display="none">{box("Group")}</draw:g>',
        box('<text:span text:style-name="T">Shadowed</text:span>'),
    ]
    (path := tmp_path / "talk.fodp").write_text(
        '<?xml version="1.0"?>' + FLAT_DECK.format("".join(shapes))
    )
    path = path if extension == "fodp" else saved_as(path, extension)
    assert outcome(read(path)) == (["Shadowed"], ["hidden-content"])
    assert outcome(read(path, hidden="keep")) == (["Layer", "Frame", "Group", "Shadowed"], [])


def test_struck_words_are_marked_in_smartart():
    with (
        ZipFile(CASES / "pptx-smartart-a.pptx") as original,
        ZipFile(file := BytesIO(), "w") as copy,
    ):
        for name in original.namelist():
            data = original.read(name)
            if "diagrams/data" in name and name.endswith(".xml"):
                root = etree.fromstring(data)
                root.find(f".//{A}r").insert(0, etree.Element(A + "rPr", strike="sngStrike"))
                data = etree.tostring(root)
            copy.writestr(name, data)
    first, *others = read("talk.pptx", file.getvalue()).of(Category.LIST_ITEM)
    assert (first[:2], first[-2:], "~~" in "".join(others)) == ("~~", "~~", False)
