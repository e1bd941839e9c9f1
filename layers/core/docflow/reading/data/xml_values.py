"""XML. Prefixes stay as written, and no DTD or entity outside the file is opened."""

import re
from collections import Counter
from collections.abc import Iterator
from html.entities import html5
from xml.etree.ElementTree import Element as Node
from xml.etree.ElementTree import TreeBuilder
from xml.parsers import expat

from docflow.model.elements import Item, Notice
from docflow.model.errors import corrupt
from docflow.reading.data.records import Value, records
from docflow.reading.source import Source

_COMMENT = "#comment"
_EDGE = "\0"
"""Stands where a tag was. XML cannot hold this character."""
_EDGE_BETWEEN_WORDS = re.compile(rf"(?<=\w){_EDGE}+(?=\w)")


def read_xml(source: Source) -> Iterator[Item]:
    document, unread = _parsed(source.text())
    yield from records(_children(document, ""))
    for name in unread:
        yield Notice("include-skipped", f"An entity outside the file is not read: {name}.")


def _parsed(text: str) -> tuple[Node, list[str]]:
    tree = TreeBuilder()
    unread: dict[str, None] = {}

    def comment(words: str) -> None:
        tree.start(_COMMENT, {})
        tree.data(words)
        tree.end(_COMMENT)

    def external(context: str, base: str | None, address: str | None, name: str | None) -> int:
        unread[str(address)] = None
        return 1

    def undeclared(name: str, is_parameter: bool) -> None:
        """Most DTDs declare the same characters as HTML."""
        if f"{name};" not in html5:
            unread[name] = None
        tree.data(html5.get(f"{name};", f"&{name};"))

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = tree.start
    parser.EndElementHandler = tree.end
    parser.CharacterDataHandler = tree.data
    parser.CommentHandler = comment
    parser.ExternalEntityRefHandler = external
    parser.SkippedEntityHandler = undeclared
    document = tree.start("", {})
    try:
        parser.Parse(text.lstrip(), True)
    except expat.ExpatError as error:
        raise corrupt(f"XML error: {error}") from None
    return document, list(unread)


def _children(parent: Node, path: str) -> Iterator[Value]:
    totals = Counter(node.tag for node in parent)
    seen: Counter[str] = Counter()
    for node in parent:
        seen[node.tag] += 1
        name = f"{node.tag}[{seen[node.tag]}]" if totals[node.tag] > 1 else node.tag
        attributes = "".join(f' {key}="{value}"' for key, value in node.items())
        if len(node) == 0:
            yield Value(path, name + attributes, (node.text or "").strip())
            continue
        within = f"{path}/{name}" if path else name
        if attributes:
            yield Value(within, "", attributes.strip())
        if any(text and text.strip() for text in (node.text, *(child.tail for child in node))):
            yield Value(within, "", _sentence(node))
        yield from _children(node, within)


def _sentence(node: Node) -> str:
    """Mixed content as it reads, with no two words run together where a tag parted them."""
    return " ".join(_EDGE_BETWEEN_WORDS.sub(" ", _running_text(node)).replace(_EDGE, "").split())


def _running_text(node: Node) -> str:
    if node.tag == _COMMENT:
        return ""
    within = (f"{_EDGE}{_running_text(child)}{_EDGE}{child.tail or ''}" for child in node)
    return (node.text or "") + "".join(within)
