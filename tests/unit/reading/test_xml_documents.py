import pytest

from docflow.model.elements import Category
from tests.support.reading import read


def test_an_article_keeps_its_front_matter():
    article = """<article><front><article-meta><article-id pub-id-type="doi">10.1/x</article-id>
        <title-group><article-title>Yeast</article-title></title-group><contrib-group>
        <contrib><name><surname>Lee</surname><given-names>Ann</given-names></name><xref>1</xref>
        </contrib><aff><label>1</label>Weir College</aff></contrib-group>
        <pub-date><day>3</day><month>5</month><year>2030</year></pub-date><volume>7</volume>
        <abstract><p>We counted.</p></abstract><kwd-group><kwd>cider</kwd><kwd>oak</kwd></kwd-group>
        </article-meta></front></article>"""

    assert read("a.nxml", article).texts == [
        *("DOI: 10.1/x", "Yeast", "Ann Lee ¹", "1 Weir College", "2030-05-03", "Volume 7"),
        *("Abstract", "We counted.", "cider, oak"),
    ]


@pytest.mark.parametrize(
    ("jats", "texts"),
    [
        ("<sec><label>2.</label><title>Method</title></sec>", ["2. Method"]),
        ("<fig><label>Figure 1</label><caption><p>Vat</p></caption></fig>", ["Figure 1 Vat"]),
        ("<p>In 12<xref>3</xref> vats [<xref>4</xref>]</p>", ["In 12³ vats [4]"]),
        ('<p>See <xref rid="f"/></p><fig id="f"><label>Map</label></fig>', ["See Map", "Map"]),
        ("<p>Oak<fn><p>Old</p></fn> is <strike>not</strike></p>", ["Oak¹ is ~~not~~", "1. Old"]),
        ("<p><italic>Age</italic><xref>e</xref></p>", ["Age^e"]),
        ("<p>Oak<xref>1</xref><xref>2</xref></p>", ["Oak¹ ²"]),
        (
            "<subj-group><subject>Oak</subject><subj-group><subject>Ash</subject></subj-group>"
            "<subj-group><subject>Elm</subject></subj-group></subj-group>",
            ["Oak, Ash, Elm"],
        ),
        (
            "<element-citation><person-group><name>Reed</name><etal/></person-group><issue/>"
            "<pub-id pub-id-type='pmid'>17</pub-id></element-citation>",
            ["Reed, et al., PMID: 17"],
        ),
        ("<p>A <new-tag>new</new-tag>&ndash;word<!-- remark --></p>", ["A new–word"]),
        ('<list list-type="alpha-lower"><list-item><p>Dig</p></list-item></list>', ["a. Dig"]),
        ("<p><m:math><m:msup><m:mi>x</m:mi><m:mn>2</m:mn></m:msup></m:math></p>", ["x²"]),
        (
            r"<p><alternatives><math><mi>a</mi></math><graphic href='a.gif'/><tex-math>"
            r"\documentclass{minimal}\begin{document}$$a$$\end{document}</tex-math></alternatives></p>",
            ["a"],
        ),
        (
            "<ref><label>1</label><element-citation><name><surname>Reed</surname><given-names>T"
            "</given-names></name><year>1999</year><fpage>1</fpage><lpage>9</lpage>"
            "</element-citation></ref>",
            ["1 Reed T, 1999, 1–9"],
        ),
    ],
)
def test_jats_reads_as_the_article(jats, texts):
    reading = read("a.nxml", f"<article><body>{jats}</body></article>")

    assert (reading.texts, reading.notices) == (texts, [])


@pytest.mark.parametrize(
    ("docbook", "texts"),
    [
        ("<author><firstname>Ann</firstname><surname>Lee</surname></author>", ["Ann Lee"]),
        (
            '<sect1 id="a"><title>Oak</title><para>See <xref linkend="a"/></para></sect1>',
            ["Oak", "See Oak"],
        ),
        ('<para>See <xref linkend="elsewhere"/></para>', ["See [elsewhere]"]),
        ("<inlineequation><alt>$a^2$</alt><graphic fileref='a.png'/></inlineequation>", ["a^2"]),
        ("<equation><alt>a^2</alt><mathphrase>a²</mathphrase></equation>", ["a²"]),
        ("<para>Oak<footnote><para>Old</para></footnote> vat</para>", ["Oak¹ vat", "1. Old"]),
        ('<para>Do <phrase revisionflag="deleted">not</phrase></para>', ["Do ~~not~~"]),
        (
            "<warning><para>Ice<indexterm><primary>x</primary></indexterm></para></warning>",
            ["Warning: Ice"],
        ),
        (
            "<procedure><title>Fill</title><step><para>Dig</para></step></procedure>",
            ["Fill", "1. Dig"],
        ),
        ("<biblioentry><abbrev>R</abbrev><title>Wheels</title></biblioentry>", ["R, Wheels"]),
    ],
)
def test_docbook_reads_as_the_document(docbook, texts):
    reading = read("a.dbk", f"<article>{docbook}</article>")

    assert (reading.texts, reading.notices) == (texts, [])


def test_docbook_headings_have_the_depth_of_their_sections():
    book = """<book><info><title>A</title></info><chapter><title>B</title>
        <section><title>C</title></section></chapter></book>"""

    assert [(e.category, e.level) for e in read("a.dbk", book).elements] == [
        (Category.TITLE, level) for level in (1, 2, 3)
    ]


def test_a_docbook_cell_stays_in_the_column_that_it_names():
    table = """<table><tgroup><colspec colname="a"/><colspec colname="b"/><colspec colname="c"/>
        <tfoot><row><entry namest="a" nameend="b">Sum</entry><entry>9</entry></row></tfoot>
        <tbody><row><entry morerows="1">Oak</entry><entry>1</entry><entry>2</entry></row>
        <row><entry colname="c">7</entry></row></tbody></tgroup></table>"""

    reading = read("a.dbk", f"<article>{table}</article>")

    assert reading.rows == [["Oak", "1", "2"], ["", "7"], ["Sum", "9"]]
    assert '<td colspan="2">Sum' in reading.text


@pytest.mark.parametrize("name", ["a.nxml", "a.dbk"])
@pytest.mark.parametrize(
    "xml",
    [
        '<!DOCTYPE article [<!ENTITY e SYSTEM "FILE">]><article>Text &e;</article>',
        '<article>Text <xi:include href="FILE" parse="text"/></article>',
    ],
)
def test_another_file_is_named_and_never_read(name, xml, tmp_path):
    (other := tmp_path / "other.txt").write_text("secret")

    reading = read(name, xml.replace("FILE", str(other)))

    assert (reading.text, [n.code for n in reading.notices]) == ("Text", ["include-skipped"])


def test_an_article_that_is_cut_short_is_read_as_text():
    reading = read("a.nxml", "<article><p>Do not")

    assert (reading.text, reading.notices[0].code) == ("<article><p>Do not", "read-as-text")
