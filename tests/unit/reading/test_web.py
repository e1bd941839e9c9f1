import base64
import socket
from io import BytesIO

import pytest
from PIL import Image

from docflow.model.elements import Category, Cell, Span, Style
from tests.support.reading import read


def page(body):
    return read("page.html", f"<!DOCTYPE html><html><body>{body}</body></html>")


def inline_picture():
    Image.new("RGB", (4, 3)).save(file := BytesIO(), "PNG")
    data = base64.b64encode(file.getvalue()).decode()
    return f'<img alt="A gate" src="data:image/gif;base64,{data}">'


@pytest.mark.parametrize(
    ("body", "texts"),
    [
        ("<nav>Home</nav><main>Body</main><footer>End</footer>", ["Home", "Body", "End"]),
        (
            "<p>7</p><p>-5 degrees</p><p>* required</p><p>-</p>",
            ["7", "-5 degrees", "* required", "-"],
        ),
        ("<x-card>a<b>b</b>c<div>d</div>e</x-card>", ["abc", "d", "e"]),
        ("<p>one\n  two<br>three<br><br>four</p>", ["one two\nthree", "four"]),
        ("<p>a</p></body></html><p>after the end</p>", ["a", "after the end"]),
        ("<title/><script src='a.js'/><p>XHTML</p>", ["XHTML"]),
        ("<script>a</script><style>b</style><!--c--><noscript>d</noscript>", ["d"]),
        ("10<sup>9</sup> H<sub>2</sub>O 2<i style='vertical-align:super'>3</i>", ["10⁹ H₂O 2³"]),
        ("Rose.<sup><a href=#n><sup>1</sup></a></sup>", ["Rose.¹"]),
        ("<i style='font-family:\"ITF Rupee\", serif'>`</i>5", ["₹5"]),
        (
            "<b style='text-transform:uppercase'>us</b> <b style='text-transform:uppercase'>mW</b>",
            ["US mW"],
        ),
        ("<bdo dir=rtl>gro.elpmaxe@ob</bdo>", ["bo@example.org"]),
        ("<b>12</b><b style='margin:0 4px'>3</b><b>4</b>.", ["12 3 4."]),
        ("<b style='float:left;margin:4px'>T</b>he <b style='padding:4px'>un</b>do", ["The undo"]),
        ("<img alt=Map><noscript><img alt=Map></noscript>", ["Map"]),
        ("<del>$10</del><ins>$8</ins>", ["~~$10~~$8"]),
        ("<div style='white-space: pre-wrap'>a\nb</div>", ["a\nb"]),
        ("<ruby>漢<rp>(</rp><rt>kan</rt><rp>)</rp></ruby>", ["漢(kan)"]),
        ("Area <math><msup><mi>r</mi><mn>2</mn></msup></math>.", ["Area r²."]),
        ("<math><mfrac><mn>1</mn><mn>2</mn></mfrac></math>", ["(1)/(2)"]),
        ("<iframe srcdoc='<p>Within</p>'></iframe>", ["Within"]),
        ("<svg><title>a</title><text>Q1</text><text>Q2</text></svg>", ["Q1", "Q2"]),
        ("Pets are <div style='display:inline'>not</div> allowed", ["Pets are not allowed"]),
        ("<p style='display:flex'><b>Room</b><b>4</b><b>2</b>", ["Room 4 2"]),
        ("<b style='display:table-cell'>1</b><b style='display:table-cell'>2</b>", ["1 2"]),
        ("<p style='display:none;display:block'>a<b style='visibility:hidden'>b</b>", ["a"]),
        ("5 <font face=Symbol><b>m</b></font>g <i style='font-family:Wingdings'>J</i>", ["5 μg ☺"]),
        ("<font face='Rupee Foradian'>`500</font> `a`", ["₹500 `a`"]),
        ("<del><p>a<br>b</p><p><s>c</s></p></del>d", ["~~a~~\n~~b~~", "~~c~~", "d"]),
        ("""<p style='font-family:"a;display:none;"; /*;display:none;*/'>shown""", ["shown"]),
        ("<p><template>a</template><template shadowrootmode=open>b</template>", ["b"]),
        ("<div>" * 3000 + "deep" + "</div>" * 3000 + "end", ["deep", "end"]),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_text_is_what_a_browser_shows(body, texts):
    assert page(body).texts == texts


BOLD, ITALIC, CODE, STRIKE = Style.BOLD, Style.ITALIC, Style.CODE, Style.STRIKE


@pytest.mark.parametrize(
    ("body", "content"),
    [
        ("<p>no <span>style</span><b> </b></p>", "no style"),
        ("a<b> b\n</b> <i>c</i>", (Span("a "), Span("b", BOLD), Span(" "), Span("c", ITALIC))),
        ("<s>a <code>b</code></s>", (Span("a ", STRIKE), Span("b", STRIKE | CODE))),
        ("<b>a</b><strong>b</strong>", (Span("ab", BOLD),)),
        ("<a href=' /a\n'>a <b>b</b></a>", (Span("a ", href="/a"), Span("b", BOLD, "/a"))),
        ("a<sup><a href=#n>1</a></sup>", (Span("a"), Span("¹", href="#n"))),
        ("<q>a <i>b</i></q>", (Span("“a "), Span("b", ITALIC), Span("”"))),
        (
            "<b style='font-weight:normal'>a<u style='font:700 9pt x'>b",
            (Span("a"), Span("b", BOLD)),
        ),
        ("<h2 style='font-weight:bold'>a <i>b</i></h2>", (Span("a "), Span("b", ITALIC))),
        ("<pre><code><b>if</b> a:\n</code></pre>", "if a:"),
        ("<p><b/>XHTML</p>", "XHTML"),
    ],
)
def test_text_keeps_its_styles_and_links(body, content):
    assert [element.content for element in page(body).elements] == [content]


def test_styled_paragraphs_are_split_and_classified_like_any_other():
    body = "<b>• Tea<br><br>2. Rye</b><br><br>It is <i>not</i> far.<br><br><s>• Oats</s>"
    assert [(e.category, e.marker, e.content) for e in page(body).elements] == [
        (Category.LIST_ITEM, "", (Span("Tea", BOLD),)),
        (Category.LIST_ITEM, "2. ", (Span("Rye", BOLD),)),
        (Category.NARRATIVE_TEXT, "", (Span("It is "), Span("not", ITALIC), Span(" far."))),
        (Category.UNCATEGORIZED_TEXT, "", (Span("• Oats", STRIKE),)),
    ]


def test_a_cell_keeps_its_styles_and_those_of_its_row():
    body = "<table><tr><td>a<td><a href=/b>b</a><tr style='font-style:italic'><td>c<td></table>"
    assert page(body).elements[0].content.rows == [
        ["a", Cell(((Span("b", href="/b"),),))],
        [Cell(((Span("c", ITALIC),),)), ""],
    ]


def test_every_kind_of_block_knows_its_quote_depth():
    inner = f"<h1>b</h1><table><tr><td>c<td>{inline_picture()}</table><pre>d</pre>"
    body = f"<blockquote>a<blockquote>{inner}</blockquote></blockquote>e"
    assert [element.quote_depth for element in page(body).elements] == [1, 2, 2, 2, 2, 0]


@pytest.mark.parametrize(
    ("control", "text"),
    [
        ("<input placeholder=250.00>", "Sum"),
        ("<textarea placeholder=250.00></textarea>", "Sum"),
        (
            "<style>b::before{content:attr(data-placeholder)}</style><b data-placeholder=9></b>",
            "Sum",
        ),
        ("<select><option value='' disabled selected>250<option>9</select>", "Sum"),
        ("<select><option value=''>Choose one<option>9</select>", "Sum"),
        ("<select><option value=''>None<option>9</select>", "Sum None"),
        ("<select multiple><option>5<option>9</select>", "Sum ☐ 5 ☐ 9"),
        ("<label><input type=checkbox checked style='opacity:0'>paid</label>", "Sum ☒ paid"),
    ],
)
def test_a_prompt_or_an_offer_is_not_given_as_a_value(control, text):
    assert page(f"Sum {control}").text == text


def test_thousands_of_unclosed_fonts_lose_no_text_and_no_colour():
    paragraphs = "".join(f"<p><font color=#{n:06}>pear</p>" for n in range(1000))
    assert page(f"{paragraphs}<p><font color=white>plum").texts == ["pear"] * 1000


def test_a_form_shows_its_labels_and_values_but_no_secret():
    body = """<form><label>Name<input value=Ada></label><input type=checkbox checked>Member
        <select><option>Tea<option selected>Coffee</select>
        <input type=hidden value=token><input type=password value=secret></form>"""
    assert page(body).texts == ["Name Ada ☒ Member Coffee"]


@pytest.mark.parametrize(
    ("sheet", "text"),
    [
        ("@import url(a.css); <!-- /* note */ i, .b {vertical-align: super} -->", "10⁶"),
        (".b {vertical-align: super} .a {vertical-align: sub}", "10₆"),
        ("span.b {vertical-align: super} .a {vertical-align: sub}", "10⁶"),
        (".a {font-size: 58%; position: relative; top: -0.33em}", "10⁶"),
        (".a {font-size: 9pt; position: relative; top: -1px}", "106"),
        ("#c {text-decoration: underline line-through !important}", "10~~6~~"),
        ('.x::before {content: "{"} .a {vertical-align: super}', "10⁶"),
        ('.x {content: "/*"} .a {src: url(data:a;base64,AA==); vertical-align: super}', "10⁶"),
        ('.a {content: "; vertical-align: super"}', "106"),
        ("nav :is(b, .a, i) {vertical-align: super}", "106"),
        ("@media print {.a {vertical-align: super}} nav .a {vertical-align: super}", "106"),
    ],
)
def test_a_style_sheet_can_raise_or_strike_text(sheet, text):
    assert page(f"<style>{sheet}</style>10<span class='a b' id=c>6</span>").texts == [text]


def test_lists_exported_by_google_docs_keep_their_numbers_and_depth():
    body = """<style>ol.lst-kix_q-1{list-style-type:none}
        ol.lst-kix_q-1.start{counter-reset:lst-ctn-kix_q-1 1}
        .lst-kix_q-1>li{counter-increment:lst-ctn-kix_q-1}
        .lst-kix_q-1>li:before{content:"" counter(lst-ctn-kix_q-1,lower-latin) ". "}</style>
        <ol class="c1 lst-kix_q-0"><li>Dig</ol>
        <ol class="c1 lst-kix_q-1 start" start=2><li>Deep</ol>"""
    assert [(e.text, e.level) for e in page(body).elements] == [("1. Dig", 1), ("b. Deep", 2)]


def test_lists_exported_by_word_are_lists():
    item = """<p style='mso-list:l0 level{} lfo1'><![if !supportLists]><span
        style='mso-list:Ignore'>{}<span>&nbsp; </span></span><![endif]>{}<o:p></o:p></p>""".format
    reading = page(item(1, "a)", "Tea") + item(2, "o", "Milk"))
    assert [(e.category, e.marker, e.content, e.level) for e in reading.elements] == [
        (Category.LIST_ITEM, "a) ", "Tea", 1),
        (Category.LIST_ITEM, "", "Milk", 2),
    ]


def test_a_struck_row_is_struck_in_every_cell():
    body = "<table><tr style='text-decoration:line-through'><td>Tea<td>2<tr><td>Rye<td>3</table>"
    assert page(body).rows == [["~~Tea~~", "~~2~~"], ["Rye", "3"]]


def test_a_newsletter_is_text_around_its_true_tables():
    reading = page("<table><tr><td>Dear Bo,<tr><td><table><tr><td>Tea<td>2</table></table>")
    assert (reading.texts[0], reading.rows) == ("Dear Bo,", [["Tea", "2"]])


def test_tables_left_open_lose_no_text():
    assert page("<table><tr><td>word<td>" * 1000).text.count("word") == 1000


def test_only_headings_are_titles():
    reading = page("<h2>Stone<br>walls</h2><p>Short Line</p><p>-5 degrees is too cold for it.</p>")
    assert [(e.category, e.level) for e in reading.elements] == [
        (Category.TITLE, 2),
        (Category.UNCATEGORIZED_TEXT, None),
        (Category.NARRATIVE_TEXT, None),
    ]


@pytest.mark.parametrize(
    ("body", "texts"),
    [
        ("<ol start=4><li>a<li value=9><p>b</p><li>c</ol>", ["4. a", "9. b", "10. c"]),
        ("<ol><div><li>a</li></div><div><li>b</li></div></ol>", ["1. a", "2. b"]),
        ("<ol reversed><li>a<li>b</ol>", ["2. a", "1. b"]),
        ("<ol type=I start=14><li>a</ol>", ["XIV. a"]),
        ("<ol style='list-style-type:lower-alpha' start=27><li>x</ol>", ["aa. x"]),
        ("<ol><li hidden>a<li><b>b<li><li>d</ol>", ["1. b", "2.", "3. d"]),
    ],
)
def test_list_numbers_are_kept_as_shown(body, texts):
    assert page(body).of(Category.LIST_ITEM) == texts


def test_a_nested_list_is_one_level_deeper():
    elements = page("<ul><li>a<ol><li>b</ol><li>c</ul>").elements
    assert [(e.marker, e.content, e.level) for e in elements] == [
        ("", "a", 1),
        ("1. ", "b", 2),
        ("", "c", 1),
    ]


def test_code_is_kept_exactly():
    reading = page("<pre>\n  if a &lt; b:\n\n\t<b>go</b>()\n</pre>")
    assert reading.of(Category.CODE_SNIPPET) == ["  if a < b:\n\n\tgo()"]


def test_a_table_keeps_its_caption_spans_lists_and_inner_tables():
    body = """<table><caption>Menu</caption><tfoot><tr><td colspan=2>a &lt; b</tfoot>
        <thead><tr><th>Dish<th>m<sup>2</sup></thead>
        <tr><td rowspan=99><ol><li>Soup<li>Rye</ol><td><table><tr><td>x<td>y</table>
        <tr><td>z</table>"""
    assert page(body).texts == [
        "Menu",
        "<table><tr><th>Dish</th><th>m²</th></tr>"
        '<tr><td rowspan="2">1. Soup <br>2. Rye</td>'
        "<td><table><tr><td>x</td><td>y</td></tr></table></td></tr><tr><td>z</td></tr>"
        '<tr><td colspan="2">a &lt; b</td></tr></table>',
    ]


def test_a_table_that_only_lays_out_the_page_is_read_as_text():
    reading = page("<table><tr><td>Menu<td><h1>News</h1><p>The hall is open.</table>")
    assert reading.texts == ["Menu", "News", "The hall is open."]
    assert reading.of(Category.TITLE) == ["News"]


def test_a_picture_follows_its_sentence_or_its_table():
    picture = inline_picture()
    reading = page(f"<p>See {picture} here.</p><table><tr><td>{picture}<td>x</table>")
    assert [e.category for e in reading.elements][1:] == ["Image", "Table", "Image"]
    assert reading.texts[0] == "See here."
    assert [(p.kind, p.width, p.alt_text) for p in reading.pictures] == [
        ("image/png", 4, "A gate")
    ] * 2


def test_a_damaged_picture_is_a_notice():
    reading = page('<img src="data:image/png;base64,A" alt="Map">')
    assert (reading.texts, reading.notices[0].code) == (["Map"], "image-unreadable")


@pytest.mark.parametrize(
    ("name", "template"),
    [
        ("a.html", '<html><p>Text</p><img src="{0}"><iframe src="{0}"></iframe></html>'),
        ("a.md", "Text ![]({0})"),
        ("a.rst", "Text\n\n.. include:: {0}\n"),
        ("a.rst", "Text\n\n.. raw:: html\n   :file: {0}\n"),
        ("a.rst", "Text\n\n.. raw:: html\n   :url: {0}\n"),
        ("a.rst", "Text\n\n.. csv-table::\n   :file: {0}\n"),
        ("a.rst", "Text\n\n.. image:: {0}\n"),
        ("a.org", 'Text\n\n#+INCLUDE: "{0}"\n'),
        ("a.xml", '<!DOCTYPE a SYSTEM "{0}" [<!ENTITY e SYSTEM "{0}">]><a>Text &e;</a>'),
    ],
)
def test_nothing_outside_the_file_is_read(name, template, tmp_path):
    (private := tmp_path / "other.txt").write_text("not for the reader")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for address in (private, f"http://127.0.0.1:{listener.getsockname()[1]}/a.png"):
            reading = read(name, template.format(address))
            assert "Text" in reading.text
            assert "not for the reader" not in reading.text
            assert reading.notices
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
