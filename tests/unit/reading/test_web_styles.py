import pytest

from docflow.model.elements import Category
from docflow.model.errors import Rejected
from tests.support.reading import read


def page(sheet, body):
    return read("page.html", f"<!DOCTYPE html><html lang=en-GB><style>{sheet}</style>{body}</html>")


@pytest.mark.parametrize(
    ("sheet", "is_struck"),
    [
        ("p > i + b:nth-child(2n+2):not(.x) {ON}", True),
        ("[data-was] {ON}", True),
        ("[data-was=YES i]:lang(en) {ON}", True),
        ("p:has(> i) .md\\:old {ON}", True),
        ("b::after {content: ''; position: absolute; top: 50%; width: 100%; height: 2px}", True),
        ("b::after {content: ''; position: absolute; top: 50%; width: 100%; height: 50%}", False),
        (".A {ON}", False),
        ("b:hover, b:visited, b::selection, b:unknown {ON}", False),
        ("#c {ON} p .a.a.a {OFF}", True),
        (":where(#c) {ON} b {OFF}", False),
        (":is(#c, i) {ON} .a {OFF}", True),
        ("b {ON !important} #c {OFF}", True),
        (".a {ON} b {OFF} .a {OFF}", False),
        ("@layer x, y; @layer y {b {ON}} @layer x {#c {OFF}}", True),
        ("b {ON} @layer x {#c {OFF}}", True),
        ("b {ON !important} @layer x {b {OFF !important}}", False),
        ("p {color: red; & > b {ON}}", True),
        ("h1, p {.a {@media screen {ON}}}", True),
        ("b {nav & {ON}}", False),
        ("@scope (p) {b {ON}}", True),
        ("@media only screen and (min-width: 48em) {b {ON}}", True),
        ("@media (400px <= width < 9000px) and (hover: hover) {b {ON}}", True),
        ("@media print, (max-width: 600px) {b {ON}}", False),
        ("@media not all and (min-width: 640px) {b {ON}}", False),
        ("@media (prefers-color-scheme: dark) {b {ON}}", False),
        ("@supports (display: grid) {b {ON}}", True),
        ("@supports not (display: grid) {b {ON}}", False),
        (":root {--Line: line-through} b {text-decoration: var(--Line)}", True),
    ],
)
def test_the_cascade_decides_what_is_struck(sheet, is_struck):
    sheet = sheet.replace("ON", "text-decoration: line-through")
    body = "<p><i></i><b id=c class='a md:old' data-was=yes>25</b>"
    text = page(sheet.replace("OFF", "text-decoration: none"), body).text
    assert text == ("~~25~~" if is_struck else "25")


def test_an_important_rule_overrides_a_style_attribute():
    body = "<p style='display:none'>a</p><b style='display:none !important'>b</b>"
    assert page("p, b {display: block !important}", body).texts == ["a"]


def test_each_of_thousands_of_rules_finds_its_own_node():
    sheet = "".join(f".row{n} b {{text-decoration: line-through}}" for n in range(0, 2000, 2))
    body = "".join(f"<p class=row{n}><b>a</b>" for n in range(2000))
    assert page(sheet, body).texts == ["~~a~~", "a"] * 1000


def test_thousands_of_rules_that_may_each_match_every_node_are_refused():
    sheet = "".join(f"p:not(.a{n}) {{color: red}}" for n in range(4000))
    with pytest.raises(Rejected, match="style rules"):
        page(sheet, "<p>a" * 30_000)


@pytest.mark.parametrize(
    ("sheet", "body", "texts"),
    [
        ("b::before {content: '\\2212'} b:after {content: ' EUR'}", "<b>5</b>", ["−5 EUR"]),
        ("b::after {content: ' (' attr(title) ')'}", "<b title=Net>5</b>", ["5 (Net)"]),
        ("b::after {content: '2'; vertical-align: super}", "<b>m</b>", ["m²"]),
        ("b::after {content: 'New'; margin-left: 1em}", "<b>Tea</b>", ["Tea New"]),
        ("b::before {content: '$'}", "<s><b>5</b></s>", ["~~$5~~"]),
        ("b::after {content: 'a'} b.x::after {content: none}", "<b class=x>5</b>", ["5"]),
        ("b::before {content: '\\f00c'}", "<b>Tea</b>", ["Tea"]),
        ("b::before {content: '\\f00c' / 'Done: '}", "<b>Tea</b>", ["Done: Tea"]),
        ("b::before {content: 'home'; font-family: 'Material Icons'}", "<b>Tea</b>", ["Tea"]),
        ("p::after {content: '.'; display: block; visibility: hidden}", "<p>Tea", ["Tea"]),
        ("li::before {content: '•'}", "<ul><li>Tea</ul>", ["Tea"]),
        ("li::before {content: '-'}", "<ul><li>5</ul>", ["-5"]),
        ("li {list-style: none} li::before {content: '- '}", "<ul><li>Tea</ul>", ["Tea"]),
        ("b::before {content: '$'; position: absolute}", "<b>5</b>", ["$ 5"]),
        ("p::before {content: '“'; position: absolute}", "<p>Tea", ["Tea"]),
        ("li::before {content: '✗'}", "<ul><li>Pets</ul>", ["✗ Pets"]),
        ("li::before {content: 'No '}", "<ol><li>pets</ol>", ["1. No pets"]),
        ("", "<q>a <q>b</q></q>", ["“a ‘b’”"]),
        ("q {quotes: '«' '»'}", "<q>a</q>", ["«a»"]),
        ("b::before {content: counter(n); counter-increment: n}", "<pre><b>go</b></pre>", ["go"]),
        (
            """body {counter-reset: a} h1 {counter-increment: a; counter-reset: b}
            h2::before {counter-increment: b; margin-right: 1em;
            content: counter(a, upper-roman) '.' counter(b)}""",
            "<h1>x</h1><h2>y</h2><h2>y</h2><h1>x</h1><h2>y</h2>",
            ["x", "I.1 y", "I.2 y", "x", "II.1 y"],
        ),
        (
            """ol {counter-reset: n} li {display: block}
            li::before {counter-increment: n; content: counters(n, '.')}""",
            "<ol><li>a<ol><li>b<li style=display:none><li>d</ol><li>e</ol>",
            ["1 a", "1.1 b", "1.2 d", "2 e"],
        ),
        ("li::marker {content: '§' counter(list-item)}", "<ol start=3><li>a</ol>", ["§3 a"]),
        ("ol {list-style: none}", "<ol><li>a</ol>", ["a"]),
        (
            """@counter-style x {system: extends lower-alpha; prefix: '('; suffix: ') '}
            ol {list-style: x inside}""",
            "<ol><li>a</ol>",
            ["(a) a"],
        ),
        (
            "@counter-style x {system: alphabetic; symbols: 'а' 'б'} ol {list-style: x}",
            "<ol start=3><li>a</ol>",
            ["аа. a"],
        ),
    ],
)
def test_text_that_a_sheet_adds_is_read(sheet, body, texts):
    reading = page(sheet, body)
    assert (reading.texts, reading.notices) == (texts, [])


def test_a_sheet_that_adds_megabytes_of_text_is_refused():
    with pytest.raises(Rejected, match="megabytes"):
        page(f"p::after {{content: '{'a' * 100_000}'}}", "<p>a" * 100)


def test_a_sheet_can_fill_a_cell_and_number_the_rows():
    sheet = (
        "tr {counter-increment: n} tr::before {content: counter(n)} td:empty::after {content: '–'}"
    )
    body = "<table><tr><td>a<td></td><tr><td>b<td>c</table>"
    assert page(sheet, body).rows == [["1", "a", "–"], ["2", "b", "c"]]


@pytest.mark.parametrize(
    ("name", "marker"),
    [
        ("decimal-leading-zero", "12. "),
        ("lower-greek", "μ. "),
        ("arabic-indic", "١٢. "),
        ("devanagari", "१२. "),
        ("hebrew", "יב. "),
        ("armenian", "ԺԲ. "),
        ("georgian", "იბ. "),
        ("katakana-iroha", "ヲ、"),
        ("simp-chinese-informal", "十二、"),
        ("korean-hangul-formal", "일십이, "),
        ("no-such-style", "12. "),
    ],
)
def test_a_list_is_numbered_in_its_own_script(name, marker):
    reading = page(f"ol {{list-style-type: {name}}}", "<ol start=12><li>a</ol>")
    assert reading.of(Category.LIST_ITEM) == [f"{marker}a"]


@pytest.mark.parametrize(
    ("selector", "struck"),
    [
        ("p:nth-child(500n + 2)", [0, 500, 1000]),
        ("p:nth-of-type(-n + 2)", [0, 1]),
        ("p:nth-last-child(2)", [1198]),
        ("h1 ~ #p1196 ~ p:not(:nth-child(odd))", [1198]),
    ],
)
def test_places_among_very_many_siblings_are_matched(selector, struck):
    body = "<h1></h1>" + "".join(f"<p id=p{n}>{n}" for n in range(1200))
    texts = page(f"{selector} {{text-decoration: line-through}}", body).texts
    assert [text for text in texts if "~" in text] == [f"~~{n}~~" for n in struck]
