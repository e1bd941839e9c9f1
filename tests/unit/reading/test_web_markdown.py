"""The links and the structure that web pages, mail, markup and text give to Markdown."""

import json

import pytest

from docflow.rendering import links
from docflow.rendering.markdown import MarkdownRenderer
from tests.support.reading import read

URL = "https://example.org/a/b"


def markdown(name, data):
    renderer = MarkdownRenderer()
    elements = read(name, data, text_format="markdown").elements
    return links.extract("".join(part for e in elements for part in renderer.render(e)))[0].strip()


@pytest.mark.parametrize(
    "head",
    [
        "<base href=https://example.org/a/><link rel=canonical href=https://example.com/>",
        "<base href=/a/><link rel=canonical href=https://example.org/z>",
        "<link rel=canonical href=https://example.org/a/page>",
        "<link rel=canonical href=/z><meta property=og:url content=https://example.org/a/page>",
        "<!-- saved from url=(0026)https://example.org/a/page -->",
    ],
)
def test_a_relative_link_starts_from_the_pages_own_address(head):
    page = f"{head}<p><a href=b>Go</a> <a href=#top>up</a>"
    assert markdown("a.html", page) == f"[Go]({URL}) up"


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<p><a href=b>Go</a>", "Go"),
        ("<p><a href=//example.org/a/b>Go</a>", f"[Go]({URL})"),
        ("<base href=file:///a/><p><a href=b>Go</a>", "Go"),
        ("<base href=https://example.org><p><a href='//[b'>Go</a>", "Go"),
        ("<h2>Tides<a href=#tides>¶</a></h2>", "## Tides"),
    ],
)
def test_a_link_with_no_base_is_kept_only_if_it_names_its_host(page, expected):
    assert markdown("a.html", page) == expected


MAIL = "MIME-Version: 1.0\nContent-Type: text/html\n"
FEED = (
    "<rss version='2.0'><channel><link>https://example.org/a/</link><item>{}</item></channel></rss>"
)
CELL = {"cell_type": "markdown", "source": f"[Go]({URL})"}
LINKED = {
    "heading.html": f"<h1><a href={URL}>Go</a></h1>",
    "cell.html": f"<table><tr><th>A<th>B<tr><td><a href={URL}>Go</a><td>2</table>",
    "a.eml": f"From: a@example.org\nTo: b@example.org\n{MAIL}\n<a href={URL}>Go</a>",
    "a.mhtml": f"Content-Location: https://example.org/a/\n{MAIL}\n<a href=b>Go</a>",
    "title.rss": FEED.format("<title>Go</title><link>b</link>"),
    "body.rss": FEED.format("<guid>7/7</guid><description>&lt;a href=b>Go&lt;/a></description>"),
    "a.ipynb": json.dumps({"nbformat": 4, "cells": [CELL]}),
    "a.rst": f"`Go <{URL}>`_",
    "a.org": f"[[{URL}][Go]]",
    "a.adoc": f"{URL}[Go]",
    "a.tex": rf"\href{{{URL}}}{{Go}}",
    "a.nxml": "<article xmlns:x='http://www.w3.org/1999/xlink'><front/><body>"
    f"<p><ext-link x:href='{URL}'>Go</ext-link></p></body></article>",
    "a.dbk": f"<book><chapter><para><ulink url='{URL}'>Go</ulink></para></chapter></book>",
}


@pytest.mark.parametrize("name", LINKED)
def test_every_format_keeps_its_links(name):
    assert f"[Go]({URL})" in markdown(name, LINKED[name])


def test_markdown_comes_out_as_it_went_in():
    text = (
        f"# Tides *now*\n\nSee [the **table**]({URL}) and `a*b`.\n\n"
        "1. Wait\n\n   Then wait more.\n2. Sail\n   - north\n   - [x] south\n\n"
        "> Slowly\n\n| A | B |\n| --- | --- |\n| ~~1~~ | 2 |\n\n```\ngo\n```"
    )
    assert markdown("a.md", text) == text


def test_text_after_an_items_code_is_no_new_item():
    page = "<ol><li><p>Run<pre>go</pre><p>It stops.<li>Rest</ol>"
    assert markdown("a.html", page) == "1. Run\n\n   ```\n   go\n   ```\n\n   It stops.\n\n2. Rest"


@pytest.mark.parametrize(
    ("name", "data", "expected"),
    [
        ("a.md", r"So $\{x_{1}\}*y$ and $z$.", r"So `$\{x_{1}\}*y$` and $z$."),
        ("a.md", "$$\nx_{1}*y_{2}\n$$", "`x_{1}*y_{2}`"),
        ("a.json", '{"__id__": 1, "tags": ["a"]}', "`__id__`: 1\n\ntags  \n`[0]`: a"),
    ],
)
def test_formulas_and_names_are_code_where_they_would_need_escapes(name, data, expected):
    assert markdown(name, data) == expected


def test_a_plain_list_is_nested_by_its_indents():
    text = " 9. Dig\n    - deep\n      - deeper\n10. Fill"
    assert [element.level for element in read("a.txt", text).elements] == [1, 2, 3, 1]


def test_a_table_loses_the_blank_rows_and_columns_that_space_it():
    page = """<table><tr><th><th><th><th><tr><th>Asset<th><th colspan=2>Years
        <tr><td>Patents<td>&nbsp;<td>4<td><tr><td colspan=4><tr><td>Land<td><td><td></table>"""

    assert markdown("a.html", page) == (
        "| Asset | Years |\n| --- | --- |\n| Patents | 4 |\n| Land |  |"
    )


def test_a_span_keeps_the_columns_that_have_text_under_it():
    page = "<table><tr><td><td colspan=3>2021<tr><td>Cash<td>$<td><td>5</table>"

    assert markdown("a.html", page).splitlines()[1:3] == [
        '<tr><td></td><td colspan="2">2021</td></tr>',
        "<tr><td>Cash</td><td>$</td><td>5</td></tr>",
    ]
