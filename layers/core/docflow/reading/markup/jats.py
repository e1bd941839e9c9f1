"""Read a JATS journal article."""

import re
from collections.abc import Iterator
from itertools import pairwise
from xml.etree.ElementTree import Element as Node

from docflow.model.elements import Item
from docflow.model.text import short_title
from docflow.reading.markup.xml_documents import (
    by_tag,
    move_footnotes,
    read_xml_document,
    separate,
    set_formula,
    set_headings,
    words,
    wrap,
)
from docflow.reading.source import Source

_TAGS = by_tag(
    div="""p sec title subtitle trans-title contrib aff corresp fn ref ack bio app notes abstract
        trans-abstract kwd-group journal-title publisher pub-date date article-id subj-group
        copyright-statement copyright-holder copyright-year license funding-statement award-group
        fig table-wrap table-wrap-foot boxed-text statement speech speaker verse-line attrib issn
        def-item supplementary-material conference custom-meta on-behalf-of product disp-formula""",
    blockquote="disp-quote",
    figcaption="caption",
    pre="preformat code",
    ul="list",
    ol="ordered-list",
    li="list-item",
    b="bold",
    i="italic",
    code="monospace",
    s="strike",
    br="break",
    img="graphic inline-graphic",
    table="array",
    none="""processing-meta journal-id abbrev-journal-title alt-title counts alt-text object-id
        institution-id colgroup col""",
)
_SECTIONS = frozenset(
    {"sec", "abstract", "trans-abstract", "ack", "app", "ref-list", "glossary", "fn-group", "notes"}
)
_SEPARATORS = {
    **dict.fromkeys(("name", "string-name", "contrib", "def-item", "mixed-citation", "ref"), " "),
    **dict.fromkeys(("person-group", "element-citation", "nlm-citation", "citation"), ", "),
    **dict.fromkeys(("kwd-group", "subj-group", "publisher", "address", "award-group"), ", "),
    **dict.fromkeys(("aff", "institution-wrap", "custom-meta", "conference", "caption"), " "),
}
_LABELS = {"volume": "Volume", "issue": "Issue", "fpage": "First page", "lpage": "Last page"}
_LABELS |= {"elocation-id": "Article", "issn": "ISSN"}
_LIST_TYPES = {"order": "1", "alpha-lower": "a", "alpha-upper": "A"}
_LIST_TYPES |= {"roman-lower": "i", "roman-upper": "I"}


def read(source: Source) -> Iterator[Item]:
    """Read an article: its front matter, body, notes and references, in the file's order."""
    return read_xml_document(source, _TAGS, _rewrite)


def _rewrite(document: Node) -> None:
    targets = document.iterfind(".//*[@id]")
    labels = {node.get("id"): short_title(words(node.find("label"))) for node in targets}
    in_text = [
        note for tag in ("p", "title", "td", "th") for note in document.iterfind(f".//{tag}/fn")
    ]
    labels |= move_footnotes(document, in_text)
    for node in list(document.iter()):
        _mark_references(node, labels)
        _rewrite_front_matter(node)
        _rewrite_content(node)
        _join_label(node)
    for node in document.iter():
        if separator := _SEPARATORS.get(node.tag):
            separate(node, separator)
    set_headings(document, _SECTIONS, level=1)


def _mark_references(node: Node, labels: dict[str | None, str]) -> None:
    """Give an empty reference its target's label, and raise one that would join a word."""
    for before, child in pairwise([None, *node]):
        if child is None or child.tag != "xref" or len(child):
            continue
        child.text = child.text or labels.get(child.get("rid"))
        text = node.text if before is None else before.tail or words(before)
        if node.tag == "contrib" or re.search(r"\w\.?\Z", (text or "")[-2:]):
            child.tag = "sup"
            if before is not None and before.tag == "sup":
                before.tail = before.tail or " "


def _rewrite_front_matter(node: Node) -> None:
    match node.tag:
        case "title-group" if len(node):
            node[0].tag = "h1"
        case "article-meta" | "journal-meta":
            for part in (part for part in node if part.tag in _LABELS):
                wrap(part, f"{_LABELS[part.tag]} ")
                part.tag = "p"
        case "article-id" | "pub-id" if node.tag == "article-id" or words(node).isdecimal():
            wrap(node, f"{node.get('pub-id-type', 'id').upper()}: ")
        case "subj-group":  # Groups nest, and read as one list.
            node[:] = list(node.iter("subject")) or list(node)
        case "contrib":
            for name in (n for n in node.iter("name") if n.get("name-style") != "eastern"):
                name[:] = sorted(name, key=lambda part: part.tag not in ("prefix", "given-names"))
        case "pub-date" | "date" if node.find("year") is not None:
            parts = filter(None, (words(node.find(n)) for n in ("year", "season", "month", "day")))
            kind = node.get("date-type") or node.get("pub-type")
            node.text, node[:] = f"{kind}: " * bool(kind) + "-".join(p.zfill(2) for p in parts), []
        case "abstract" if node.find("title") is None:
            node.insert(0, title := Node("title"))
            title.text = "Abstract"


def _rewrite_content(node: Node) -> None:
    match node.tag:
        case "ext-link" | "uri" if not words(node):
            node.text = node.get("href")
        case "etal" if not words(node):
            node.text = "et al."
        case "element-citation" | "mixed-citation" | "citation":
            for first, last in pairwise(node):
                if (first.tag, last.tag) == ("fpage", "lpage") and not (first.tail or "").strip():
                    first.tail = "–"
        case "list" if node.get("list-type") in _LIST_TYPES and node.find("*/label") is None:
            node.tag, node.attrib = "ordered-list", {"type": _LIST_TYPES[node.attrib["list-type"]]}
        case "graphic" | "inline-graphic":
            node.set("src", node.get("href", ""))
        case "alternatives":
            order = ("table", "tex-math", "math", "textual-form")
            node[:] = sorted(node, key=lambda form: (*order, form.tag).index(form.tag))[:1]
        case "tex-math":
            set_formula(node, node.text or "")


def _join_label(node: Node) -> None:
    """Put a label such as "Table 1" in front of the title, caption or note that it numbers."""
    if (label := node.find("label")) is None:
        return
    target = next((child for child in node if child.tag in ("title", "caption", "p")), None)
    if target is None:
        label.tail = " " + (label.tail or "")
        return
    while len(target) and not (target.text or "").strip():
        if target[0].tag not in ("title", "p"):
            break
        target = target[0]
    wrap(target, words(label) + " ")
    node.remove(label)
