import pytest

from docflow.model.elements import Category
from tests.support.reading import read


def page(body, **options):
    return read("page.html", f"<!DOCTYPE html><html><body>{body}</body></html>", **options)


@pytest.mark.parametrize(
    ("items", "texts"),
    [
        ("<dt>Beds<dd>3<dt>Floor:<dd>2", ["Beds: 3", "Floor: 2"]),
        ("<div><dt>Beds</dt><dd><p>3</p><p>Made up</p></dd></div>", ["Beds: 3", "Made up"]),
        ("<dt>Keys<dd>Gate<dd>Shed", ["Keys: Gate; Shed"]),
        ("<dt>Pets<dd><dt>Beds<dd>3", ["Pets", "Beds: 3"]),
        ("<dt>Pets?<dd><s>No</s>", ["Pets? — ~~No~~"]),
        ("<dt>Keys<dd><ul><li>Gate<li>Shed</ul>", ["Keys:", "Gate", "Shed"]),
        ("</dl><ul><li><dl><dt>Beds<dd>3", ["Beds: 3"]),
        ("<dt>Run<dd><pre>go</pre>", ["Run:", "go"]),
        ("<dt>Beds</dt></dl><dl><dd>Indented", ["Beds", "Indented"]),
    ],
)
def test_a_description_stays_with_its_term(items, texts):
    assert page(f"<dl>{items}</dl>").texts == texts


ROWS = [["Pier", "Boats", "Free"], ["North", "", "3"]]


@pytest.mark.parametrize(
    ("table", "row", "cell"),
    [
        ("<div style=display:table>{}</div>", "<p style=display:table-row>{}</p>", "<b>{}</b>"),
        ("{}", "<div style=display:table-row>{}</div>", "<p style=display:table-cell>{}</p>"),
        ("<div role=grid><div>{}</div></div>", "<div role=row><p>{}</div>", "<i role=cell>{}</i>"),
        ("<p style='display:grid;grid-template-columns:9em repeat(2,1fr)'>{}", "{}", "<b>{}</b>"),
        ("<h1>Moorings</h1>{}<p>End", "<div style=display:flex>{}</div>", "<div>{}</div>"),
        ("<div style=display:grid>{}</div>", "<div style=display:contents>{}</div>", "<p>{}</p>"),
        ("{}", "<div>{}</div>", "<div style='float:left;width:9em'>{}</div>"),
        ("<ul role=table>{}</ul>", "<li role=row>{}", "<b role=cell>{}</b>"),
        ("<table style=display:block>{}</table>", "<tr style=display:flex>{}", "<td>{}"),
    ],
)
def test_a_table_built_from_other_elements_keeps_its_rows_and_cells(table, row, cell):
    rows = "".join(row.format("".join(map(cell.format, texts))) for texts in ROWS)
    reading = page(table.format(rows))
    assert reading.rows == ROWS
    assert reading.text.count("North") == 1


def test_an_aria_table_keeps_its_header_spans_and_caption():
    body = """<div role=table><p>Moorings</p>
        <p role=row><b role=columnheader aria-colspan=2>Pier</b>
        <p role=row><i role=cell>a</i><i role=cell>b</i></div>"""
    assert page(body).texts == [
        "Moorings",
        '<table><tr><th colspan="2">Pier</th></tr><tr><td>a</td><td>b</td></tr></table>',
    ]


@pytest.mark.parametrize(
    "body",
    [
        "<div style=display:table><p style=display:table-cell>a<p style=display:table-cell>b</div>",
        "<div style=display:flex><i></i><p>a b</p></div>" * 2,
        "<div style='display:flex;flex-direction:column'><p>a<p>b</div>" * 2,
        "<div style=display:flex><a href=/>a</a><a href=/>b</a></div>" * 2,
        "<div style='display:grid;grid-template-columns:1fr 1fr'>" + "<div><h2>a</h2>b</div>" * 4,
    ],
)
def test_columns_cards_and_menus_are_no_tables(body):
    reading = page(body)
    assert (reading.rows, set(reading.text.split())) == ([], {"a", "b"})


MATH = "<math><msup><mi>x</mi><mn>2</mn></msup></math>"


@pytest.mark.parametrize("hidden", ["drop", "keep"])
@pytest.mark.parametrize(
    ("formula", "text"),
    [
        (
            f"<span><span>{MATH}</span><span aria-hidden=true>x2</span></span>",
            "x²",
        ),
        (
            f"""<mjx-container><mjx-math aria-hidden=true>x2</mjx-math>
            <mjx-assistive-mml style='opacity:0'>{MATH}</mjx-assistive-mml></mjx-container>""",
            "x²",
        ),
        (
            """<span class=MathJax_Preview>x^2</span><span class=MathJax>x2</span>
            <script type=math/tex>x^2</script>""",
            "x^2",
        ),
        (
            """<span><span style=display:none><math alttext='{\\displaystyle x^{2}}'></math></span>
            <img src=a.svg aria-hidden=true alt='{\\displaystyle x^{2}}'></span>""",
            "x^{2}",
        ),
        (f"<span><span>{MATH}</span><svg><text>x2</text></svg></span>", "x²"),
        (f"<b aria-hidden=true>x2</b><b style=display:none>{MATH}</b>", "x²"),
        (
            """<mjx-container><mjx-math><mjx-msubsup><mjx-mi><mjx-c class=mjx-c1D465></mjx-c>
            </mjx-mi><mjx-script><mjx-mn><mjx-c class=mjx-c32></mjx-c></mjx-mn><mjx-mn><mjx-c
            class=mjx-c31></mjx-c></mjx-mn></mjx-script></mjx-msubsup></mjx-container>""",
            "x₁²",
        ),
        (
            """<span class=katex><span class=katex-html><span class=mfrac><span class=vlist-t>
            <span class=vlist><b>2</b><b></b><b>a+b</b></span></span></span></span></span>""",
            "(a+b)/(2)",
        ),
        (
            """<math><semantics><mi>x</mi>
            <annotation encoding=application/x-tex>\\vec x</annotation></semantics></math>""",
            "\\vec x",
        ),
    ],
)
def test_a_formula_is_given_once(formula, text, hidden):
    reading = page(f"Take {formula} now.", hidden=hidden)
    assert (reading.texts, reading.notices) == ([f"Take {text} now."], [])


HALF, SUM = "<mfrac><mn>1</mn><mn>2</mn></mfrac>", "<mrow><mi>a</mi><mo>+</mo><mi>b</mi></mrow>"


@pytest.mark.parametrize(
    ("mathml", "text"),
    [
        (f"<msup>{SUM}<mn>2</mn></msup>", "(a+b)²"),
        (f"<msup><mrow><mo>(</mo>{SUM}<mo>)</mo></mrow><mn>2</mn></msup>", "(a+b)²"),
        (f"<msup>{HALF}<mi>n</mi></msup>", "((1)/(2))^n"),
        (f"<msup><mi>e</mi>{SUM}</msup><mi>x</mi>", "e^(a+b)x"),
        (f"<mi>sin</mi><mo>&af;</mo>{HALF}", "sin ((1)/(2))"),
        (f"{HALF}<mi>x</mi><mo>+</mo>{HALF}", "((1)/(2))x+(1)/(2)"),
        (f"<mn>3</mn>{HALF}", "3 1/2"),
        (f"<mroot>{SUM}<mn>3</mn></mroot>", "³√(a+b)"),
        ("<munderover><mo>∑</mo><mn>0</mn><mi>∞</mi></munderover>", "∑₀^∞"),
        ("<mover><mi>x</mi><mo>¯</mo></mover><mphantom><mn>9</mn></mphantom>", "x̅"),
        ("<mmultiscripts><mi>C</mi><mprescripts/><mn>6</mn><mn>14</mn></mmultiscripts>", "₆¹⁴C"),
        ("<mfenced open=[ close=)><mn>0</mn><mn>1</mn></mfenced>", "[0, 1)"),
    ],
)
def test_a_formula_keeps_its_grouping(mathml, text):
    assert page(f"<math display=block>{mathml}</math>").of(Category.FORMULA) == [text]
