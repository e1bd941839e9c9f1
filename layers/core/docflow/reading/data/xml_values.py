"""Read XML. Prefixes stay as written, and no DTD or entity outside the file is opened."""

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
from docflow.reading.data.leaves import Leaf, group_leaves
from docflow.reading.source import Source
from docflow.text.superscripts import subscript, superscript

_COMMENT = "#comment"
_SCRIPT_TAGS = {
    "sup": superscript,
    "superscript": superscript,
    "sub": subscript,
    "subscript": subscript,
}
_STRIKE_TAGS = ("del", "strike")
_TAG_MARK = "\0"
"""Marks where a tag was. XML cannot hold this character."""
_TAG_BETWEEN_WORDS = re.compile(rf"(?<=\w){_TAG_MARK}+(?=\w)")


def read(source: Source) -> Iterator[Item]:
    """Read an XML file, with a warning for each external entity."""
    document, unread = _parse(source.text())
    yield from group_leaves(_child_leaves(document, ""))
    for name in unread:
        yield ReadWarning("include-skipped", f"An entity outside the file is not read: {name}.")


def _parse(text: str) -> tuple[Node, list[str]]:
    """Return a node that holds the root, and the names of the entities that were not read."""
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
        """Expand the entity as HTML does, since most DTDs declare the same characters."""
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


def _child_leaves(parent: Node, path: str) -> Iterator[Leaf]:
    totals = Counter(node.tag for node in parent)
    seen: Counter[str] = Counter()
    for node in parent:
        seen[node.tag] += 1
        name = f"{node.tag}[{seen[node.tag]}]" if totals[node.tag] > 1 else node.tag
        if len(node) == 0:
            yield Leaf(path, name + _format_attributes(node), (node.text or "").strip())
        else:
            yield from _branch_leaves(node, f"{path}/{name}" if path else name)
        if _has_words(node.tail):
            yield Leaf(path, "", (node.tail or "").strip())


def _branch_leaves(node: Node, path: str) -> Iterator[Leaf]:
    if node.attrib:
        yield Leaf(path, "", _format_attributes(node).strip())
    if not _is_sentence(node):
        if _has_words(node.text):
            yield Leaf(path, "", (node.text or "").strip())
        yield from _child_leaves(node, path)
        return
    yield Leaf(path, "", _sentence(node))
    for inner in islice(node.iter(), 1, None):
        if inner.tag == _COMMENT:
            yield Leaf(path, _COMMENT, (inner.text or "").strip())
        elif inner.attrib:
            yield Leaf(path, inner.tag + _format_attributes(inner), "")


def _format_attributes(node: Node) -> str:
    return "".join(f' {key}="{value}"' for key, value in node.items())


def _has_words(text: str | None) -> bool:
    return bool(text and not text.isspace())


def _is_sentence(node: Node) -> bool:
    """Whether most of its children stand beside text. One stray word is not enough."""
    gaps = [_has_words(text) for text in (node.text, *(child.tail for child in node))]
    return 2 * sum(map(any, pairwise(gaps))) > len(node)


def _sentence(node: Node) -> str:
    """Return mixed content as running text, with a space where a tag separated two words."""
    return " ".join(_TAG_BETWEEN_WORDS.sub(" ", _running_text(node)).replace(_TAG_MARK, "").split())


def _running_text(node: Node) -> str:
    if node.tag == _COMMENT:
        return ""
    text = (node.text or "") + "".join(_running_text(child) + (child.tail or "") for child in node)
    if node.tag in _STRIKE_TAGS:
        return f"~~{text}~~"
    shift = _SCRIPT_TAGS.get(node.tag)
    return shift(text.replace(_TAG_MARK, "")) if shift else f"{_TAG_MARK}{text}{_TAG_MARK}"
