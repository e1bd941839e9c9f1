"""The parts of an Office file, found through their relationships.

Content types are never consulted, so templates, slide shows and macro-enabled files read like
their plain twins. Only members of the zip are opened: a link to anything else leads nowhere.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from io import BytesIO
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from docflow.model.errors import corrupt

Node = etree._Element

_SCHEMAS = "http://schemas.openxmlformats.org/"
R = f"{{{_SCHEMAS}officeDocument/2006/relationships}}"
W = f"{{{_SCHEMAS}wordprocessingml/2006/main}}"

_STRICT_NAMESPACE = re.compile(rb'(?<==["\'])http://purl\.oclc\.org/ooxml/(\w+)/')
_PARSER = etree.XMLParser(resolve_entities=False, huge_tree=True, remove_comments=True)
_FALSE = ("0", "false", "off")


class Package:
    def __init__(self, archive: ZipFile) -> None:
        self.archive = archive
        self._members = {unquote(n).replace("\\", "/").lower(): n for n in archive.namelist()}
        self.part = cache(self._part)

    def main_part(self) -> "Part":
        if main := Part(self, "").first("officeDocument"):
            return main
        raise corrupt("its main part is missing")

    def _part(self, name: str) -> "Part | None":
        member = self._members.get(unquote(name).lstrip("/").lower())
        return Part(self, member) if member else None


@dataclass(frozen=True)
class Part:
    package: Package
    name: str

    def data(self) -> bytes:
        return self.package.archive.read(self.name)

    def parse(self) -> Node:
        return etree.fromstring(self._xml(), _PARSER)

    @cached_property
    def root(self) -> Node:
        """For parts that are consulted again and again."""
        return self.parse()

    def stream(self, parent: str, *tags: str) -> Iterator[Node]:
        """The children of `parent`, each dropped after use. `tags` are those that come often."""
        events = etree.iterparse(
            BytesIO(self._xml()), tag=(parent, *tags), resolve_entities=False, huge_tree=True
        )
        for _, node in events:
            if node.tag == parent:
                yield from node
            elif (holder := node.getparent()) is not None and holder.tag == parent:
                earlier = list(node.itersiblings(preceding=True))
                for child in (*reversed(earlier), node):
                    yield child
                    child.clear()
                    holder.remove(child)

    def scan(self, *names: str) -> Iterator[Node]:
        """The elements with these names in a part too big for memory, each dropped after use."""
        tags = [f"{{*}}{name}" for name in names]
        with self.package.archive.open(self.name) as file:
            for _, node in etree.iterparse(file, tag=tags, resolve_entities=False):
                yield node
                node.clear()
                if (parent := node.getparent()) is not None and node.getprevious() is not None:
                    del parent[0]

    def target(self, relationship_id: str | None) -> "Part | None":
        return self._relationships.get(relationship_id or "", ("", None))[1]

    def first(self, kind: str) -> "Part | None":
        return next(iter(self.related(kind)), None)

    def related(self, kind: str) -> list["Part"]:
        return [part for found, part in self._relationships.values() if part and found == kind]

    @cached_property
    def _relationships(self) -> dict[str, tuple[str, "Part | None"]]:
        folder, name = posixpath.split(self.name.replace("\\", "/"))
        listing = self.package.part(f"{folder}/_rels/{name}.rels")
        found = {}
        for entry in listing.parse() if listing else ():
            path = posixpath.normpath(posixpath.join("/", folder, entry.get("Target", "")))
            part = None if entry.get("TargetMode") == "External" else self.package.part(path)
            found[entry.get("Id", "")] = (posixpath.basename(entry.get("Type", "")), part)
        return found

    def _xml(self) -> bytes:
        """Strict Open XML differs, in all that is read here, only by its namespaces."""
        data = self.data()
        if b"purl.oclc.org" not in data:
            return data
        return _STRICT_NAMESPACE.sub(_SCHEMAS.encode() + rb"\1/2006/", data)


def name_of(node: Node) -> str:
    return str(node.tag).rpartition("}")[2]


def attribute(node: Node | None, path: str, name: str = "val") -> str | None:
    """An attribute of the first node at a path such as `pPr/buAutoNum`, in whatever namespace."""
    found = find(node, path)
    if found is None:
        return None
    return found.get(name, found.get(str(found.tag).removesuffix(name_of(found)) + name))


def find(node: Node | None, path: str) -> Node | None:
    return None if node is None else node.find(_in_any_namespace(path))


def find_all(node: Node | None, path: str) -> list[Node]:
    return [] if node is None else node.findall(_in_any_namespace(path))


@cache
def _in_any_namespace(path: str) -> str:
    return re.sub(r"(^|/)(?=\w)", r"\1{*}", path)


def is_on(value: str | None) -> bool:
    return value is not None and value not in _FALSE


def is_set(switch: Node | None) -> bool:
    """Whether an element such as `<w:titlePg/>` is present, and not turned off by its value."""
    return switch is not None and is_on(switch.get(W + "val", "1"))


def to_int(value: str | None, default: int = 0) -> int:
    """Parse a whole number from the file. Some programs write one as `2.0`."""
    if not value:
        return default
    try:
        return int(value) if value.isdigit() else int(float(value))
    except (ValueError, OverflowError) as error:
        raise corrupt("a value that must be a number is not one") from error


def chosen(alternatives: Node) -> Node:
    """Of content that is stored twice, what a current Office shows. Ink is read as its picture."""
    is_drawn = any(find(alternatives, f".//{n}") is not None for n in ("contentPart", "model3d"))
    return alternatives[-1 if is_drawn else 0] if len(alternatives) else alternatives
