"""What an XLSX sheet shows besides its cells: text boxes, pictures, comments and page margins."""

import re
from collections.abc import Iterator

from docflow.model.elements import Category, Element, Item, Notice
from docflow.reading.pictures import picture_element
from docflow.reading.scripts import lowered, raised
from docflow.reading.workbooks.package import Link, Node, Package, attribute, local_name, rich_text
from docflow.reading.workbooks.sheet import comment

_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|.)')
_MARGIN_TEXT = {"&&": "&", "&L": " ", "&C": " ", "&R": " "}


def on_sheet(package: Package, sheet: str) -> Iterator[Item]:
    """From the top of the sheet down, whatever order they were drawn in."""
    for part in package.linked(sheet, "drawing"):
        links = package.links(part)
        drawing = package.tree(part)
        # A fallback repeats its neighbour for older programs.
        for fallback in drawing.findall(".//{*}Fallback"):
            fallback.clear()
        for anchor in sorted(drawing, key=_position):
            yield from _drawn(package, anchor, links)
    if any(link.kind in ("oleObject", "package") for link in package.links(sheet).values()):
        yield Notice("object-skipped", "A file embedded in the sheet is not read.")


def _position(anchor: Node) -> list[int]:
    return [int(anchor.findtext(f".//{{*}}from/{{*}}{axis}") or 0) for axis in ("row", "col")]


def _drawn(package: Package, anchor: Node, links: dict[str, Link]) -> Iterator[Item]:
    for node in anchor.iter("{*}txBody", "{*}blip", "{*}chart", "{*}relIds"):
        name = local_name(node)
        reference = attribute(node, {"blip": "embed", "relIds": "dm"}.get(name, "id"))
        part = links[reference].part if reference in links else None
        if name == "txBody":
            yield from _paragraphs(node, Category.NARRATIVE_TEXT)
        elif not part:
            yield Notice("image-unreadable", "A picture or chart is not stored in the workbook.")
        elif name == "blip":
            yield picture_element(package.read(part))
        elif name == "relIds":
            yield from _paragraphs(package.tree(part), Category.UNCATEGORIZED_TEXT)
        else:
            yield from _paragraphs(package.tree(part), Category.FIGURE_CAPTION)
            yield Notice("chart-skipped", "A chart is not drawn. Its titles are kept.")


def _paragraphs(node: Node, category: Category) -> Iterator[Element]:
    for paragraph in node.iter("{*}p"):
        if text := "".join(map(_run, paragraph.iter("{*}t", "{*}br"))).strip():
            yield Element(category, text)


def _run(node: Node) -> str:
    if local_name(node) == "br":
        return "\n"
    style = node.getprevious()
    baseline = 0 if style is None else float(style.get("baseline", "0").rstrip("%"))
    return (raised if baseline > 0 else lowered if baseline else str)(node.text or "")


def cell_pictures(package: Package, workbook: str) -> Iterator[Item]:
    """Pictures placed in cells. They belong to the workbook, and such a cell stores `#VALUE!`."""
    for part in package.linked(workbook, "richValueRel"):
        for picture in package.linked(part, "image"):
            yield picture_element(package.read(picture))


def comments(package: Package, sheet: str) -> Iterator[Element]:
    threads = [
        (node.get("ref", ""), node.findtext("{*}text", ""))
        for part in package.linked(sheet, "threadedComment")
        for node in package.tree(part).iter("{*}threadedComment")
    ]
    # Each thread is also stored as a note, behind a paragraph about old versions of Excel.
    threaded = dict(threads)
    notes = [
        (node.get("ref", ""), rich_text(text))
        for part in package.linked(sheet, "comments")
        for node in package.tree(part).iter("{*}comment")
        for text in node.iterfind("{*}text")
        if node.get("ref") not in threaded
    ]
    return (comment(address, text) for address, text in notes + threads if text.strip())


def margins(node: Node) -> Iterator[Element]:
    """Printed headers and footers, less their codes for fonts, dates and page numbers."""
    for margin in node:
        words = _MARGIN_CODE.sub(lambda code: _MARGIN_TEXT.get(code[0], ""), margin.text or "")
        text = " ".join(words.split())
        if text and not ("&P" in (margin.text or "") and len(text) <= len("Page of")):
            is_header = local_name(margin).endswith("Header")
            yield Element(Category.HEADER if is_header else Category.FOOTER, text)
