"""Links, margins and what Markdown shows, in Word files, slides and workbooks."""

import struct
from io import BytesIO

import pptx
import pytest
from lxml import etree

from docflow.reading.office.strip_links import strip_rtf, strip_xml
from docflow.reading.ooxml.package import Package
from docflow.reading.slides.converted import parse_with_margins
from docflow.reading.source import Source
from docflow.reading.workbooks.links import parsed_formula_link
from docflow.rendering import links, plain
from docflow.rendering.markdown import MarkdownRenderer
from tests.support.decks import PLACE, TITLE_AND_CONTENT, A, add_slide, add_text, slides
from tests.support.open_document import ODF, flat_document
from tests.support.reading import read
from tests.support.word import (
    HEADED,
    PLACES,
    RAISED,
    code,
    docx,
    field,
    item,
    numbering,
    p,
    r,
    table,
    text_box,
    word,
)
from tests.support.workbooks import CROPS, edited, excel_xml, picture, workbook

URL = "https://example.org/a"
BOLD, ITALIC, COURIER = "<w:b/>", "<w:i/>", '<w:rFonts w:ascii="Courier New"/>'
PROSE = p("The gate is opened by a program that runs each morning at six.")


def markdown(reading):
    renderer = MarkdownRenderer()
    marked = "".join("".join(renderer.render(e, "a.png")) for e in reading.elements)
    return links.extract(marked)[0].strip()


def linked(reading):
    extracted = (links.extract(plain.render_marked(element)) for element in reading.elements)
    return [
        (text[link.char_offset :][: link.char_length], link.url)
        for text, found in extracted
        for link in found
    ]


def word_markdown(body, **parts):
    return markdown(read("a.docx", docx(body, **parts), text_format="markdown"))


def style(name, run="", kind="paragraph", more=""):
    return (
        f'<w:style w:type="{kind}" w:styleId="{name}" {more}><w:name w:val="{name}"/>'
        f"<w:rPr>{run}</w:rPr></w:style>"
    )


def styled(name, content):
    return p(content, f'<w:pStyle w:val="{name}"/>')


@pytest.mark.parametrize("place", PLACES)
def test_a_link_field_is_read_wherever_it_stands(place):
    link = field(code(" HYPER") + code(f'LINK "{URL}"'), r("the ") + r("rules", BOLD))
    assert linked(PLACES[place](p(r("See ") + link + r(".")))) == [("the rules", URL)]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (URL, [URL]),
        (rf'\o "A tip" \h "{URL}" \l "top" \t "_blank"', [f"{URL}#top"]),
        (r'\l "_Toc1"', []),
        (r'"C:\\rules.doc"', []),
    ],
)
def test_a_link_field_has_an_address_and_an_anchor_among_its_switches(arguments, expected):
    simple = f"<w:fldSimple w:instr='HYPERLINK {arguments}'>{r('rules')}</w:fldSimple>"
    for link in (simple, field(code(f"HYPERLINK {arguments}"), r("rules"))):
        assert [url for _, url in linked(word(p(link)))] == expected


def test_a_link_field_may_hold_other_fields():
    address = code(f'HYPERLINK "{URL}/') + field(code("MERGEFIELD id"), code("7")) + code('"')
    link = field(address, r("page ") + field(code("PAGEREF a"), r("2")))
    assert linked(word(p(link + r(" on")))) == [("page 2", f"{URL}/7")]


def test_a_word_link_takes_its_address_from_a_relationship():
    body = p(f'<w:hyperlink r:id="site" w:anchor="top">{r("rules")}</w:hyperlink>')
    external = f'Target="{URL}" TargetMode="External"'.encode()
    file = edited(docx(body, site=""), lambda xml: xml.replace(b'Target="site"', external))
    assert linked(read("a.docx", file)) == [("rules", f"{URL}#top")]


def test_a_linked_text_box_links_its_text():
    box = f"<v:textbox><w:txbxContent>{p('rules')}</w:txbxContent></v:textbox>"
    body = p(f'<w:r><w:pict><v:shape href="{URL}">{box}</v:shape></w:pict></w:r>')
    assert linked(word(body)) == [("rules", URL)]


def test_all_of_a_header_is_a_margin():
    header = p("Acme") + table([p("Ref"), p("7")]) + text_box(p("DRAFT"))
    reading = word(p("Body") + HEADED, header=header)
    assert [(e.text, e.is_margin) for e in reading.elements] == [
        *(("Acme", True), ("Ref 7", True), ("DRAFT", True), ("Body", False))
    ]


def test_a_note_is_no_margin():
    assert not any(element.is_margin for element in PLACES["note"](p("Aside")).elements)


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (p(r("Do ") + r("not", BOLD) + r(" ") + r("run", BOLD)), "Do **not run**"),
        (p(r("Stop") + r(",", ITALIC) + r(" then")), "Stop, then"),
        (p(r("10") + r("1", RAISED + BOLD) + r("2", RAISED)), "10**¹²**"),
        (p(r("A ") + r("b", '<w:rStyle w:val="Strong"/>')), "A **b**"),
        (styled("Loud", r("A ") + r("b", '<w:rStyle w:val="Strong"/>')), "**A** b"),
        (styled("Loud", r("A ") + r("b", '<w:b w:val="0"/>')), "**A** b"),
        (styled("heading 1", r("Sowing ") + r("early", BOLD)), "# Sowing early"),
        (styled("Quote", r("To be, or ") + r("not", BOLD)), "> To be, or **not**"),
        (PROSE + p(r("Call ") + r("f()", COURIER)), "Call `f()`"),
        (PROSE + styled("Code", "if a:") + styled("Code", " ") + styled("Code", "  b()"),
         "```\nif a:\n\n  b()\n```"),
        (p(r("Dear Sir,", COURIER)) + p(r("We accept.", COURIER)), "Dear Sir,\n\nWe accept."),
    ],
)  # fmt: skip
def test_markdown_has_the_emphasis_that_sets_words_apart(body, expected):
    styles = (
        style("Strong", BOLD, "character")
        + style("Loud", BOLD)
        + style("heading 1", BOLD + ITALIC)
        + style("Quote", ITALIC)
        + style("Code")
    )
    assert word_markdown(body, styles=styles).split("at six.\n\n")[-1] == expected


def test_the_style_of_a_table_or_of_all_text_is_no_emphasis():
    default = 'w:default="1"'
    styles = style("Grid", BOLD, "table", default) + style("Normal", ITALIC, more=default)
    body = table([p("Crop")], [p("Kale")])
    assert word_markdown(body, styles=styles) == "| Crop |\n| --- |\n| Kale |"


def test_a_bold_first_row_is_a_header():
    settings = '<w:tbl><w:tblPr><w:tblLook w:firstRow="0"/></w:tblPr>'
    body = table([p(r("Crop", BOLD))], [p("Kale")]).replace("<w:tbl>", settings)
    assert word_markdown(body) == "| Crop |\n| --- |\n| Kale |"


def test_another_list_that_is_further_in_is_nested():
    bullet = item("Spade", 0, '<w:ind w:left="720"/>', list_id=2)
    body = item("Dig") + bullet + bullet + item("Sow")
    lists = numbering(("decimal", "%1."))
    assert word_markdown(body, numbering=lists) == "1. Dig\n   - Spade\n   - Spade\n2. Sow"


def test_a_slide_has_a_size_and_links_on_runs_and_shapes():
    shapes = add_slide(deck := pptx.Presentation()).shapes
    run = add_text(shapes, "See ").text_frame.paragraphs[0].add_run()
    run.text, run.hyperlink.address = "rules", URL
    add_text(shapes, "Write", y=200).click_action.hyperlink.address = "mailto:a@example.org"
    assert linked(slides(deck)) == [("rules", URL), ("Write", "mailto:a@example.org")]
    assert slides(deck).pages[0].size == (720, 540)


def test_a_footer_and_a_masters_text_are_margins_and_notes_are_not():
    slide = add_slide(deck := pptx.Presentation())
    footer = add_text(slide.shapes, "Acme")._element
    etree.SubElement(footer.find("*/{*}nvPr"), footer.tag.replace("}sp", "}ph"), type="ftr")
    deck.slide_master.shapes._spTree.append(add_text(slide.shapes, "Secret")._element)
    slide.notes_slide.notes_text_frame.text = "Smile"
    assert [(e.text, e.is_margin) for e in slides(deck).elements] == [
        *(("Acme", True), ("Secret", True), ("[Speaker's note] Smile", False))
    ]


def test_a_converted_footer_is_known_by_its_name_or_its_place(tmp_path):
    slide = add_slide(deck := pptx.Presentation())
    add_text(slide.shapes, "Body")
    add_text(slide.shapes, "Acme").name = "Footer Placeholder 3"
    date = deck.slide_master.placeholders[2]
    slide.shapes.add_textbox(date.left + 3600, date.top, date.width, date.height).text = "May"
    deck.save(path := tmp_path / "a.pptx")
    with Package(Source(path, path.name, tmp_path)) as package:
        root = parse_with_margins(package.get("ppt/slides/slide1.xml"))
    assert [node.get("type") for node in root.iter("{*}ph")] == ["ftr", "dt"]


def test_a_slide_has_emphasis_and_code_in_markdown():
    slide = add_slide(deck := pptx.Presentation(), TITLE_AND_CONTENT)
    title, body = (shape.text_frame for shape in slide.placeholders)
    title.text, body.text = "Gates", "Open\nShut"
    listing = add_text(slide.shapes, "if a:\n\n  b()", y=400).text_frame
    for frame in (title, body):
        frame.paragraphs[0].runs[0].font.bold = True
    for run in (run for paragraph in listing.paragraphs for run in paragraph.runs):
        run.font.name = "Consolas"
    assert markdown(slides(deck, text_format="markdown")) == (
        "# Gates\n\n- **Open**\n- Shut\n\n```\nif a:\n\n  b()\n```"
    )


def test_a_slides_table_with_no_settings_gets_a_header_in_markdown():
    grid = add_slide(deck := pptx.Presentation()).shapes.add_table(2, 2, *PLACE).table
    grid._tbl.find(A + "tblPr").attrib.clear()
    for cell, text in zip(grid.iter_cells(), ("Crop", "Crates", "Kale", "2"), strict=True):
        cell.text = text
    assert markdown(slides(deck, text_format="markdown")).startswith("| Crop | Crates |")


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        ("A red barn", "A red barn"),
        ("A barn\n\nDescription automatically generated with low confidence", "A barn"),
        ("A barn\n\nAI-generated content may be incorrect.", "A barn"),
        ("Eine Scheune\n\nAutomatisch generierte Beschreibung", "Eine Scheune"),
        *((name, "") for name in ("my barn.JPG", r"C:\Users\ada\barn", "IMG_0042", "Picture 3")),
    ],
)
def test_alt_text_is_a_description_and_not_a_files_name(stated, expected):
    shapes = add_slide(deck := pptx.Presentation()).shapes
    shape = shapes.add_picture(BytesIO(picture()["image_data"].getvalue()), 0, 0)
    shape._element.find("*/{*}cNvPr").set("descr", stated)
    assert slides(deck).pictures[0].alt_text == expected


def test_a_sheet_has_links_on_ranges_and_in_formulas():
    def draw(_, sheet):
        sheet.write_url("A2", f"{URL}#top", string="Kale")
        sheet.write_formula("A4", f'=HYPERLINK("{URL}?a&b","Peas")', value="Peas")
        sheet.write_formula("B4", f'=HYPERLINK("{URL}"&A2,"More")', value="More")

    file = edited(workbook(CROPS, draw), lambda xml: xml.replace(b'ref="A2"', b'ref="A2:A3"'))
    assert linked(read("a.xlsx", file)) == [
        *(("Kale", f"{URL}#top"), ("Leeks", f"{URL}#top"), ("Peas", f"{URL}?a&b"))
    ]


def test_an_open_document_cell_and_an_xml_cell_have_links():
    cell = f'<table:table-cell><text:p>See <text:a xlink:href="{URL}">rules</text:a></text:p>'
    rows = (
        f"<table:table><table:table-row>{cell}</table:table-cell></table:table-row></table:table>"
    )
    assert linked(read("a.fods", flat_document("spreadsheet", rows))) == [("rules", URL)]
    cell = f'<Cell ss:HRef="{URL}"><Data ss:Type="String">rules</Data></Cell>'
    sheet = f'<Worksheet ss:Name="A"><Table><Row>{cell}</Row></Table></Worksheet>'
    assert linked(read("a.xml", excel_xml(sheet))) == [("rules", URL)]


@pytest.mark.parametrize("is_xlsb", [False, True])
def test_a_parsed_formula_is_a_link_only_if_its_address_is_literal(is_xlsb):
    def text(value):
        if is_xlsb:
            return struct.pack("<BH", 0x17, len(value)) + value.encode("utf-16le")
        return bytes([0x17, len(value), 0]) + value.encode()

    def addresses(arguments):
        return [url for _, url in parsed_formula_link(arguments + b"\x42\2\x67\1", 0, 0, is_xlsb)]

    assert addresses(text(URL) + text("rules")) == [URL]
    assert addresses(text(URL) + text("/b") + b"\x08" + text("rules")) == []


def test_a_sheets_name_is_a_heading_only_in_markdown_and_its_footer_a_margin():
    file = workbook([["Harvest"], [], *CROPS], lambda _, sheet: sheet.set_footer("Acme"))
    shown = markdown(read("a.xlsx", file, text_format="markdown"))
    assert shown.startswith("# Farm\n\n## Harvest\n\n| Crop |")
    elements = read("a.xlsx", file).elements
    assert [(e.text[:4], e.is_margin) for e in elements] == [
        *(("Harv", False), ("Crop", False), ("Acme", True))
    ]


def test_libreoffice_is_given_hyperlinks_but_no_link_that_it_would_load():
    nodes = [("text:a", URL), ("text:a", "file:///a"), ("draw:image", URL)]
    xml = (
        f'<a xmlns:text="{ODF}:text:1.0" xmlns:draw="{ODF}:drawing:1.0" '
        'xmlns:xlink="http://www.w3.org/1999/xlink">'
        + "".join(f'<{tag} xlink:href="{href}"/>' for tag, href in nodes)
        + "</a>"
    )
    stripped = etree.fromstring(strip_xml(xml.encode(), None))
    assert [node.values() for node in stripped] == [[URL], [""], [""]]
    rtf = rb"{\field{\*\fldinst %s x}{\fldrslt a}}"
    assert rb"\fldinst DOCFLOW  HYPERLINK" in strip_rtf(rtf % b"HYPERLINK")
    assert rb"\fldinst" not in strip_rtf(rtf % b"INCLUDEPICTURE")
