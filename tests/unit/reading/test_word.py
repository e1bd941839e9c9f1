import shutil
from io import BytesIO
from pathlib import Path

import pytest
from docx import Document
from docx.oxml import OxmlElement
from docx.oxml.ns import qn
from PIL import Image

from docflow.model.elements import Category
from tests.support.office import saved_as
from tests.support.reading import CASES, read
from tests.support.word import (
    CITATION,
    HEADED,
    PLACES,
    PLAIN,
    RAISED,
    TICKED,
    code,
    docx,
    field,
    item,
    m,
    numbering,
    p,
    r,
    table,
    word,
)

SHOWN = {
    "Pets are not allowed": p(
        r("Pets are ") + f"<w:ins>{r('not ')}</w:ins><w:del>{r('all ')}</w:del>" + r("allowed")
    ),
    "One sentence": p("One ", "<w:rPr><w:del/></w:rPr>") + p("sentence"),
    "Lock seven": f"<w:sdt><w:sdtContent>{p('Lock seven')}</w:sdtContent></w:sdt>",
    "Dear Ada": p(r("Dear ") + field(code("IF") + field(code("REF a"), r("x")), r("Ada"))),
    "☒ Agreed": p(field(code("FORMCHECKBOX"), form=TICKED) + r(" Agreed")),
    "10⁻¹² m": p(r("10") + r("-1", RAISED) + r("2", RAISED) + r(" m")),
    "≤5 μg": p(
        '<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>'
        + r("5 ")
        + r("m", '<w:rFonts w:ascii="Symbol"/>')
        + r("g")
    ),
    "Open door": p(r("Open ") + r("secret ", "<w:vanish/>") + r("door")),
    "Take (a+b)/2": p(r("Take ") + f"<m:oMath>{m('f', num='a+b', den='2')}</m:oMath>"),
    "Once more": p("O", '<w:framePr w:dropCap="drop"/>') + p("nce more"),
    "Fine 😊": p(
        r("Fine ") + '<w:r><mc:AlternateContent><mc:Choice><w16se:symEx w16se:char="1F60A"/>'
        "</mc:Choice><mc:Fallback><w:t>😊</w:t></mc:Fallback></mc:AlternateContent></w:r>"
    ),
    "Let x be": p(
        r("Let x")
        + f"<m:oMath>{m('d', dPr='<m:ctrlPr><w:del/></m:ctrlPr>', e=f'<w:del>{r(2)}</w:del>')}"
        + f"</m:oMath>{r(' be')}"
    ),
    "<td>Rice</td>": table([p("Crop")], [p("Rice")]),
}


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("shown", SHOWN)
def test_content_reads_as_word_shows_it_wherever_it_stands(place, shown):
    assert PLACES[place](SHOWN[shown]).text.count(shown) == 1


@pytest.mark.parametrize("place", PLACES)
def test_a_picture_is_kept_wherever_it_stands(place):
    png = BytesIO()
    Image.new("RGB", (3, 2)).save(png, "PNG")
    drawing = p('<w:r><w:drawing><a:blip r:embed="image"/></w:drawing></w:r>')
    reading = PLACES[place](drawing, image=png.getvalue())
    assert [picture.data for picture in reading.pictures] == [png.getvalue()]


@pytest.mark.parametrize(
    ("content", "warning"),
    [
        (r("secret", "<w:vanish/>"), "hidden-content"),
        ('<w:r><w:drawing><a:blip r:link="elsewhere"/></w:drawing></w:r>', "content-missing"),
        ('<w:subDoc r:id="elsewhere"/>', "content-missing"),
        ('<w:r><w:fldChar w:fldCharType="begin"/></w:r>' + r("Swallowed"), "content-missing"),
        ("<w:r><w:object><w:control/></w:object></w:r>", "embedded-object"),
    ],
)
def test_what_is_left_out_or_doubtful_is_named_once(content, warning):
    assert [notice.code for notice in word(p(content) * 2).notices] == [warning]


def test_notes_follow_their_paragraph_and_endnotes_close_the_document():
    marks = '<w:r><w:endnoteReference w:id="1"/><w:commentReference w:id="1"/></w:r>'
    reading = word(
        p(r("Yield rose.") + CITATION + marks) + p("Next"),
        footnotes=f'<w:footnote w:id="7">{p("Foot")}</w:footnote>',
        endnotes=f'<w:endnote w:id="1">{p("End")}</w:endnote>',
        comments=f'<w:comment w:id="1" w:author="Ada">{p("Sure?")}</w:comment>',
    )
    notes = ["[1] Foot", "[Comment by Ada] Sure?"]
    assert reading.texts == ["Yield rose.[1][i]", *notes, "Next", "[i] End"]


def test_a_section_numbers_its_notes_in_its_own_way():
    afresh = '<w:numFmt w:val="lowerLetter"/><w:numRestart w:val="eachSect"/>'
    second = f"<w:sectPr><w:footnotePr>{afresh}</w:footnotePr></w:sectPr>"
    body = p(CITATION * 2, "<w:sectPr/>") + p(CITATION) + second
    assert word(body).texts == ["[1][2]", "[a]"]


def test_a_list_counts_on_through_cells_and_past_deleted_items():
    deleted = item(f"<w:del>{r('Gone')}</w:del>", properties="<w:rPr><w:del/></w:rPr>")
    reading = word(
        item("-5 degrees")
        + deleted
        + table([item(""), p("Gate")])
        + item("Lamp")
        + item("Wick", 1),
        numbering=numbering(("decimal", "%1."), ("bullet", "o")),
    )
    assert reading.rows == [["2.", "Gate"]]
    assert reading.of(Category.LIST_ITEM) == ["1. -5 degrees", "3. Lamp", "Wick"]
    assert reading.elements[-1].level == 2


def test_legal_numbering_writes_outer_levels_in_digits():
    levels = numbering(("upperRoman", "Article %1"), ("decimalZero", "%1.%2", "<w:isLgl/>"))
    reading = word(item("A") + item("B") + item("C", 1), numbering=levels)
    assert reading.texts == ["Article I A", "Article II B", "2.01 C"]


@pytest.mark.parametrize(
    ("level", "shown"),
    [
        (("none", "%1Warning:"), "Warning: Parking"),
        (("bullet", "\uf0fb", '<w:rPr><w:rFonts w:ascii="Wingdings"/></w:rPr>'), "✗ Parking"),
        (("bullet", "o"), "Parking"),
    ],
)
def test_a_label_with_no_number_is_kept_if_it_says_something(level, shown):
    assert word(item("Parking"), numbering=numbering(level)).texts == [shown]


@pytest.mark.parametrize(("data", "shown"), [("Ada", "Dear Ada"), ("", "Dear Name")])
def test_a_bound_control_shows_its_data(data, shown):
    binding = '<w:dataBinding w:xpath="/to" w:storeItemID="{A}"/><w:text/>'
    control = f"<w:sdt><w:sdtPr>{binding}</w:sdtPr><w:sdtContent>{r('Name')}</w:sdtContent></w:sdt>"
    store = {"customXml": f"<to>{data}</to>".encode(), "customXmlProps": b'<item itemID="{a}"/>'}
    assert word(p(r("Dear ") + control), **store).texts == [shown]


@pytest.mark.parametrize(
    ("number_format", "language", "shown", "warnings"),
    [
        ("ordinalText", "en-GB", "First", []),
        ("ordinal", "de-AT", "1.", []),
        ("ordinal", "fr-FR", "1er", []),
        ("ordinalText", "es-ES", "1", ["list-numbers"]),
    ],
)
def test_a_number_is_never_given_in_the_wrong_language(number_format, language, shown, warnings):
    mark = f'<w:rPr><w:lang w:val="{language}"/></w:rPr>'
    reading = word(item("A", properties=mark), numbering=numbering((number_format, "%1")))
    assert (reading.texts, [each.code for each in reading.notices]) == ([f"{shown} A"], warnings)


@pytest.mark.parametrize(
    ("number_format", "number", "shown"),
    [
        ("upperRoman", 1994, "MCMXCIV"),
        ("lowerLetter", 28, "bb"),
        ("lowerLetter", 0, "0"),
        ("ordinal", 112, "112th"),
        ("ordinal", 22, "22nd"),
        ("decimalEnclosedCircle", 20, "⑳"),
        ("decimalEnclosedCircle", 21, "21"),
        ("decimalFullWidth", 10, "１０"),
        ("chineseCounting", 12, "十二"),
        ("chineseCountingThousand", 110, "一百一十"),
        ("chineseCountingThousand", 1005, "一千零五"),
        ("japaneseCounting", 111, "百十一"),
        ("hebrew1", 15, "טו"),
        ("russianLower", 10, "к"),
        ("ganada", 15, "가"),
        ("cardinalText", 121, "One hundred twenty-one"),
        ("ordinalText", 12, "Twelfth"),
        ("ordinalText", 40, "Fortieth"),
        ("chineseCounting", 101, "一○一"),
        ("japaneseLegal", 23, "弐拾参"),
        ("ideographEnclosedCircle", 3, "㈢"),
        ("ideographZodiacTraditional", 11, "甲戌"),
        ("iroha", 3, "ﾊ"),
        ("koreanLegal", 21, "스물하나"),
        ("koreanDigital2", 10, "一零"),
        ("hebrew2", 23, "תא"),
        ("hindiVowels", 2, "ख"),
        ("hindiConsonants", 2, "आ"),
        ("hindiCounting", 99, "निन्यानवे"),
        ("thaiCounting", 21, "ยี่สิบเอ็ด"),
        ("vietnameseCounting", 25, "hai mươi lăm"),
        ("vietnameseCounting", 105, "một trăm lẻ năm"),
        ('custom" w:format="α, β, γ, ...', 16, "ιστ"),
        ('custom" w:format="A, Ç, Ĝ, ...', 12, "İ"),
        ('custom" w:format="а, й, к, ...', 10, "й"),
        ('custom" w:format="001, 002, 003, ...', 7, "007"),
    ],
)
def test_a_number_is_written_in_its_format_and_is_the_marker(number_format, number, shown):
    levels = numbering((number_format, "%1)")).replace('start w:val="1', f'start w:val="{number}')
    [element] = word(item("A"), numbering=levels).elements
    assert (element.marker, element.content) == (f"{shown}) ", "A")


def markers(body, **parts):
    return [element.marker.strip() for element in word(body, **parts).elements]


def test_lists_of_one_definition_count_together_unless_one_overrides_the_start():
    same = '<w:num w:numId="{}"><w:abstractNumId w:val="0"/>{}</w:num>'.format
    override = '<w:lvlOverride w:ilvl="0">{}</w:lvlOverride>'.format
    letters = '<w:lvl><w:numFmt w:val="upperLetter"/><w:lvlText w:val="%1)"/></w:lvl>'
    lists = numbering(("decimal", "%1.")) + same(2, override(letters))
    lists += same(3, override('<w:startOverride w:val="7"/>'))
    body = "".join(item("A", list_id=list_id) for list_id in (1, 2, 3, 3, 1, 9))
    assert markers(body, numbering=lists) == ["1.", "B)", "7.", "8.", "9.", ""]


@pytest.mark.parametrize(
    ("restart", "shown"),
    [("", "a a a"), ('<w:lvlRestart w:val="1"/>', "a b a"), ('<w:lvlRestart w:val="0"/>', "a b c")],
)
def test_a_level_restarts_after_the_levels_that_it_names(restart, shown):
    levels = numbering(("bullet", "o"), ("bullet", "o"), ("lowerLetter", "%3", restart))
    body = "".join(item("A", depth) for depth in (2, 1, 2, 0, 2))
    assert markers(body, numbering=levels)[::2] == shown.split()


def test_a_style_finds_its_level_through_its_base_and_a_list_style():
    levels = numbering(("decimal", "%1"), ("decimal", "%1.%2", '<w:pStyle w:val="Clause"/>'))
    levels = levels.replace("<w:lvl ", '<w:styleLink w:val="Terms"/><w:lvl ', 1) + (
        '<w:abstractNum w:abstractNumId="5"><w:numStyleLink w:val="Terms"/></w:abstractNum>'
        '<w:num w:numId="2"><w:abstractNumId w:val="5"/></w:num>'
    )
    styles = (
        '<w:style w:styleId="Clause"><w:pPr><w:numPr><w:numId w:val="2"/></w:numPr></w:pPr>'
        '</w:style><w:style w:styleId="Bold"><w:basedOn w:val="Clause"/></w:style>'
    )
    body = item("A") + p("B", '<w:pStyle w:val="Clause"/>') + p("C", '<w:pStyle w:val="Bold"/>')
    assert markers(body, numbering=levels, styles=styles) == ["1", "1.1", "1.2"]


def test_a_list_counts_on_through_text_boxes_and_notes_but_not_under_a_merge():
    box = f"<w:r><w:drawing><w:txbxContent>{item('Box')}</w:txbxContent></w:drawing></w:r>"
    merged = table([item("Top")], ["<w:tcPr><w:vMerge/></w:tcPr>" + item("")])
    reading = word(
        item(r("Body") + box + CITATION) + merged + item("Last"),
        footnotes=f'<w:footnote w:id="7">{item("Note")}</w:footnote>',
        numbering=numbering(("decimal", "%1.")),
    )
    texts = [element.text for element in reading.elements]
    assert texts == ["1. Body[1]", "2. Box", "[1]", "3. Note", "4. Top", "5. Last"]


@pytest.mark.parametrize(
    ("codes", "shown"),
    [
        (["AUTONUM", r"AUTONUM \* ALPHABETIC \s )"], "1. B)"),
        (["AUTONUMOUT", "AUTONUMOUT", r"AUTONUMLGL \e"], "I. II. 1"),
        (["LISTNUM", r"LISTNUM \l 2", r"LISTNUM \l 2 \s 5"], "1) a) e)"),
        (["LISTNUM LegalDefault", r'LISTNUM "LegalDefault" \l 2'], "1. 1.1."),
    ],
)
def test_fields_that_draw_numbers_are_counted(codes, shown):
    assert word("".join(p(field(code(text))) for text in codes)).texts == shown.split()


def test_a_listnum_field_in_a_list_item_counts_one_level_below_it():
    clause = item(field(code("LISTNUM")) + r(" rent, ") + field(code("LISTNUM")) + r(" rates"))
    reading = word(clause * 2, numbering=numbering(("decimal", "%1."), ("lowerLetter", "(%2)")))
    assert reading.texts == ["1. (a) rent, (b) rates", "2. (a) rent, (b) rates"]


def test_a_heading_is_known_by_its_outline_level_and_keeps_its_number():
    styles = (
        '<w:style w:styleId="Base"><w:pPr><w:outlineLvl w:val="2"/></w:pPr></w:style>'
        '<w:style w:styleId="Clause"><w:basedOn w:val="Base"/></w:style>'
    )
    body = item("Scope", properties='<w:pStyle w:val="Clause"/>')
    [heading] = word(body, styles=styles, numbering=numbering(("decimal", "%1"))).elements
    assert (heading.category, heading.level, heading.text) == (Category.TITLE, 3, "1 Scope")


def test_a_typed_bullet_is_dropped_and_a_minus_sign_is_not():
    reading = word(p("• Oats") + p("-5 degrees") + p("*") + p("○ Yes ● No"))
    assert reading.texts == ["Oats", "-5 degrees", "*", "○ Yes ● No"]
    assert reading.of(Category.LIST_ITEM) == ["Oats"]


def test_merges_become_spans_and_deleted_rows_go():
    start, covered = '<w:tcPr><w:vMerge w:val="restart"/></w:tcPr>', "<w:tcPr><w:vMerge/></w:tcPr>"
    body = table([start + p("A"), p("B")], [covered, p("C")]).replace(
        "</w:tbl>", f"<w:tr><w:trPr><w:del/></w:trPr><w:tc>{p('D')}</w:tc></w:tr></w:tbl>"
    )
    html = '<table><tr><th rowspan="2">A</th><th>B</th></tr><tr><th>C</th></tr></table>'
    assert word(body).texts == [html]


@pytest.mark.parametrize(
    ("equation", "typed"),
    [
        (m("rad", deg="3", e="x+1"), "³√(x+1)"),
        (m("nary", sub="0", sup="∞", e="x"), "∫₀^∞ x"),
        (m("sSubSup", e="x", sub="i", sup="2"), "x_i²"),
        ("<m:r><m:t>1</m:t></m:r>" + m("f", num="1", den="2"), "1 1/2"),
        (m("func", fName="sin", e=m("d", e="x")), "sin(x)"),
        (m("sSup", e=m("f", num="a", den="b"), sup="2"), "(a/b)²"),
        (m("func", fName="cos", e=m("f", num="nπx", den="L")), "cos((nπx)/L)"),
        (m("func", fName="ln", e="x+1") + "<m:r><m:t>y</m:t></m:r>", "ln(x+1) y"),
        (m("func", fName=m("limLow", e="lim", lim="n→∞"), e="a+b"), "lim_(n→∞) (a+b)"),
        ("<m:r><m:t>cos</m:t></m:r>" + m("f", num="x", den="L"), "cos(x/L)"),
        (m("sSub", e="log", sub="2") + m("f", num="x", den="L"), "log₂(x/L)"),
        (m("nary", sub="i", e="a+b"), "∫_i (a+b)"),
        (m("sSup", e=m("sSup", e="x", sup="2"), sup="3"), "(x²)³"),
        (m("sSup", e=m("rad", e="x"), sup="3"), "(√x)³"),
        (m("sSup", e="E=mc", sup="2"), "E=mc²"),
        (m("sSup", e="e", sup=m("f", num="x", den="2")), "e^(x/2)"),
        ("<m:r><m:t>a÷</m:t></m:r>" + m("box", e=m("f", num="b", den="c")), "a÷(b/c)"),
        (m("f", num="1", den="2") + m("rad", e="x"), "1/2 √x"),
        ("<m:r><m:t>2</m:t></m:r>" + m("rad", deg="k", e="x"), "2 root(k, x)"),
        (m("rad", radPr="<m:degHide/>", deg="3", e="x"), "√x"),
        (m("f", num=m("d", e="a") + m("d", e="b"), den=m("d", e=m("d", e="c"))), "((a)(b))/((c))"),
        (m("groupChr", groupChrPr='<m:chr m:val="→"/>', e="heat"), "→^(heat)"),
        (m("borderBox", borderBoxPr="<m:strikeBLTR/>", e="kg"), "cancel(kg)"),
        ('<m:r><m:rPr><m:scr m:val="double-struck"/></m:rPr><m:t>R</m:t></m:r>', "ℝ"),
        (m("eqArr", e="x&amp;=1"), "x=1"),
        (
            "<mc:AlternateContent><mc:Choice><m:r><m:t>x</m:t></m:r></mc:Choice>"
            "<mc:Fallback><m:r><m:t>x</m:t></m:r></mc:Fallback></mc:AlternateContent>",
            "x",
        ),
        (m("f", num="1", den="2") + m("d", e="x+y"), "1/2 (x+y)"),
    ],
)
def test_an_equation_on_its_own_line_is_a_formula(equation, typed):
    assert word(p(f"<m:oMath>{equation}</m:oMath>")).of(Category.FORMULA) == [typed]


@pytest.mark.parametrize(
    ("codes", "typed"),
    [
        (code(r"EQ 1\f(1,x+1)"), "1 1/(x+1)"),
        (code(r"eq \F(1,5;\r(3;x))"), "1,5/(³√x)"),
        (code(r"EQ \i\su(i=1,n,f(a,b))"), "∑_(i=1)^n f(a,b)"),
        (code(r"EQ \b\lc\{(\a\al\co1(x=1,y=2))"), "{x=1; y=2"),
        (
            code(r"EQ \f(x")
            + code("2").replace("<w:r>", f"<w:r><w:rPr>{RAISED}</w:rPr>")
            + code(",2)"),
            "(x²)/2",
        ),
        (code(r'EQ \* jc2 \* "Font:MS Mincho" \o\ad(\s\up 9(かん),漢)'), "漢(かん)"),
    ],
)
def test_an_eq_field_is_written_as_an_equation(codes, typed):
    assert word(p(field(codes))).texts == [typed]


def test_a_header_is_given_once_and_only_if_a_page_shows_it():
    unused = HEADED.replace("default", "first").replace('"header"', '"first"')
    body = p("One", HEADED) + p("Two", HEADED) + unused
    assert word(body, header=p("Top"), first=p("Unused")).texts == ["Top", "One", "Two"]


def test_a_merged_in_file_is_read_in_its_place():
    page = b"<!DOCTYPE html><html><body><p>Inner</p></body></html>"
    reading = word(p("Before") + '<w:altChunk r:id="aFChunk"/>' + p("After"), aFChunk=page)
    assert reading.texts == ["Before", "Inner", "After"]


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("a.docm", "application/vnd.ms-word.document.macroEnabled.main+xml"),
        ("a.dotx", PLAIN.replace("document.main", "template.main")),
    ],
)
def test_macro_enabled_files_and_templates_are_read(name, kind):
    assert read(name, docx(p("Hello"), kind)).texts == ["Hello"]


def test_members_named_with_backslashes_are_found():
    data = docx(HEADED + p("Hello"), header=p("Top")).replace(b"word/_rels/", b"word\\_rels\\")
    assert read("a.docx", data.replace(b"word/header", b"word\\header")).texts == ["Top", "Hello"]


def test_strict_open_xml_is_read():
    strict = 'xmlns:w="http://purl.oclc.org/ooxml/wordprocessingml/main"'
    assert read("a.docx", docx(p("Hello"), namespaces=strict)).texts == ["Hello"]


def test_a_doc_that_ends_in_a_table_keeps_its_cells(tmp_path):
    original = Path(shutil.copy(CASES / "docx-merged-cells-a.docx", tmp_path))
    assert read(saved_as(original, "doc")).texts == read(original).texts


def test_a_doc_keeps_the_stored_results_of_its_fields(tmp_path):
    lease = Document()
    lease.add_paragraph("Filed as ")._p.append(
        OxmlElement("w:fldSimple", {qn("w:instr"): "FILENAME"})
    )
    lease.save(tmp_path / "lease.docx")
    assert read(saved_as(tmp_path / "lease.docx", "doc")).texts == ["Filed as lease.docx"]


def test_an_rtf_keeps_boxes_equations_and_changes_in_their_places():
    box = rb"{\shp{\*\shpinst\shpright900\shpbottom900{\sp{\sn shapeType}{\sv 1}}{\shptxt %s}}}"
    item = rb"\pard\ls1 %s\par "
    reading = read(
        "a.rtf",
        rb"{\rtf1{\*\listtable{\list{\listlevel\levelnfc0\levelstartat1{\leveltext\'02\'00.;}"
        rb"{\levelnumbers\'01;}}\listid1}}{\*\listoverridetable{\listoverride\listid1\ls1}}"
        rb"\pard Vents{\field{\*\fldinst SHAPE }{\fldrslt%s}}\par "
        % (box % rb"Keep shut.\par Always.")
        + b"".join(item % text for text in (b"Sweep", rb"{\deleted Dust}", b"Lock"))
        + rb"\trowd\cellx900\cellx1800\pard\intbl Root\cell {\mmath{\*\moMath{\mr \u960\'3f=}"
        rb"{\mf{\mnum{\i{\mr\msty2 a+b}}}{\mden{\mr 2}}}}{\mmathPict 00ff}}\cell\row"
        rb"\pard End{{\super  \chftn{\*\footnote\ftnalt \chftn\pard Note}}}\par}",
    )
    assert reading.texts[:5] == ["Vents", "Keep shut.", "Always.", "1. Sweep", "2. Lock"]
    assert reading.rows == [["Root", "π=(a+b)/2"]]
    assert reading.texts[-2:] == ["End[i]", "[i] Note"]


def test_a_row_whose_text_is_all_deleted_goes():
    gone = p("<w:del><w:r><w:delText>Ash</w:delText></w:r></w:del>")
    assert word(table([gone, p("Oak")], [gone, gone])).rows == [["", "Oak"]]


def test_a_file_merged_into_a_cell_stays_in_the_cell():
    page = b"<!DOCTYPE html><html><body><p>Now <s>9</s> 7</p></body></html>"
    cell = f'<w:tc>{p("Price")}<w:altChunk r:id="aFChunk"/></w:tc>'
    reading = word(f"<w:tbl><w:tr>{cell}</w:tr></w:tbl>", aFChunk=page)
    assert reading.texts == ["<table><tr><th>Price <br>Now ~~9~~ 7</th></tr></table>"]
