"""Struck, hidden, deleted and invisible text in Word files, and visible text that is like it."""

import pytest

from tests.support.word import (
    CITATION,
    HEADED,
    PLACES,
    code,
    field,
    item,
    m,
    numbering,
    p,
    r,
    table,
    word,
)

STRUCK, HIDDEN = "<w:strike/>", "<w:vanish/>"
colour = '<w:color w:val="{}"/>'.format
shading = '<w:shd w:val="clear" w:fill="{}"/>'.format
WHITE, NAVY = colour("FFFFFF"), shading("1F3864")
PAGE_BREAK = p('<w:r><w:br w:type="page"/></w:r>')
THEME = (
    '<a:themeElements><a:clrScheme><a:dk1><a:srgbClr val="000000"/></a:dk1>'
    '<a:lt1><a:srgbClr val="FFFFFF"/></a:lt1></a:clrScheme></a:themeElements>'
)
NOT = {
    "hidden": r("not ", HIDDEN),
    "white": r("not ", WHITE),
    "nearly white": r("not ", colour("FDFDFD")),
    "white in the theme": r("not ", '<w:color w:val="000000" w:themeColor="background1"/>'),
    "tinted": r("not ", '<w:color w:val="0" w:themeColor="text1" w:themeTint="03"/>'),
    "like its shading": r("not ", colour("1F3864") + NAVY),
    "blacked out": r("not ", '<w:highlight w:val="black"/>'),
    "one point high": r("not ", '<w:sz w:val="2"/>'),
    "squeezed": r("not ", '<w:w w:val="1"/>'),
    "unfilled": r("not ", "<w14:textFill><w14:noFill/></w14:textFill>"),
    "a field's result": field(code("REF a"), r("not ", HIDDEN)),
}


def style(name, run="", more=""):
    return f'<w:style w:styleId="{name}"><w:rPr>{run}</w:rPr>{more}</w:style>'


def shape(fill, content="", placing="anchor", naming=""):
    paint = f'<a:solidFill><a:srgbClr val="{fill}"/></a:solidFill>' if fill else "<a:noFill/>"
    box = f"<wps:txbx><w:txbxContent>{content}</w:txbxContent></wps:txbx>"
    inner = f"{naming}<wps:wsp><wps:spPr>{paint}</wps:spPr>{box}</wps:wsp>"
    return p(f"<w:r><w:drawing><wp:{placing}>{inner}</wp:{placing}></w:drawing></w:r>")


def vml_box(attributes, content):
    box = f"<v:textbox><w:txbxContent>{content}</w:txbxContent></v:textbox>"
    return p(f"<w:r><w:pict><v:rect {attributes}>{box}</v:rect></w:pict></w:r>")


def deleted(text):
    return f"<w:del><w:r><w:delText>{text}</w:delText></w:r></w:del>"


def codes(reading):
    return [notice.code for notice in reading.notices]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("line", [STRUCK, "<w:dstrike/>", '<w:rStyle w:val="Void"/>'])
def test_struck_text_is_marked_wherever_it_stands(place, line):
    reading = PLACES[place](
        p(r("May ") + r("not ", line) + r("keep")), styles=style("Void", STRUCK)
    )
    assert ("May ~~not~~ keep" in reading.text, codes(reading)) == (True, [])


@pytest.mark.parametrize(
    ("run", "shown"),
    [
        ("", "~~Hens~~"),
        ('<w:strike w:val="0"/>', "Hens"),
        ('<w:rStyle w:val="Void"/>', "Hens"),
        ('<w:rStyle w:val="Void"/><w:strike/>', "~~Hens~~"),
    ],
)
def test_a_second_style_turns_a_strike_off_and_direct_formatting_decides(run, shown):
    body = p(r("Hens", run), '<w:pStyle w:val="Void"/>')
    assert word(body, styles=style("Void", STRUCK)).texts == [shown]


def test_a_list_number_is_struck_with_its_paragraph_mark():
    body = item(r("Hens", STRUCK), properties=f"<w:rPr>{STRUCK}</w:rPr>") + item(r("Bees", STRUCK))
    assert word(body, numbering=numbering(("decimal", "%1."))).texts == [
        "~~1. Hens~~",
        "2. ~~Bees~~",
    ]


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("kind", NOT)
def test_what_cannot_be_seen_is_left_out_unless_it_is_asked_for(place, kind):
    body = p(r("May ") + NOT[kind] + r("keep"))
    dropped, kept = (PLACES[place](body, theme=THEME, hidden=way) for way in ("drop", "keep"))
    assert ("May keep" in dropped.text, codes(dropped)) == (True, ["hidden-content"])
    assert ("May not keep" in kept.text, codes(kept)) == (True, [])


SEEN = p(r("Seen", WHITE))
VISIBLE = {
    "on run shading": p(r("Seen", WHITE + NAVY)),
    "on a highlight": p(r("Seen", WHITE + '<w:highlight w:val="darkBlue"/>')),
    "on paragraph shading": p(r("Seen", WHITE), NAVY),
    "on a pattern": p(r("Seen", WHITE), '<w:shd w:val="pct80" w:fill="FFFFFF"/>'),
    "on solid shading": p(r("Seen", WHITE), '<w:shd w:val="solid" w:fill="FFFFFF"/>'),
    "in a cell": table([f"<w:tcPr>{NAVY}</w:tcPr>{SEEN}"]),
    "in a nested cell": table([f"<w:tcPr>{NAVY}</w:tcPr>{table([SEEN])}"]),
    "in a table": table([SEEN]).replace("<w:tr>", f"<w:tblPr>{NAVY}</w:tblPr><w:tr>"),
    "in a filled box": shape("1F3864", SEEN),
    "in a VML box": vml_box('fillcolor="#1f3864 [3204]"', SEEN),
    "before a shape": SEEN + p("More") + shape("1F3864"),
    "in a box over a shape": shape("1F3864", placing="inline") + shape(None, SEEN),
    "automatic on black": p("Seen", shading("000000")),
    "outlined": p(r("Seen", WHITE + "<w:outline/>")),
    "pale": p(r("Seen", colour("D9D9D9"))),
    "small": p(r("Seen", '<w:sz w:val="8"/>')),
    "of another script's size": p(r("Seen", '<w:sz w:val="2"/><w:szCs w:val="24"/><w:rtl/>')),
    "collapsed": p("Top", '<w:outlineLvl w:val="0"/><w14:collapsed/>') + p("Seen"),
    "hidden only on the web": p(r("Seen", "<w:webHidden/>")),
    "beside hidden blanks": p(r("Seen") + r(" ", HIDDEN) + r(" ", WHITE) + deleted(" ")),
    "beside an index entry": p(
        r("Seen") + field(code("XE a")).replace("<w:r>", f"<w:r><w:rPr>{HIDDEN}</w:rPr>")
    ),
    "moved": p(f"<w:moveFrom>{r('Seen')}</w:moveFrom><w:moveTo>{r('Seen')}</w:moveTo>"),
}


@pytest.mark.parametrize("kind", VISIBLE)
def test_what_can_be_seen_stays_with_no_warning(kind):
    reading = word(VISIBLE[kind])
    assert (reading.text.count("Seen"), codes(reading)) == (1, [])


UNSEEN = {
    "a page after a shape": shape("1F3864") + PAGE_BREAK + SEEN,
    "beside a shape in the line": shape("1F3864", placing="inline") + SEEN,
    "in a white box over a shape": shape("1F3864") + shape("FFFFFF", SEEN),
    "in a clear box": shape(None, SEEN),
    "in a white cell": table([f"<w:tcPr>{shading('FFFFFF')}</w:tcPr>{SEEN}"]) + shape("1F3864"),
    "in a hidden shape": shape(None, p("Seen"), naming='<wp:docPr hidden="1"/>'),
    "in a hidden VML shape": vml_box('style="visibility:hidden"', p("Seen")),
    "in a hidden row": table([p("Seen")]).replace("<w:tr>", "<w:tr><w:trPr><w:hidden/></w:trPr>"),
    "under a merge": table([p("A")], ["<w:tcPr><w:vMerge/></w:tcPr>" + p("Seen")]),
    "in an equation": p(f"<m:oMath><m:r><w:rPr>{HIDDEN}</w:rPr><m:t>Seen</m:t></m:r></m:oMath>"),
    "in a hidden note": p(CITATION.replace("<w:r>", f"<w:r><w:rPr>{HIDDEN}</w:rPr>")),
}


@pytest.mark.parametrize("kind", UNSEEN)
def test_what_its_place_hides_is_left_out_unless_it_is_asked_for(kind):
    note = f'<w:footnote w:id="7">{p("Seen")}</w:footnote>'
    dropped, kept = (word(UNSEEN[kind], way, footnotes=note) for way in ("drop", "keep"))
    assert ("Seen" in dropped.text, codes(dropped)) == (False, ["hidden-content"])
    assert ("Seen" in kept.text, codes(kept)) == (True, [])


@pytest.mark.parametrize(("height", "is_seen"), [(10_000_000, True), (500_000, False)])
def test_a_sidebar_in_the_header_may_be_behind_the_body_and_a_logo_is_not(height, is_seen):
    header = shape("1F3864", naming=f'<wp:extent cx="2000000" cy="{height}"/>')
    assert ("Seen" in word(SEEN + HEADED, header=header).text) == is_seen


def test_text_is_compared_with_the_colour_of_the_page():
    body = p(r("White", WHITE)) + p(r("Navy", colour("1F3864"))) + p("Automatic")
    reading = word(
        body, page='<w:background w:color="1F3864"/>', settings="<w:displayBackgroundShape/>"
    )
    assert reading.texts == ["White", "Automatic"]


@pytest.mark.parametrize(
    ("look", "rows"), [("04A0", [["Crop"], [""], ["~~Rye~~"]]), ("0600", [[""], [""], ["Rye"]])]
)
def test_a_table_style_shades_and_strikes_the_regions_that_are_turned_on(look, rows):
    regions = (
        f'<w:tblStylePr w:type="firstRow"><w:tcPr>{NAVY}</w:tcPr></w:tblStylePr>'
        f'<w:tblStylePr w:type="band2Horz"><w:rPr>{STRUCK}</w:rPr></w:tblStylePr>'
    )
    properties = f'<w:tblPr><w:tblStyle w:val="Dark"/><w:tblLook w:val="{look}"/></w:tblPr>'
    body = table([p(r("Crop", WHITE))], [p(r("Oats", WHITE))], [p("Rye")])
    styles = style("Dark", more='<w:basedOn w:val="Base"/>') + style("Base", more=regions)
    assert word(body.replace("<w:tr>", properties + "<w:tr>", 1), styles=styles).rows == rows


def test_a_row_of_hidden_text_leaves_no_empty_row():
    assert word(table([p("Oak")], [p(r("Ash", HIDDEN))], [p("")])).rows == [["Oak"], [""]]


def test_white_letters_still_part_the_words_around_them():
    body = p(r("12") + r("x", WHITE) + r("34") + r("y", WHITE) + r("."))
    assert word(body).texts == ["12 34."]


def test_hidden_items_are_counted_and_a_hidden_mark_keeps_its_visible_number():
    mark = f"<w:rPr>{HIDDEN}</w:rPr>"
    body = item("", properties=mark) + item("Run-in", properties=mark) + item("Last")
    reading = word(body, numbering=numbering(("decimal", "%1.")))
    assert (reading.texts, codes(reading)) == (["2. Run-in", "3. Last"], [])


def test_tracked_deletions_are_left_out_or_kept_as_struck():
    root = m("rad", e="<w:del><m:r><m:t>2</m:t></m:r></w:del><m:r><m:t>x</m:t></m:r>")
    gone_row = f"<w:tr><w:trPr><w:del/></w:trPr><w:tc>{p('Ash')}</w:tc></w:tr></w:tbl>"
    body = (
        item(r("In ") + deleted("sixty ") + r("ten days"))
        + item(deleted("Gone"), properties="<w:rPr><w:del/></w:rPr>")
        + item(f"<m:oMath>{root}</m:oMath>")
        + table([p("Oak")]).replace("</w:tbl>", gone_row)
    )
    dropped, kept = (
        word(body, way, numbering=numbering(("decimal", "%1."))) for way in ("drop", "keep")
    )
    assert (dropped.texts[:-1], dropped.rows) == (["1. In ten days", "2. √x"], [["Oak"]])
    assert kept.texts[:-1] == ["1. In ~~sixty~~ ten days", "~~Gone~~", "2. √(~~2~~x)"]
    assert kept.rows == [["Oak"], ["~~Ash~~"]]
    assert (codes(dropped), codes(kept)) == (["hidden-content"], [])
