"""What DOC, RTF and OpenDocument texts keep through their conversion by LibreOffice."""

import struct
from base64 import b64encode
from io import BytesIO

import olefile
import pytest
from PIL import Image

from docflow.reading.office.storage_writer import write_compound_file
from tests.support.office import saved_as
from tests.support.open_document import ODF
from tests.support.reading import read
from tests.support.word import code, field, item, numbering, p, r, write_docx

pytestmark = pytest.mark.slow

ODF_NAMESPACES = " ".join(
    f'xmlns:{prefix}="{ODF}:{name}:1.0"'
    for prefix, name in {
        **{name: name for name in ("office", "text", "style", "table")},
        "draw": "drawing",
        "fo": "xsl-fo-compatible",
    }.items()
)
WHITE_STYLE = (
    '<style:style style:name="W" style:family="paragraph">'
    '<style:text-properties fo:color="#ffffff"/></style:style>'
)


def flat_text(body, styles=""):
    return (
        f'<?xml version="1.0"?><office:document {ODF_NAMESPACES} '
        'office:mimetype="application/vnd.oasis.opendocument'
        f'.text"><office:automatic-styles>{styles}</office:automatic-styles>'
        f"<office:body><office:text>{body}</office:text></office:body></office:document>"
    )


def fodt(body, styles="", **options):
    return read("a.fodt", flat_text(body, styles), **options)


def rtf(body, **options):
    colours = r"{\colortbl;\red255\green255\blue255;\red0\green0\blue128;}"
    return read("a.rtf", rf"{{\rtf1\ansi{colours}{body}}}", **options)


def codes(reading):
    return {notice.code for notice in reading.notices}


@pytest.mark.parametrize("extension", ["doc", "rtf", "odt"])
def test_a_twin_marks_and_hides_what_its_original_does(tmp_path, extension):
    white = '<w:color w:val="FFFFFF"/>'
    gone = f'<w:del w:id="1" w:author="Ada">{r("ever ").replace("w:t", "w:delText")}</w:del>'
    runs = r("not ", "<w:strike/>") + r("now ", "<w:vanish/>") + r("or ", white) + gone
    body = p(r("May ") + runs + r("keep"))
    body += p(r("Banner", white), '<w:shd w:val="clear" w:fill="1F3864"/>')
    twin = saved_as(write_docx(tmp_path / "a.docx", body), extension)
    dropped, kept = read(twin), read(twin, hidden="keep")
    assert (dropped.texts, codes(dropped)) == (["May ~~not~~ keep", "Banner"], {"hidden-content"})
    assert (kept.texts, codes(kept)) == (["May ~~not~~ now or ~~ever~~ keep", "Banner"], set())


@pytest.mark.parametrize(
    ("hidden", "texts", "rows"),
    [
        ("drop", ["Rent due"], [["Oak"]]),
        ("keep", ["Draft", "Pets", "Rent not due"], [["Oak"], ["Ash"]]),
    ],
)
def test_what_only_opendocument_can_hide_follows_the_option(hidden, texts, rows):
    condition = 'text:condition="1" text:is-hidden="true"'
    row = "<table:table-row {}><table:table-cell>{}</table:table-cell></table:table-row>".format
    reading = fodt(
        '<text:section text:name="a" text:display="none"><text:p>Draft</text:p></text:section>'
        f"<text:p>Pets<text:hidden-paragraph {condition}/></text:p>"
        f'<text:p>Rent <text:hidden-text {condition} text:string-value="not "/>'
        '<text:hidden-text text:condition="0" text:string-value="due"/></text:p>'
        "<table:table><table:table-column/>"
        + row("", "<text:p>Oak</text:p>")
        + row('table:visibility="collapse"', "<text:p>Ash</text:p>")
        + "</table:table>",
        hidden=hidden,
    )
    assert (reading.texts[:-1], reading.rows) == (texts, rows)
    assert bool(reading.notices) == (hidden == "drop")


def test_an_empty_hidden_section_gives_no_warning():
    section = '<text:section text:name="a" text:display="none"><text:p/></text:section>'
    reading = fodt(f"{section}<text:p>Rent</text:p>")
    assert (reading.texts, reading.notices) == (["Rent"], [])


def test_white_text_stays_on_a_background_that_the_conversion_loses():
    shaded = (
        '<style:style style:name="S" style:family="section">'
        '<style:section-properties fo:background-color="#000080"/></style:style>'
    )
    section = '<text:section text:name="a" text:style-name="S">{}</text:section>'.format
    in_odf = fodt(section('<text:p text:style-name="W">Seen</text:p>'), WHITE_STYLE + shaded)
    assert in_odf.texts == rtf(r"\pard\shading10000{\cf1 Seen}\par").texts == ["Seen"]


@pytest.mark.parametrize(("hidden", "texts"), [("drop", ["Shown"]), ("keep", ["Draft", "Shown"])])
def test_a_hidden_shape_in_rtf_follows_the_option(hidden, texts):
    box = r"{\shp{\*\shpinst\shpright900\shpbottom900{\sp{\sn shapeType}{\sv 202}}%s{\shptxt %s}}}"
    boxes = box % (r"{\sp{\sn fHidden}{\sv 1}}", "Draft") + box % ("", "Shown")
    reading = rtf(rf"\pard{boxes}\par", hidden=hidden)
    assert (reading.texts, bool(reading.notices)) == (texts, hidden == "drop")


def test_an_rtf_keeps_its_list_formats_and_drawn_fields():
    drawn = r"{\field{\*\fldinst %s}{\fldrslt}}"
    reading = rtf(
        r"{\*\listtable{\list{\listlevel\levelnfc58\levelstartat2{\leveltext\'02\'00);}"
        r"{\levelnumbers\'01;}}\listid1}}{\*\listoverridetable{\listoverride\listid1\ls1}}"
        r"\pard\ls1 Hens\par Bees\par\pard "
        + drawn % "AUTONUM"
        + " Take "
        + drawn % r"{EQ \\f(x}{\super\fs20 2}{,3)}"
        + r"\par"
    )
    assert reading.texts == ["б) Hens", "в) Bees", "1. Take (x²)/3"]


def test_a_doc_keeps_its_list_formats_and_drawn_fields(tmp_path):
    """LibreOffice cannot save these, so it saves stand-ins that are then overwritten."""
    body = item("Hens") + p(r("Take ") + field(code(r" XQ \f(1,x+1) ")))
    levels = numbering(("upperRoman", "%1)")).replace('start w:val="1', 'start w:val="7')
    path = saved_as(write_docx(tmp_path / "a.docx", body, levels), "doc")
    with olefile.OleFileIO(path, write_mode=True) as storage:
        main, lists = (storage.openstream(name).read() for name in ("WordDocument", "1Table"))
        storage.write_stream("WordDocument", main.replace(b"X\0Q\0", b"E\0Q\0"))
        lists = lists.replace(b"\x13\x01\x14\xff", b"\x13\x31\x14\xff")
        lists = lists.replace(struct.pack("<iB", 7, 1), struct.pack("<iB", 7, 54))
        storage.write_stream("1Table", lists)
    assert read(path).texts == ["๗) Hens", "Take 1/(x+1)"]


def test_an_odt_keeps_its_list_formats_through_a_restart():
    level = '<text:list-level-style-number text:level="1" style:num-format="{}" {}/>'.format
    style = '<text:list-style style:name="{}">{}</text:list-style>'.format
    entry = "<text:list-item {}><text:p>x</text:p></text:list-item>".format
    restart = entry('text:start-value="28"')
    body = (
        f'<text:list text:style-name="A">{entry("")}{restart}'
        f'</text:list><text:list text:style-name="B">{entry("")}</text:list>'
    )
    styles = style("A", level("a", "")) + style("B", level("۱, ۲, ۳, ...", 'text:start-value="12"'))
    assert fodt(body, styles).texts == ["a x", "ab x", "۱۲ x"]


@pytest.mark.parametrize(
    ("source", "typed"),
    [("cos {x over L} + ln y", "cos(x/L)+ln y"), ("{a+b} wideslash c", "(a+b)/c")],
)
def test_a_formula_object_is_given_once_with_its_grouping(source, typed):
    math = (
        '<math xmlns="http://www.w3.org/1998/Math/MathML"><semantics><mi>x</mi>'
        f'<annotation encoding="StarMath 5.0">{source}</annotation></semantics></math>'
    )
    frame = f'<draw:frame text:anchor-type="as-char"><draw:object>{math}</draw:object></draw:frame>'
    assert fodt(f"<text:p>{frame}</text:p>").texts == [typed]


def test_the_last_item_of_an_rtf_keeps_its_level():
    level = r"{\listlevel\levelnfc%d\levelstartat1{\leveltext\'02\'0%d.;}{\levelnumbers\'01;}}"
    reading = rtf(
        r"{\*\listtable{\list%s\listid1}}"
        % (level % (0, 0) + level % (4, 1))
        + r"{\*\listoverridetable{\listoverride\listid1\ls1}}"
        r"\pard\ls1 Hens\par\pard\ls1\ilvl1 Bantams\par"
    )
    assert reading.texts == ["1. Hens", "a. Bantams"]


def sized(data):
    return struct.pack("<I", len(data)) + data


def png():
    Image.new("RGB", (40, 20)).save(file := BytesIO(), "PNG")
    return file.getvalue()


PACKAGE = sized(b"\2\0a.txt\0a.txt\0\0\0\3\0" + sized(b"a.txt\0") + sized(b"Inner words"))
PICTURE = r"{\pict\pngblip\picw40\pich20\picwgoal600\pichgoal300%s " + png().hex() + "}"
RTF_OBJECT = (
    r"{\object\objemb{\*\objclass Package}{\*\objdata "
    + (struct.pack("<II", 0x501, 2) + sized(b"Package\0") + bytes(8) + PACKAGE).hex()
    + r"}{\result"
    + PICTURE % ""
    + "}}"
)


def test_an_object_in_an_rtf_table_is_read_in_its_cell():
    reading = rtf(rf"\trowd\cellx3000\pard\intbl {RTF_OBJECT}\cell\row")
    assert reading.rows == [["[Embedded file: a.txt] Inner words [End of embedded file]"]]
    assert (len(reading.pictures), reading.notices) == (1, [])


def test_a_hidden_or_deleted_object_in_rtf_is_left_out_with_its_picture():
    reading = rtf(rf"\pard Rent{{\v {RTF_OBJECT}}}{{\deleted {RTF_OBJECT}}}\par")
    assert (reading.texts, reading.pictures, codes(reading)) == (["Rent"], [], {"hidden-content"})


def test_each_use_of_a_picture_in_rtf_has_its_own_cropping():
    floating = (
        r"{\shp{\*\shpinst\shpright900\shpbottom900{\sp{\sn shapeType}{\sv 75}}"
        r"{\sp{\sn cropFromLeft}{\sv 32768}}{\sp{\sn pib}{\sv %s}}}}"
    )
    whole, cropped = PICTURE % "", PICTURE % r"\piccropl150\piccropb150"
    reading = rtf(rf"\pard{cropped}{whole}\par{floating % whole}\par")
    sizes = [(each.width, each.height) for each in reading.pictures]
    assert sizes == [(30, 10), (40, 20), (20, 20)]


def frame(content):
    return f'<text:p>Rent<draw:frame text:anchor-type="as-char">{content}</draw:frame></text:p>'


@pytest.mark.parametrize("name", ["plugin", "object"])
def test_a_sound_or_a_linked_object_in_an_odt_is_warned_of(name):
    reading = fodt(frame(f'<draw:{name} xmlns:x="http://www.w3.org/1999/xlink" x:href="../a"/>'))
    assert (reading.texts, codes(reading)) == (["Rent"], {"embedded-object"})


def test_a_workbook_inside_a_flat_file_is_read():
    cell = "<table:table-cell><text:p>Rye</text:p></table:table-cell>"
    row = f"<table:table-row>{cell}</table:table-row>"
    inner = (
        '<office:document office:mimetype="application/vnd.oasis.opendocument.spreadsheet">'
        f"<office:meta/><office:body><office:spreadsheet><table:table>{row}</table:table>"
        "</office:spreadsheet></office:body></office:document>"
    )
    assert "Rye" in fodt(frame(f"<draw:object>{inner}</draw:object>")).text


def test_an_object_that_a_doc_loses_in_conversion_is_warned_of(tmp_path):
    stored = b64encode(write_compound_file({"\x01Ole10Native": PACKAGE})).decode()
    data = f"<office:binary-data>{stored}</office:binary-data>"
    content = f"<draw:object-ole>{data}</draw:object-ole>"
    (path := tmp_path / "a.fodt").write_text(flat_text(frame(content)))
    assert "Inner words" in read(path).text
    assert "embedded-object" in codes(read(saved_as(path, "doc")))
