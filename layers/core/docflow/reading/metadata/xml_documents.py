"""The front matter of JATS and DocBook documents, and the head of an RSS or Atom feed."""

import re
from collections.abc import Iterator
from html import unescape
from xml.etree.ElementTree import Element as Node

from docflow.reading import xml_tree
from docflow.reading.metadata.fields import Field
from docflow.reading.source import Source

_NAME_PARTS = ("given-names", "firstname", "givenname", "othername", "surname")
_WHOLE_NAMES = ("string-name", "collab", "personname", "orgname", "name")
_NOT_TEXT = (xml_tree.COMMENT, "xref", "fn", "footnote", "indexterm", "contrib-group")


def jats(source: Source) -> Iterator[Field]:
    article = _root(source)
    yield "language", article.get("xml:lang")
    for meta in article.findall("front/article-meta"):
        yield "title", _text(meta.find("title-group/article-title"))
        people = meta.findall("contrib-group/contrib")
        yield "authors", [_name(p) for p in people if p.get("contrib-type", "author") == "author"]
        dates = (
            "-".join(filter(None, (_text(date.find(part)) for part in ("year", "month", "day"))))
            for date in meta.findall("pub-date")
        )
        yield from (("created", date) for date in sorted(dates, key=lambda d: -d.count("-")))


def docbook(source: Source) -> Iterator[Field]:
    document = _root(source)
    yield "language", document.get("xml:lang") or document.get("lang")
    yield "title", _text(document.find("title"))
    for info in (child for child in document if child.tag.endswith("info")):
        yield "title", _text(info.find("title"))
        yield "authors", list(map(_name, [*info.findall("author"), *info.findall("*/author")]))
        yield from (("created", _text(info.find(tag))) for tag in ("pubdate", "date"))


def feed(source: Source) -> Iterator[Field]:
    """Read what the feed says of itself, and nothing of its entries."""
    root = _root(source)
    channel = next(root.iterfind("channel"), root)
    for title in channel.findall("title"):
        is_html = title.get("type") == "html"
        yield "title", unescape(re.sub("<[^<>]*>", "", _text(title))) if is_html else _text(title)
    for tag in ("author", "creator", "managingEditor"):
        yield "authors", [_name(person) for person in channel.findall(tag)]
    yield "created", _text(channel.find("pubDate"))
    yield from (("modified", _text(channel.find(t))) for t in ("updated", "lastBuildDate", "date"))
    yield "language", _text(channel.find("language")) or root.get("xml:lang")


def _root(source: Source) -> Node:
    """Return the root element, with no prefix on any tag."""
    document, _ = xml_tree.parse(source.text())
    for node in document.iter():
        node.tag = node.tag.rpartition(":")[2]
    root = next(node for node in document if node.tag != xml_tree.COMMENT)
    return next(root.iterfind("article"), root) if root.tag == "pmc-articleset" else root


def _name(person: Node) -> str:
    """Return a person's given names and surname, or else the name that is written whole."""
    for holder in (person, *person.findall("name"), *person.findall("personname")):
        if parts := [_text(node) for tag in _NAME_PARTS for node in holder.findall(tag)]:
            return " ".join(parts)
    whole = (node for tag in _WHOLE_NAMES for node in person.iter(tag))
    return _text(next(whole, None)) or person.text or ""


def _text(node: Node | None) -> str:
    if node is None or node.tag in _NOT_TEXT:
        return ""
    return (node.text or "") + "".join(_text(child) + (child.tail or "") for child in node)
