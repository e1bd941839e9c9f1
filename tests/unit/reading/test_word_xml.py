"""Word 2003 XML files."""

import base64
import gzip

import pytest
from PIL import Image

from docflow.model.errors import Rejected
from docflow.model.options import Limits
from tests.support.reading import read
from tests.support.word import p, r, table

MICROSOFT = "http://schemas.microsoft.com"


def word_xml(body, before="", **options):
    return read(
        "a.xml",
        f'<?xml version="1.0"?><w:wordDocument xmlns:w="{MICROSOFT}/office/word/2003/wordml" '
        f'xmlns:wx="{MICROSOFT}/office/word/2003/auxHint" xmlns:aml="{MICROSOFT}/aml/2001/core" '
        'xmlns:v="urn:schemas-microsoft-com:vml" xmlns:own="urn:example:lease">'
        f"{before}<w:body><wx:sect>{body}</wx:sect></w:body></w:wordDocument>",
        **options,
    )


def annotation(kind, content):
    marks = f'w:type="Word.{kind}" aml:author="Ada"'
    return f"<aml:annotation {marks}><aml:content>{content}</aml:content></aml:annotation>"


def picture(source, data=None):
    stored = data and f'<w:binData w:name="{source}">{base64.b64encode(data).decode()}</w:binData>'
    shape = f'<v:shape><v:imagedata src="{source}"/></v:shape>'
    return p(f"<w:r><w:pict>{stored or ''}{shape}</w:pict></w:r>")


def test_notes_comments_and_margins_take_their_places():
    marks = f"<w:r><w:footnote>{p('Foot')}</w:footnote>{annotation('Comment', p('Sure?'))}</w:r>"
    margins = f'<w:hdr w:type="odd">{p("Top")}</w:hdr><w:ftr w:type="first">{p("Unused")}</w:ftr>'
    reading = word_xml(p(r("Rent") + marks + r(" is due")) + f"<w:sectPr>{margins}</w:sectPr>")
    assert reading.texts == ["Top", "Rent[1] is due", "[1] Foot", "[Comment by Ada] Sure?"]


def test_lists_and_headings_are_numbered():
    definitions = (
        '<w:lists><w:listDef w:listDefId="0"><w:lvl w:ilvl="0"><w:start w:val="4"/>'
        '<w:nfc w:val="1"/><w:lvlText w:val="%1."/></w:lvl></w:listDef>'
        '<w:list w:ilfo="1"><w:ilst w:val="0"/></w:list></w:lists>'
        '<w:styles><w:style w:styleId="H"><w:name w:val="heading 2"/></w:style></w:styles>'
    )
    numbered = '<w:listPr><w:ilvl w:val="0"/><w:ilfo w:val="1"/><wx:t wx:val="IV."/></w:listPr>'
    body = p("Terms", f'<w:pStyle w:val="H"/>{numbered}') + p("Rent", numbered)
    elements = word_xml(f"<wx:sub-section>{body}</wx:sub-section>", definitions).elements
    assert [(each.text, each.level) for each in elements] == [("IV. Terms", 2), ("V. Rent", 1)]


def test_struck_hidden_and_deleted_text_follow_the_rule():
    gone = annotation("Deletion", "<w:r><w:delText>ever </w:delText></w:r>")
    runs = r("May ") + r("not ", "<w:strike/>") + r("now ", '<w:vanish w:val="on"/>') + gone
    body = p(runs + annotation("Insertion", r("keep")))
    assert word_xml(body).texts == ["May ~~not~~ keep"]
    assert word_xml(body, hidden="keep").texts == ["May ~~not~~ now ~~ever~~ keep"]


def test_merged_cells_are_read_inside_a_schema_of_the_user():
    merge = "<w:tcPr><w:vmerge{}/></w:tcPr>".format
    body = table([merge(' w:val="restart"') + p("A"), p("B")], [merge(""), p("C")])
    body = body.replace("<w:tr>", "<own:row><w:tr>").replace("</w:tr>", "</w:tr></own:row>")
    assert '<th rowspan="2">A</th><th>B</th></tr><tr><th>C</th>' in word_xml(body).text


def test_a_link_that_libreoffice_saved_keeps_its_text():
    assert word_xml(p(f"<w:hlink><w:r>{r('The rules')}</w:r></w:hlink>")).texts == ["The rules"]


def test_stored_pictures_are_kept_and_a_linked_one_is_not_opened(tmp_path):
    Image.new("RGB", (3, 2)).save(path := tmp_path / "a.png")
    png = path.read_bytes()
    header = f"<w:sectPr><w:hdr>{picture('wordml://2.emz', gzip.compress(png))}</w:hdr></w:sectPr>"
    reading = word_xml(picture("wordml://1.png", png) + picture(path.as_uri()) + header)
    assert [each.data for each in reading.pictures] == [png, png]
    assert [notice.code for notice in reading.notices] == ["content-missing"]


def test_a_picture_that_unpacks_past_the_limit_is_refused():
    body = picture("wordml://1.emz", gzip.compress(bytes(10**6)))
    with pytest.raises(Rejected, match="unpacked"):
        word_xml(body, limits=Limits(max_unpacked_size=10**5))
