"""Read a document of an XML vocabulary by giving each of its elements an HTML tag.

An element that the vocabulary does not list keeps its text, so nothing is lost by being unknown.
"""

import re
from collections.abc import Callable, Iterator, Mapping
from html import escape
from xml.etree.ElementTree import Element as Node
from xml.etree.ElementTree import SubElement, tostring

from docflow.model.elements import Item, ReadWarning
from docflow.model.errors import Rejected
from docflow.reading.plain import read_text
from docflow.reading.source import Source
from docflow.reading.web import read_html
from docflow.reading.xml_tree import COMMENT, parse

_HTML_TAGS = {"table", "thead", "tbody", "tfoot", "tr", "td", "th", "sup", "sub", "div"}
_HTML_TAGS |= {f"h{level}" for level in range(1, 7)}
_STRUCK = re.compile("line-through|strikethrough|deleted")
_HTML_ATTRIBUTES = ("colspan", "rowspan", "src", "start", "type", "style", "href")


def read_xml_document(
    source: Source, tags: Mapping[str, str], rewrite: Callable[[Node], None]
) -> Iterator[Item]:
    """Read the file. `rewrite` does what no change of tag can, and `tags` does the rest."""
    text = source.text()
    try:
        document, unread = parse(text)
    except Rejected:
        yield ReadWarning("read-as-text", "The markup has errors, so it is kept as it was typed.")
        yield from read_text(text)
        return
    for node in document.iter():
        node.tag = node.tag.rpartition(":")[2]
        node.attrib = {name.rpartition(":")[2]: value for name, value in node.items()}
        marks = [node.attrib.pop("style", ""), node.get("role", ""), node.get("revisionflag", "")]
        if _STRUCK.search(" ".join(marks)):
            node.set("style", "text-decoration: line-through")
    rewrite(document)
    unread += (node.get("href", "") for node in document.iter("include"))
    yield from read_html("".join(_html(document, tags)))
    for name in dict.fromkeys(unread):
        yield ReadWarning("include-skipped", f"An included file or entity is not read: {name}.")


def by_tag(**names: str) -> dict[str, str]:
    """Return the HTML tag of each name that is listed under it. Those under `none` are left out."""
    return {name: tag for tag, listed in names.items() for name in listed.split()}


def wrap(node: Node, before: str, after: str = "") -> None:
    """Put text at the start and at the end of an element."""
    node.text = before + (node.text or "").lstrip()
    if len(node):
        node[-1].tail = (node[-1].tail or "") + after
    else:
        node.text += after


def separate(node: Node, separator: str) -> None:
    """Put the separator between the children that have no text between them."""
    for child in [child for child in node if len(child) or child.text][:-1]:
        if not (child.tail or "").strip():
            child.tail = separator


def set_formula(node: Node, tex: str) -> None:
    """Make the element a formula, from TeX that may be in dollar signs or be a whole document."""
    tex = tex.split(r"\begin{document}")[-1].split(r"\end{document}")[0]
    node.tag, node.text, node[:] = "math", tex.strip().strip("$"), []


def move_footnotes(document: Node, notes: list[Node]) -> dict[str | None, str]:
    """Move the notes to the document's end, leaving marks. Return the mark for each note's id."""
    marks = {}
    for count, note in enumerate(notes, 1):
        mark = words(note.find("label")) or str(count)
        moved = SubElement(document, "div")
        moved.extend(part for part in note if part.tag != "label")
        wrap(moved[0] if len(moved) else moved, f"{mark}. ")
        note.tag, note.text, note[:] = "sup", mark, []
        marks[note.get("id")] = f"[{mark}]"
    return marks


def words(node: Node | None) -> str:
    """Return all of an element's text on one line."""
    return "" if node is None else " ".join("".join(node.itertext()).split())


def set_headings(node: Node, sections: frozenset[str], level: int = 0) -> None:
    """Make each section's title a heading of its depth."""
    if node.tag in sections and (title := title_of(node)) is not None:
        level = min(level + 1, 6)
        title.tag = f"h{level}"
    for child in node:
        set_headings(child, sections, level)


def title_of(node: Node) -> Node | None:
    """Return the element's title, which DocBook may keep in an `info`."""
    holders = (node, *(child for child in node if child.tag.endswith("info")))
    return next((title for holder in holders for title in holder.findall("title")), None)


def _address(node: Node) -> str | None:
    """Return what an element of a line links to. Both vocabularies allow `href` on any."""
    if node.tag == "email":
        return f"mailto:{words(node)}"
    return node.get("href") or node.get("url") or (words(node) if node.tag == "uri" else None)


def _html(node: Node, tags: Mapping[str, str]) -> Iterator[str]:
    tag = tags.get(node.tag, node.tag if node.tag in _HTML_TAGS else "span")
    if node.tag == "math":
        yield tostring(node, "unicode", short_empty_elements=False)
        return
    if tag != "none" and node.tag != COMMENT:
        if tag == "span" and (address := _address(node)):
            tag, node.attrib["href"] = "a", address
        attributes = "".join(
            f' {n}="{escape(v)}"' for n, v in node.items() if n in _HTML_ATTRIBUTES
        )
        yield f"<{tag}{attributes}>{escape(node.text or '')}"
        for child in node:
            yield from _html(child, tags)
        yield "" if tag in ("br", "img") else f"</{tag}>"
    yield escape(node.tail or "")
