"""Conditional formats that change, strike or hide a value."""

import pytest

from tests.support.open_document import ODF, open_document
from tests.support.reading import read
from tests.support.workbooks import TWINS, codes, edited, excel_xml, fill, workbook, write_twins

FUNDS = [["Fund", "Raised", "Goal"], ["Roof", 2400000, 9], ["Organ", 860, 900], ["Bells", -5, 9]]
MILLIONS = {"num_format": '0.0,," million"'}
STRIKE = {"font_strikeout": True}


def rule(book, sheet, area, look, **condition):
    sheet.conditional_format(area, {"type": "formula", "format": book.add_format(look)} | condition)


def raised(draw):
    """The second column of `FUNDS`, and the codes of the warnings."""
    reading = read("a.xlsx", workbook(FUNDS, draw))
    return [row[1] for row in reading.rows[1:]], codes(reading)


def struck_funds(**condition):
    """The funds whose sum a rule strikes."""

    def draw(book, sheet):
        book.add_worksheet("My goals").write("A1", 860)
        book.define_name("Target", "='My goals'!$A$1")
        rule(book, sheet, "B2:B4", STRIKE, **condition)

    sums, warnings = raised(draw)
    assert warnings == []
    return " ".join(row[0] for row, shown in zip(FUNDS[1:], sums, strict=True) if "~~" in shown)


@pytest.mark.parametrize(
    ("criteria", "funds"),
    [
        ("==", "Organ"),
        ("!=", "Roof Bells"),
        (">", "Roof"),
        (">=", "Roof Organ"),
        ("<", "Bells"),
        ("<=", "Organ Bells"),
        ("between", "Organ Bells"),
        ("not between", "Roof"),
    ],
)
def test_every_comparison_is_evaluated(criteria, funds):
    limits = {"minimum": 860, "maximum": -5} if "between" in criteria else {"value": 860}
    assert struck_funds(type="cell", criteria=criteria, **limits) == funds


@pytest.mark.parametrize(
    ("formula", "funds"),
    [
        ("B2<C2", "Organ Bells"),
        ("B2<$C$2", "Bells"),
        ("$C2=$C4", "Roof"),
        ("B2>B3", "Roof Organ"),
        ('$A2="ORGAN"', "Organ"),
        ('AND(ABS(B2)<1E3,NOT(OR(A2="Organ",D2<>"")))', "Bells"),
        ("-B2*2+2^3=18", "Bells"),
        ("B2/C2>=95%", "Roof Organ"),
        ("B2/D2>0", ""),
        ("IFERROR(B2/D2,TRUE)", "Roof Organ Bells"),
        ("MOD(ROW(),2)=0", "Roof Bells"),
        ('LEFT(A2,1)&LEN(A2)="R4"', "Roof"),
        ('ISNUMBER(SEARCH("g",A2))', "Organ"),
        ("B2=MAX($B:$B)", "Roof"),
        ("SUM(B2:C2)=4", "Bells"),
        ("COUNTIF($C$2:$C2,C2)>1", "Bells"),
        ("ROUND(B2,-2)=900", "Organ"),
        ("YEAR(B2)=1902", "Organ"),
        ("B2='My goals'!$A$1", "Organ"),
        ("B2>Target", "Roof"),
    ],
)
def test_a_formula_is_evaluated_for_each_cell(formula, funds):
    assert struck_funds(criteria=f"={formula}") == funds


@pytest.mark.parametrize(
    ("condition", "funds"),
    [
        ({"type": "top", "value": 2}, "Roof Organ"),
        ({"type": "bottom", "value": 40, "criteria": "%"}, "Bells"),
        ({"type": "average", "criteria": "below"}, "Organ Bells"),
        ({"type": "duplicate"}, ""),
        ({"type": "unique"}, "Roof Organ Bells"),
        ({"type": "text", "criteria": "ends with", "value": "60"}, "Organ"),
        ({"type": "no_errors"}, "Roof Organ Bells"),
        ({"type": "blanks"}, ""),
    ],
)
def test_the_ready_made_rules_are_evaluated(condition, funds):
    assert struck_funds(**condition) == funds


@pytest.mark.parametrize(("stops", "shown"), [(False, "~~2.4 million~~"), (True, "2.4 million")])
def test_the_first_rule_wins_and_later_ones_add_to_it_unless_it_stops_them(stops, shown):
    def draw(book, sheet):
        rule(book, sheet, "B2:B4", MILLIONS, criteria="=B2>=1000000", stop_if_true=stops)
        rule(book, sheet, "B2:B3", STRIKE | {"num_format": "0.00"}, criteria="=B2>0")

    assert raised(draw) == ([shown, "~~860.00~~", "-5"], [])


def test_a_rule_in_the_2010_extension_applies():
    extension = (
        b'<extLst><ext xmlns:x14="x14" xmlns:xm="xm"><x14:conditionalFormattings>'
        b'<x14:conditionalFormatting><x14:cfRule type="expression" priority="1">'
        b'<xm:f>Farm!$C$3=900</xm:f><x14:dxf><numFmt numFmtId="164" formatCode="0.0"/></x14:dxf>'
        b"</x14:cfRule><xm:sqref>B3 B4</xm:sqref></x14:conditionalFormatting>"
        b"</x14:conditionalFormattings></ext></extLst></worksheet>"
    )
    data = edited(workbook(FUNDS), lambda part: part.replace(b"</worksheet>", extension))
    assert [row[1] for row in read("a.xlsx", data).rows[1:]] == ["2400000", "860.0", "-5.0"]


@pytest.mark.parametrize("formula", ["=B2<TODAY()", "=RARE(B2)", "=[1]Other!A1", "=(B2", "=LOOP"])
@pytest.mark.parametrize(
    ("look", "warnings"),
    [
        (MILLIONS, ["conditional-format-skipped"]),
        ({"font_color": "white"}, ["conditional-format-skipped"]),
        ({"font_color": "red", "bg_color": "yellow"}, []),
    ],
)
def test_a_rule_that_cannot_be_evaluated_warns_if_it_could_change_the_text(formula, look, warnings):
    def draw(book, sheet):
        book.define_name("LOOP", "=LOOP+1")
        rule(book, sheet, "B2:B4", look, criteria=formula)

    assert raised(draw) == (["2400000", "860", "-5"], warnings)


def test_rules_that_take_the_square_of_the_rows_are_given_up(monkeypatch):
    monkeypatch.setattr("docflow.reading.workbooks.conditions._FREE_STEPS", 1000)

    def draw(book, sheet):
        rule(book, sheet, "A1:A500", STRIKE, criteria="=COUNTIF(A$1:A1,A1)>1")

    reading = read("a.xlsx", workbook([["Kale"]] * 500, draw))
    assert (reading.rows[1], reading.rows[-1]) == (["~~Kale~~"], ["Kale"])
    assert codes(reading) == ["conditional-format-skipped"]


def struck_and_hidden(book, sheet):
    fill(sheet, FUNDS)
    rule(book, sheet, "A2:A4", STRIKE, criteria='=AND($B2<C2,A2<>"Bells")')
    white = {"font_color": "white"}
    rule(book, sheet, "B2:B4", white, type="cell", criteria="between", minimum=-9, maximum="$C$2")


def reformatted(book, sheet):
    fill(sheet, FUNDS)
    rule(book, sheet, "B2:B4", MILLIONS, type="cell", criteria=">=", value=1000000)
    rule(book, sheet, "B2:B4", {"num_format": "#,##0.00;(#,##0.00)"}, criteria="=B2<0")
    rule(book, sheet, "C2", {"num_format": "0%"}, criteria="=TRUE")
    rule(book, sheet, "C3", {"num_format": "d mmm yyyy"}, criteria="=TRUE")
    rule(book, sheet, "C4", {"num_format": ";;;"}, criteria="=TRUE")


@pytest.fixture(scope="module")
def twin(tmp_path_factory):
    return write_twins(tmp_path_factory.mktemp("twins"), [struck_and_hidden, reformatted])


@pytest.mark.parametrize("extension", TWINS)
def test_a_rule_strikes_and_hides_in_every_format(twin, extension):
    reading = twin(struck_and_hidden, extension)
    assert [row[:2] for row in reading.rows[2:]] == [["~~Organ~~", "860"], ["Bells", ""]]
    assert codes(reading) == ["hidden-content"]


@pytest.mark.parametrize("extension", ["xlsx", "ods", "fods"])
def test_a_rule_changes_the_number_format(twin, extension):
    shown = [row[1:] for row in twin(reformatted, extension).rows[1:]]
    assert shown == [["2.4 million", "900%"], ["860", "18 Jun 1902"], ["(5.00)", ""]]


def test_a_rule_of_an_xls_changes_the_number_format(tmp_path):
    """LibreOffice writes no number format in a rule, so one takes the place of a rule's font."""

    def draw(book, sheet):
        fill(sheet, FUNDS)
        rule(book, sheet, "B2:B4", STRIKE, type="cell", criteria=">", value=1000)

    write_twins(tmp_path, [draw])
    data = bytearray((tmp_path / "twin.xls").read_bytes())
    flags = data.index(b"\x01\x05\x03\0\0\0") + 6
    code = b'0.0,," million"'
    block = b"\xff\xff\x37\x02\x01\0" + bytes([118, 0, len(code), 0, 0]) + code
    data[flags : flags + len(block)] = block
    assert [row[1] for row in read("a.xls", data).rows[1:]] == ["2.4 million", "860", "-5"]


def test_a_style_map_of_an_ods_applies():
    styles = (
        b'<office:automatic-styles xmlns:style="urn:oasis:names:tc:opendocument:xmlns:style:1.0">'
        b'<style:style style:name="old"><style:text-properties '
        b'style:text-line-through-style="solid"/></style:style><style:style style:name="sum">'
        b'<style:map style:condition="cell-content()!=2" style:apply-style-name="old"/>'
        b"</style:style></office:automatic-styles><office:body>"
    )
    cells = "".join(
        f'<table:table-cell table:style-name="{style}" office:value="{n}"><text:p>{n},0</text:p>'
        "</table:table-cell>"
        for n, style in [(1, "sum"), (2, "sum"), (3, "other")]
    )
    data = open_document(
        "spreadsheet", f"<table:table><table:table-row>{cells}</table:table-row></table:table>"
    )
    reading = read("a.ods", edited(data, lambda part: part.replace(b"<office:body>", styles)))
    assert reading.rows == [["~~1,0~~", "2,0", "3,0"]]


def ods_with_rule(rule, style):
    """One cell that shows `$9.00`, under a rule of LibreOffice's that applies the style `lit`."""
    data = open_document(
        "spreadsheet",
        '<table:table><table:table-row><table:table-cell office:value="9"><text:p>$9.00</text:p>'
        '</table:table-cell></table:table-row><conditional-format target-range-address="A1">'
        f"{rule}</conditional-format></table:table>",
    )
    styles = (
        f'<office:styles xmlns:style="{ODF}:style:1.0"><style:default-style/>'
        f'<number-style style:name="N0"><number/></number-style>{style}</office:styles>'
    )
    return edited(
        data, lambda xml: xml.replace(b"<office:body>", f"{styles}<office:body>".encode())
    )


@pytest.mark.parametrize("stated", ["", 'style:data-style-name="N0"'])
def test_an_ods_rule_with_no_number_format_leaves_the_cell_its_own(stated):
    rule = '<condition apply-style-name="lit" value="&gt;5"/>'
    data = ods_with_rule(rule, f'<style:style style:name="lit" {stated}/>')
    assert read("a.ods", data).texts == ["$9.00"]


def test_an_ods_rule_on_a_period_is_skipped():
    style = '<style:style style:name="lit"><text text-line-through-style="solid"/></style:style>'
    reading = read("a.ods", ods_with_rule('<date-is style="lit" date="today"/>', style))
    assert (reading.texts, codes(reading)) == (["$9.00"], ["conditional-format-skipped"])


def test_a_rule_of_an_excel_2003_xml_file_applies():
    cells = "".join(f'<Cell><Data ss:Type="Number">{n}</Data></Cell>' for n in (5, 3, 4))
    data = excel_xml(
        f'<Worksheet ss:Name="Farm"><Table><Row>{cells}</Row></Table><ConditionalFormatting>'
        "<Range>R1C2:R1C3</Range><Condition><Qualifier>Less</Qualifier><Value1>RC[-1]</Value1>"
        '<Format Style="text-line-through:single"/></Condition></ConditionalFormatting></Worksheet>'
    )
    assert read("a.xls", data).rows == [["5", "~~3~~", "4"]]
