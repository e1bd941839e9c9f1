"""The parts of an XLSX file. Names match in any namespace, since Strict files have their own."""

import posixpath
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from docflow.reading.scripts import lowered, raised

Node = etree._Element

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_SHIFTS = {"superscript": raised, "subscript": lowered}


class Link(NamedTuple):
    kind: str
    part: str | None
    """None for a target that is outside the file or missing from it."""


class Package:
    def __init__(self, path: Path) -> None:
        self._archive = ZipFile(path)
        self._members = {name.replace("\\", "/").lower(): name for name in self._archive.namelist()}

    def close(self) -> None:
        self._archive.close()

    def read(self, part: str) -> bytes:
        return self._archive.read(self._members[part])

    def tree(self, part: str) -> Node:
        return etree.fromstring(self.read(part), etree.XMLParser(resolve_entities=False))

    def stream(self, part: str, *names: str) -> Iterator[Node]:
        """The elements with these names, each forgotten once the next is asked for."""
        tags = [f"{{*}}{name}" for name in names]
        with self._archive.open(self._members[part]) as file:
            for _, node in etree.iterparse(file, tag=tags, resolve_entities=False):
                yield node
                node.clear()
                if (parent := node.getparent()) is not None and node.getprevious() is not None:
                    del parent[0]

    def links(self, part: str) -> dict[str, Link]:
        """What a part refers to, by id. The part named "" is the file itself."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", f"{name}.rels")
        links = {}
        for node in self.tree(listing).iter("{*}Relationship") if listing in self._members else ():
            path = posixpath.join("/", folder, unquote(node.get("Target", "")))
            target = posixpath.normpath(path).lstrip("/").lower()
            is_inside = node.get("TargetMode") != "External" and target in self._members
            kind = posixpath.basename(node.get("Type", ""))
            links[node.get("Id", "")] = Link(kind, target if is_inside else None)
        return links

    def linked(self, part: str, kind: str) -> list[str]:
        return [link.part for link in self.links(part).values() if link.kind == kind and link.part]


def local_name(node: Node) -> str:
    return str(node.tag).rpartition("}")[2]


def attribute(node: Node, name: str) -> str:
    """An attribute that has a namespace, such as `r:id`."""
    return next((value for key, value in node.items() if key.endswith("}" + name)), "")


def is_set(node: Node | None, name: str) -> bool:
    return node is not None and node.get(name) in ("1", "true")


def rich_text(node: Node) -> str:
    """A cell's or a comment's text, without the phonetic guides that Japanese input adds."""
    text = ""
    for child in node:
        name = local_name(child)
        if name == "t":
            text += child.text or ""
        elif name == "r":
            position = child.find("{*}rPr/{*}vertAlign")
            shift = str if position is None else _SHIFTS.get(position.get("val", ""), str)
            text += shift(child.findtext("{*}t", ""))
    return unescaped(text)


def unescaped(text: str) -> str:
    if "_x" not in text:
        return text
    units = _ESCAPE.sub(lambda code: chr(int(code[1], 16)), text)
    return units.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
