"""Read a DocBook article, book or reference page, of version 4 or 5."""

from collections.abc import Iterator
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
    title_of,
    words,
    wrap,
)
from docflow.reading.source import Source

_TAGS = by_tag(
    div="""para simpara title subtitle bridgehead author editor othercredit corpauthor affiliation
        copyright pubdate date releaseinfo edition publisher revision keywordset legalnotice
        abstract term varlistentry glossentry question answer member seglistitem segtitle
        biblioentry bibliomixed refnamediv refmeta cmdsynopsis funcprototype attribution caption
        note tip important caution warning danger equation informalequation table informaltable
        figure mediaobject definition""",
    blockquote="blockquote epigraph",
    figcaption="float-title",
    pre="programlisting screen literallayout synopsis address",
    ul="itemizedlist stepalternatives",
    ol="orderedlist procedure substeps calloutlist",
    li="listitem step callout",
    table="tgroup entrytbl html-table",
    tr="row",
    td="entry",
    i="emphasis citetitle firstterm foreignphrase replaceable",
    b="strong",
    q="quote",
    code="literal code command filename option function varname userinput computeroutput",
    sup="superscript",
    sub="subscript",
    br="sbr",
    img="imagedata graphic inlinegraphic",
    none="indexterm remark titleabbrev colspec spanspec col colgroup alt",
)
_SECTIONS = frozenset(
    """set book part article chapter appendix preface section simplesect sect1 sect2 sect3 sect4
    sect5 refsection refsect1 refsect2 refsect3 refsynopsisdiv reference bibliography bibliodiv
    glossary glossdiv colophon dedication acknowledgements topic""".split()  # noqa: SIM905
)
_SEPARATORS = {
    **dict.fromkeys(("author", "editor", "othercredit", "personname", "copyright", "refmeta"), " "),
    **dict.fromkeys(("cmdsynopsis", "funcprototype", "glossentry", "bibliomixed"), " "),
    **dict.fromkeys(("affiliation", "biblioentry", "biblioset", "authorgroup", "keywordset"), ", "),
    **dict.fromkeys(("revision", "seglistitem", "publisher", "pagenums"), ", "),
    "keycombo": "+",
    "menuchoice": " → ",
    "refnamediv": " — ",
    "group": " | ",
}
_AFFIXES = {
    **{name: (f"{name.title()}: ", "") for name in ("note", "tip", "important", "caution")},
    "warning": ("Warning: ", ""),
    "danger": ("Danger: ", ""),
    "copyright": ("© ", ""),
    "question": ("Q: ", ""),
    "answer": ("A: ", ""),
    "attribution": ("— ", ""),
    "citation": ("[", "]"),
    "optional": ("[", "]"),
    "trademark": ("", "™"),
}
_NUMERATIONS = {"loweralpha": "a", "upperalpha": "A", "lowerroman": "i", "upperroman": "I"}


def read(source: Source) -> Iterator[Item]:
    """Read a DocBook file. Its footnotes follow its text."""
    return read_xml_document(source, _TAGS, _rewrite)


def _rewrite(document: Node) -> None:
    nodes = list(document.iter())
    names = {node.get("id"): _name(node) for node in nodes if "id" in node.attrib}
    names |= move_footnotes(document, [node for node in nodes if node.tag == "footnote"])
    for node in nodes:
        if _is_empty(node):
            _name_target(node, names)
        _rewrite_element(node)
        _rewrite_float(node)
    for node in nodes:
        if separator := _SEPARATORS.get(node.tag):
            separate(node, separator)
        if affixes := _AFFIXES.get(node.tag):
            wrap(node[0] if len(node) and not (node.text or "").strip() else node, *affixes)
    set_headings(document, _SECTIONS)


def _name(node: Node) -> str:
    """Return what a cross-reference to the element shows."""
    name = node.get("xreflabel") or words(node.find("abbrev")) or words(title_of(node))
    return short_title(name or words(node.find("term")) or words(node.find("glossterm")))


def _name_target(link: Node, names: dict[str | None, str]) -> None:
    """Give an empty link its target's name or address. An id alone is in brackets."""
    if target := link.get("linkend"):
        link.text = names.get(target) or f"[{target}]"
    else:
        link.text = link.get("url") or link.get("href")


def _is_empty(node: Node) -> bool:
    return node.tag != "include" and not len(node) and not node.text


def _rewrite_element(node: Node) -> None:
    match node.tag:
        case "emphasis" if node.get("role") in ("bold", "strong"):
            node.tag = "strong"
        case "orderedlist":
            node.set("type", _NUMERATIONS.get(node.get("numeration", ""), "1"))
            node.set("start", node.get("startingnumber", "1"))
        case "varlistentry":
            for item in node.findall("listitem"):
                item.tag = "definition"
        case "biblioentry" | "bibliomixed":
            for part in [part for part in node.iterfind(".//*") if _TAGS.get(part.tag) == "div"]:
                separate(part, " ")
                part.tag = "phrase"
        case "arg" | "group" if node.get("choice", "opt") == "opt":
            wrap(node, "[", "]")
        case "equation" | "informalequation" | "inlineequation":
            _choose_formula(node)
        case "textdata":
            node.tag, node.attrib = "include", {"href": node.get("fileref", "")}


def _choose_formula(equation: Node) -> None:
    """Use the TeX in `alt` if the equation's other forms are pictures or are empty."""
    forms = [part for part in equation if part.tag not in ("title", "alt")]
    if (tex := equation.find("alt")) is not None and not any(map(words, forms)):
        set_formula(tex, words(tex))
        equation[:] = [part for part in equation if part.tag in ("title", "math")]


def _rewrite_float(node: Node) -> None:
    match node.tag:
        case "table" | "informaltable" | "figure" | "example":
            if (title := title_of(node)) is not None:
                title.tag = "float-title"
            if node.find("tr") is not None or node.find("tbody") is not None:
                node.tag = "html-table"
        case "imagedata" | "graphic" | "inlinegraphic":
            node.set("src", node.get("fileref", ""))
        case "tgroup" | "entrytbl":
            _set_spans(node)


def _set_spans(group: Node) -> None:
    """Turn a CALS table's named columns into HTML's spans and empty cells."""
    columns: dict[str | None, int] = {}
    place = 0
    for spec in group.findall("colspec"):
        place = columns[spec.get("colname", "")] = _integer(spec.get("colnum"), place + 1)
    spans = {spec.get("spanname"): spec for spec in group.findall("spanspec")}
    for part in group:
        covered: dict[int, int] = {}  # The last row that a span reaches in each column.
        for index, row in enumerate(part.findall("row")):
            cells, place = [], 1
            for entry in (child for child in row if child.tag in ("entry", "entrytbl")):
                span = spans.get(entry.get("spanname", ""), entry)
                first = columns.get(span.get("namest") or span.get("colname"), 0)
                while place < first or covered.get(place, -1) >= index:
                    cells += [Node("entry")] * (covered.get(place, -1) < index)
                    place += 1
                width = max(columns.get(span.get("nameend"), 0) - place, 0) + 1
                below = _integer(entry.get("morerows"), 0)
                entry.attrib |= {"colspan": str(width), "rowspan": str(below + 1)}
                covered |= dict.fromkeys(range(place, place + width), index + below)
                cells.append(entry)
                place += width
            row[:] = cells


def _integer(attribute: str | None, default: int) -> int:
    return int(attribute) if attribute and attribute.isdecimal() and len(attribute) < 3 else default
