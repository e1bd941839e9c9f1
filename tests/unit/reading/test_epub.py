from io import BytesIO
from zipfile import ZipFile

from tests.support.reading import read


def book(body, sheets, **options):
    with ZipFile(file := BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/epub+zip")
        archive.writestr("META-INF/container.xml", '<c><rootfile full-path="book.opf"/></c>')
        archive.writestr(
            "book.opf",
            '<package><manifest><item id="a" href="text/a.xhtml"/></manifest>'
            '<spine><itemref idref="a"/></spine></package>',
        )
        head = '<head><link rel="stylesheet" href="../css/book.css"/></head>'
        archive.writestr(
            "text/a.xhtml", f'<?xml version="1.0"?><html>{head}<body>{body}</body></html>'
        )
        for name, css in sheets.items():
            archive.writestr(f"css/{name}", css)
    return read("book.epub", file.getvalue(), **options)


def test_an_imported_sheet_hides_text_unless_it_is_kept():
    sheets = {
        "book.css": '@import "base/all.css";',
        "base/all.css": '@import url(../book.css); [epub|type~="answer"] {display: none}',
    }
    body = '<p>Ask</p><p epub:type="answer">Tell</p>'
    dropped, kept = book(body, sheets), book(body, sheets, hidden="keep")
    assert (dropped.texts, [notice.code for notice in dropped.notices]) == (
        ["Ask"],
        ["hidden-text"],
    )
    assert (kept.texts, kept.notices) == (["Ask", "Tell"], [])


def test_a_note_that_pops_up_stays():
    reading = book(
        '<aside epub:type="footnote">Ibid.</aside>', {"book.css": "aside {display:none}"}
    )
    assert (reading.texts, reading.notices) == (["Ibid."], [])


def test_an_empty_hidden_element_does_not_hide_the_rest_of_its_chapter():
    body = '<div hidden=""/><p hidden=""/>Rain<aside hidden=""/><br/>fell'
    assert book(body, {"book.css": ""}).texts == ["Rain\nfell"]


def test_a_formula_with_a_prefix_keeps_its_exponent():
    body = "<m:math><m:mspace/><m:msup><m:mi>x</m:mi><m:mn>2</m:mn></m:msup></m:math>"
    assert book(body, {}).texts == ["x²"]


def test_page_numbers_and_their_list_are_margins_and_a_chapters_header_is_not():
    reading = book(
        '<header><p>Part one</p></header><p>Go <span epub:type="pagebreak">7</span>on</p>'
        '<footer>Yours, Jo</footer><nav epub:type="toc"><a href="a.xhtml">One</a></nav>'
        '<nav epub:type="page-list"><a href="a.xhtml#p8">8</a></nav>',
        {},
    )
    assert [element.text for element in reading.elements if element.is_margin] == ["7", "8"]
