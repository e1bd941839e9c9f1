"""XML. Prefixes stay as written, and no DTD or entity outside the file is opened."""

import re
from collections import Counter
from collections.abc import Iterator
from html.entities import html5
from itertools import islice, pairwise
from xml.etree.ElementTree import Element as Node
from xml.etree.ElementTree import TreeBuilder
from xml.parsers import expat

from docflow.model.elements import Item, ReadWarning
from docflow.model.errors import corrupt
from docflow.reading.data.leaves import Value, records
from docflow.reading.source import Source
from docflow.text.superscripts import subscript, superscript

_COMMENT = "#comment"
_SHIFTS = {"sup": superscript, "superscript": superscript, "sub": subscript, "subscript": subscript}
_STRUCK = ("del", "strike")
_EDGE = "\0"
"""Stands where a tag was. XML cannot hold this character."""
_EDGE_BETWEEN_WORDS = re.compile(rf"(?<=\w){_EDGE}+(?=\w)")


def read_xml(source: Source) -> Iterator[Item]:
    document, unread = _parsed(source.text())
    yield from records(_children(document, ""))
    for name in unread:
        yield ReadWarning("include-skipped", f"An entity outside the file is not read: {name}.")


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
    markup = text.lstrip()
    try:
        parser.Parse(markup, True)
    except expat.ExpatError as error:
        line = error.lineno + text.count("\n", 0, len(text) - len(markup))
        raise corrupt(f"it is not XML at line {line}: {expat.ErrorString(error.code)}") from None
    return document, list(unread)


def _children(parent: Node, path: str) -> Iterator[Value]:
    totals = Counter(node.tag for node in parent)
    seen: Counter[str] = Counter()
    for node in parent:
        seen[node.tag] += 1
        name = f"{node.tag}[{seen[node.tag]}]" if totals[node.tag] > 1 else node.tag
        if len(node) == 0:
            yield Value(path, name + _attributes(node), (node.text or "").strip())
        else:
            yield from _content(node, f"{path}/{name}" if path else name)
        if _has_words(node.tail):
            yield Value(path, "", (node.tail or "").strip())


def _content(node: Node, path: str) -> Iterator[Value]:
    if node.attrib:
        yield Value(path, "", _attributes(node).strip())
    if not _is_sentence(node):
        if _has_words(node.text):
            yield Value(path, "", (node.text or "").strip())
        yield from _children(node, path)
        return
    yield Value(path, "", _sentence(node))
    for inner in islice(node.iter(), 1, None):
        if inner.tag == _COMMENT:
            yield Value(path, _COMMENT, (inner.text or "").strip())
        elif inner.attrib:
            yield Value(path, inner.tag + _attributes(inner), "")


def _attributes(node: Node) -> str:
    return "".join(f' {key}="{value}"' for key, value in node.items())


def _has_words(text: str | None) -> bool:
    return bool(text and not text.isspace())


def _is_sentence(node: Node) -> bool:
    """Most of its elements stand beside text. A stray word among records is not enough."""
    gaps = [_has_words(text) for text in (node.text, *(child.tail for child in node))]
    return 2 * sum(map(any, pairwise(gaps))) > len(node)


def _sentence(node: Node) -> str:
    """Mixed content as it reads, with no two words run together where a tag parted them."""
    return " ".join(_EDGE_BETWEEN_WORDS.sub(" ", _running_text(node)).replace(_EDGE, "").split())


def _running_text(node: Node) -> str:
    if node.tag == _COMMENT:
        return ""
    text = (node.text or "") + "".join(_running_text(child) + (child.tail or "") for child in node)
    if node.tag in _STRUCK:
        return f"~~{text}~~"
    shift = _SHIFTS.get(node.tag)
    return shift(text.replace(_EDGE, "")) if shift else f"{_EDGE}{text}{_EDGE}"
