"""Read XML of no known vocabulary, as its names, attributes and values."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice, pairwise
from xml.etree.ElementTree import Element as Node

from docflow.model.elements import Item, ReadWarning
from docflow.reading.data.leaves import Leaf, group_leaves, shorten
from docflow.reading.source import Source
from docflow.reading.xml_tree import COMMENT, parse
from docflow.text.superscripts import subscript, superscript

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
    document, unread = parse(source.text())
    yield from group_leaves(_child_leaves(document, ""), source.options)
    for name in unread:
        yield ReadWarning("include-skipped", f"An entity outside the file is not read: {name}.")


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
    path = yield from shorten(path)
    if node.attrib:
        yield Leaf(path, "", _format_attributes(node).strip())
    if not _is_sentence(node):
        if _has_words(node.text):
            yield Leaf(path, "", (node.text or "").strip())
        yield from _child_leaves(node, path)
        return
    yield Leaf(path, "", _sentence(node))
    for inner in islice(node.iter(), 1, None):
        if inner.tag == COMMENT:
            yield Leaf(path, COMMENT, (inner.text or "").strip())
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
    if node.tag == COMMENT:
        return ""
    text = (node.text or "") + "".join(_running_text(child) + (child.tail or "") for child in node)
    if node.tag in _STRIKE_TAGS:
        return f"~~{text}~~"
    shift = _SCRIPT_TAGS.get(node.tag)
    return shift(text.replace(_TAG_MARK, "")) if shift else f"{_TAG_MARK}{text}{_TAG_MARK}"
