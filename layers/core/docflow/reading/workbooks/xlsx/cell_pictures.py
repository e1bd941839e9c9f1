"""Find what a cell shows when its stored value only stands in for it.

Excel stores `#VALUE!` with the number of a rich value: a picture, a linked data type such as a
country, or a newer error. WPS Office stores a picture as a formula.
"""

from collections.abc import Iterator
from functools import cached_property

from docflow.model.elements import Item
from docflow.reading.ooxml.blocks import MISSING, Block, PictureRef, to_items
from docflow.reading.ooxml.nodes import Node, R, attribute, find, find_all, to_int
from docflow.reading.ooxml.package import Part
from docflow.reading.workbooks.wps_pictures import WpsPictures

_NEWER_ERRORS = {
    "8": "#SPILL!",
    "9": "#CONNECT!",
    "10": "#BLOCKED!",
    "12": "#FIELD!",
    "13": "#CALC!",
}
# For each kind of picture: the part that lists them, and the path from an entry to its id.
_PICTURE_LISTS = {
    "_rvRel:LocalImageIdentifier": ("richValueRel", "."),
    "WebImageIdentifier": ("rdRichValueWebImage", "blip"),
}


class CellPictures:
    """The pictures and other rich values of a workbook's cells."""

    def __init__(self, workbook: Part) -> None:
        self._workbook = workbook
        self._wps_pictures = WpsPictures(workbook.related("cellImage"))

    def find(self, formula: str | None, metadata: int) -> Iterator[Item] | str | None:
        """Return a cell's picture, or its text, or None if it shows its stored value."""
        if formula and (picture := self._wps_pictures.find(formula)):
            return picture
        fields = self._rich_values.get(metadata, {})
        for key, (kind, path) in _PICTURE_LISTS.items():
            if key in fields:
                return to_items([self._picture(kind, path, to_int(fields[key]))])
        return fields.get("_DisplayString") or _NEWER_ERRORS.get(fields.get("errorType", ""))

    @cached_property
    def _rich_values(self) -> dict[int, dict[str, str]]:
        """The fields of each rich value, by the number that a cell's `vm` attribute has for it."""
        structures = {
            at: [key.get("n", "") for key in node]
            for at, node in self._listed("rdRichValueStructure", "s").items()
        }
        values = {
            at: dict(zip(keys, (field.text or "" for field in find_all(node, "v")), strict=False))
            for at, node in self._listed("rdRichValue", "rv").items()
            for keys in [structures.get(to_int(node.get("s")), [])]
        }
        blocks = self._listed("sheetMetadata", "futureMetadata[@name='XLRICHVALUE']/bk")
        return {
            at + 1: values.get(to_int(attribute(block, ".//rvb", "i"), -1), {})
            for at, node in self._listed("sheetMetadata", "valueMetadata/bk").items()
            for block in [blocks.get(to_int(attribute(node, "rc", "v")))]
        }

    def _listed(self, kind: str, path: str) -> dict[int, Node]:
        part = self._workbook.first(kind)
        return dict(enumerate(find_all(part.root, path))) if part else {}

    def _picture(self, kind: str, path: str, index: int) -> Block:
        part = self._workbook.first(kind)
        entry = find(part.root[index], path) if part and 0 <= index < len(part.root) else None
        target = part and entry is not None and part.target(entry.get(R + "id"))
        return PictureRef(target) if target else MISSING
