"""Footnotes, endnotes and comments, numbered in the order that the text cites them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from docflow.model.elements import Category
from docflow.reading.ooxml.blocks import Block, Paragraph, classify_as, comment_label
from docflow.reading.ooxml.nodes import Node, W, attribute, is_on, local_name, to_int
from docflow.reading.ooxml.package import Part
from docflow.text.numerals import numeral

_DEFAULT_STYLES = {"footnote": "decimal", "endnote": "lowerRoman"}


class Notes:
    def __init__(self, main: Part, read: Callable[[Part, Node], Iterable[Block]]) -> None:
        self._read = read
        self._settings = part.root if (part := main.first("settings")) else None
        self._uncited: dict[tuple[str, str | None], tuple[Part, Node]] = {
            (kind, note.get(W + "id")): (part, note)
            for kind in ("footnote", "endnote", "comment")
            if (part := main.first(f"{kind}s"))
            for note in part.parse()
        }
        self._counts: Counter[str] = Counter()
        self._cited: dict[str, list[tuple[str, Part, Node]]] = {"here": [], "end": []}

    def cite(self, reference: Node) -> str:
        """The mark to show in the text. A mark of the author's own is in the text already."""
        kind = local_name(reference).removesuffix("Reference")
        is_numbered = kind != "comment" and not is_on(reference.get(W + "customMarkFollows"))
        mark = self._next_mark(kind) if is_numbered else ""
        if found := self._uncited.pop((kind, reference.get(W + "id")), None):
            label = comment_label(found[1].get(W + "author")) if kind == "comment" else mark
            self._cited["end" if kind == "endnote" else "here"].append((label, *found))
        return mark

    def due(self, at_end: bool = False) -> Iterator[Block]:
        """The notes cited since the last call; endnotes wait for the end."""
        while cited := self._cited["here"] or (at_end and self._cited["end"]):
            label, part, note = cited.pop(0)
            blocks = list(self._read(part, note))
            first = blocks[0] if blocks else None
            if isinstance(first, Paragraph) and not first.marker:
                first.text = f"{label} {first.text}".strip()
            else:
                blocks.insert(0, Paragraph(label))
            classify_as(Category.FOOTNOTE, blocks)
            yield from blocks

    def _next_mark(self, kind: str) -> str:
        start = to_int(attribute(self._settings, f"{kind}Pr/numStart"), 1)
        style = attribute(self._settings, f"{kind}Pr/numFmt") or _DEFAULT_STYLES[kind]
        self._counts[kind] += 1
        return f"[{numeral(start + self._counts[kind] - 1, style)}]"
