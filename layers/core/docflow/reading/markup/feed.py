"""Read an RSS or Atom feed as a title, and a heading with its text for each entry."""

import re
from collections.abc import Iterator, Mapping
from html import escape, unescape
from io import BytesIO
from typing import Any
from unicodedata import normalize

import feedparser

from docflow.model.elements import Item, ReadWarning
from docflow.reading.charsets import replace_surrogates
from docflow.reading.plain import read_text
from docflow.reading.source import Source, corrupt_on_error
from docflow.reading.web import StoredPage, read_pages
from docflow.reading.web.links import is_on_web, resolve
from docflow.reading.web.visibility import Medium

_HEADING_TAG = re.compile(r"(</?h)([1-6])\b", re.IGNORECASE)
_CLOSED = re.compile(r"</(?:\w+:)?(?:rss|feed|RDF)\s*>")
_EXTERNAL_ENTITY = re.compile(r"""<!ENTITY\s+[\w.-]+\s+SYSTEM\s+["']([^"']*)""")
_SURROGATES = re.compile(r"(?:&#(?:5[5-7]\d{3}|xd[89a-f][\da-f]{2});)+", re.IGNORECASE)
_ENDING_CHARS = 30
"""A summary that is cut from the content may end in a part of a word, and a "Read more"."""


def read(source: Source) -> Iterator[Item]:
    """Read a feed. No link or enclosure is fetched."""
    text = source.text()
    # feedparser would take a string for an address or a path.
    data = BytesIO(_SURROGATES.sub(_join_surrogates, text).lstrip().encode())
    with corrupt_on_error("its XML cannot be parsed"):
        parsed = feedparser.parse(
            data,
            response_headers={"content-type": "application/xml; charset=utf-8"},
            resolve_relative_uris=False,
            sanitize_html=False,  # The styles say what is hidden or struck.
        )
    # feedparser would drop the text that a feed is cut short in.
    if not (parsed.get("version") and _CLOSED.search(text)):
        yield ReadWarning("read-as-text", "This is no whole feed, so it is kept as it was typed.")
        yield from read_text(text)
        return
    feed = parsed.feed
    site = feed.get("link", "")
    head = f"<h1>{_title(feed, site)}</h1>{_html(feed.get('subtitle_detail'))}"
    pages = [StoredPage(head, location=site), *(_entry(entry, site) for entry in parsed.entries)]
    yield from read_pages(pages, source.keeps_hidden, Medium.DOCUMENT)
    for name in _EXTERNAL_ENTITY.findall(text):
        yield ReadWarning("include-skipped", f"An entity outside the file is not read: {name}.")


def _join_surrogates(references: re.Match[str]) -> str:
    """Return the emoji that a publisher wrote as two references, which XML forbids."""
    halves = (chr(int(n.replace("x", "0x"), 0)) for n in re.findall(r"\w+", references[0].lower()))
    return replace_surrogates("".join(halves))


def _entry(entry: Mapping[str, Any], site: str) -> StoredPage:
    authors = [author.get("name") or author.get("email") for author in entry.get("authors", [])]
    date = next((entry[name] for name in ("published", "updated") if name in entry), None)
    byline = ", ".join(dict.fromkeys(filter(None, [*authors, date])))
    forms = [*map(_html, entry.get("content", [])), _html(entry.get("summary_detail"))]
    kept: list[str] = []
    for form in sorted(dict.fromkeys(forms), key=lambda form: -len(_letters(form))):
        if not kept or not _is_excerpt(form, kept[-1]):
            kept.insert(0, form)
    body = "".join(f"<div>{form}</div>" for form in kept)
    body = _HEADING_TAG.sub(lambda tag: f"{tag[1]}{min(int(tag[2]) + 2, 6)}", body)
    # feedparser takes an id for the link, though it may be a mere number.
    link = resolve(entry.get("link", ""), "" if entry.get("guidislink") else site)
    base = next((each.get("base") for each in entry.get("content", [])), "")  # Its `xml:base`.
    html = f"<h2>{_title(entry, link)}</h2><p>{escape(byline)}</p>{body}"
    return StoredPage(html, location=next(filter(is_on_web, (base or "", link, site)), ""))


def _title(entry: Mapping[str, Any], link: str) -> str:
    return f'<a href="{escape(link)}">{_html(entry.get("title_detail"))}</a>'


def _html(detail: Mapping[str, str] | None) -> str:
    if not detail:
        return ""
    is_html = "html" in detail["type"]
    return detail["value"] if is_html else escape(detail["value"]).replace("\n\n", "<br><br>")


def _is_excerpt(summary: str, content: str) -> bool:
    letters = _letters(re.split(r"\[?(?:…|\.\.\.)", unescape(summary))[0])
    start = letters[: max(len(letters) - _ENDING_CHARS, _ENDING_CHARS)]
    return bool(start) and start in _letters(content)


def _letters(html: str) -> str:
    return re.sub(r"\W+", "", normalize("NFKD", unescape(re.sub("<[^<>]*>", "", html))))
