import pytest

from docflow.model.elements import Category
from tests.support.reading import read

LINKS = "<a href=/>Home</a> <a href=/shop>Shop</a>"
STORY = "<h1>Tides</h1><p>The tide turns at four.</p>"
PROSE = "The harbour is closed to all boats whenever the wind is above force seven, " * 2


def margins(body, name="page.html"):
    reading = read(name, f"<!DOCTYPE html><html><body>{body}</body></html>")
    return [element.text for element in reading.elements if element.is_margin]


@pytest.mark.parametrize(
    "region",
    [
        "<nav>{}</nav>",
        "<header>{}</header>",
        "<footer>{}</footer>",
        "<search>{}</search>",
        "<div role=navigation>{}</div>",
        "<div role=banner>{}</div>",
        "<section><div role=contentinfo>{}</div></section>",
        "<ul class=Breadcrumbs><li>{}</ul>",
        "<div id=mainMenu>{}</div>",
        "<div class='dark site-footer'>{}</div>",
        "<table><tr><td class=leftnav>{}</table>",
        "<div class=navbar><table><tr><td>{}<td></table></div>",
    ],
)
@pytest.mark.parametrize("content", [STORY, f"<main>{STORY}</main>"])
def test_navigation_and_the_sites_header_and_footer_are_margins(region, content):
    assert margins(region.format(LINKS) + content) == ["Home Shop"]


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        (f"<a href=#main>Skip to main content</a>{STORY}", ["Skip to main content"]),
        (f"<header><h1>Acme</h1></header><main>{STORY}</main>", ["Acme"]),
        (f"<header><h1><a href=/>Acme</a></h1></header>{STORY}", ["Acme"]),
        (f"<header><nav>{LINKS}</nav>{STORY}</header><p>More", ["Home Shop"]),
        (f"<article><nav aria-label=Breadcrumb>{LINKS}</nav>{STORY}</article>", ["Home Shop"]),
        (f"<nav class=toc>{LINKS}</nav><main>{STORY}</main>", ["Home Shop"]),
        (f"<div><header>Acme</header>{STORY}<footer>Pier 1</footer></div>", ["Acme", "Pier 1"]),
        (f"{STORY}<div id=footer>© 2031 Acme</div>", ["© 2031 Acme"]),
        (f"{STORY}<footer><dl><dt>Phone<dd>555</dl></footer>", ["Phone: 555"]),
    ],
)
def test_only_the_sites_own_words_are_margins(body, expected):
    assert margins(body) == expected


@pytest.mark.parametrize(
    "kept",
    [
        "<h2>Notes</h2><ol class=footnotes><li>Not on Sundays</ol>",
        "<p role=doc-footnote>Not on Sundays",
        "<p><sup>1</sup> Not on Sundays",
        "<p>* Not on Sundays",
        "<p>By Jo Lee",
        "<p class=post-byline>Jo Lee",
        f"<p>{PROSE}",
    ],
)
def test_notes_bylines_and_prose_in_a_footer_are_content(kept):
    assert margins(f"{STORY}<footer>{kept}<p>© Acme</footer>") == ["© Acme"]


@pytest.mark.parametrize(
    "body",
    [
        f"<article><header>Weather</header>{STORY}<footer>{LINKS}</footer></article>",
        f"<section><header>Weather</header>{STORY}<footer>Filed today</footer></section>",
        "<header><h1>Tides</h1><p>A short guide</header><main><h1>Spring</h1><h1>Neap</h1></main>",
        "<header><p>All there is</p></header>",
        f"<header><main>{STORY}</main></header><p>More",
        f"<nav>{'<p>The tide turns at four.' * 20}</nav><p>More",
        f"<h1>Index</h1><nav>{LINKS}</nav>",
        f"<main>{STORY}<nav aria-label='Table of contents'>{LINKS}</nav></main>",
        f"{STORY}<ul class=menu><li>{LINKS}</ul>",
        f"<div class=menu><p>Soup of the day <a href=/soup>£4</a></div>{STORY}",
        f"<div class=has-sidebar>{LINKS}</div>{STORY}",
        f"<div>{STORY}<footer>Filed today</footer></div><p>More",
        f"{STORY}<blockquote>Go<footer>Jo Lee</footer></blockquote>",
        f"<main>{STORY}</main>" + "<div><p>Plan<footer>£9 a month</footer></div>" * 2,
        f"{STORY}<p><a href=#b>Skip to content</a> if you know this.",
    ],
)
def test_what_may_be_content_is_no_margin(body):
    assert margins(body) == []


def test_a_mail_has_no_margins_and_a_saved_page_has():
    page = f"Content-Type: text/html\n\n<nav>{LINKS}</nav>{STORY}<footer>Regards</footer>"
    mail = read("a.eml", f"From: a@example.org\nTo: b@example.org\nSubject: Hi\n{page}")
    saved = read("a.mhtml", f"MIME-Version: 1.0\nContent-Location: https://example.org/\n{page}")
    assert [element.is_margin for element in mail.elements] == [False] * 6
    assert [element.is_margin for element in saved.elements] == [True, False, False, True]


@pytest.mark.parametrize("mark", ["epub:type=pagebreak", "role=doc-pagebreak", "class=pagenum"])
def test_a_printed_pages_number_follows_its_paragraph(mark):
    reading = read("a.html", f"<p>It costs <span {mark}>12</span>5 pounds.<p {mark}>Not a number")
    assert reading.texts == ["It costs 5 pounds.", "12", "Not a number"]
    assert [e.category for e in reading.elements if e.is_margin] == [Category.PAGE_NUMBER]
