"""Open an Office file's zip archive, and find its parts through their relationships.

Content types are never consulted, so templates, slide shows and macro-enabled files read like
ordinary ones. Only members of the archive are opened, never the target of an external link.
A damaged archive or part raises `corrupt`.
"""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property
from typing import IO, Any, NamedTuple, Self
from urllib.parse import unquote
from zipfile import ZipFile

from lxml import etree

from docflow.model.errors import corrupt
from docflow.reading.ooxml.nodes import SCHEMAS, Node
from docflow.reading.source import Source, corrupt_on_error

BAD_ARCHIVE = "its zip archive cannot be unpacked"
BAD_XML = "its XML is not well-formed"
_BAD_PART = "one of its parts cannot be read"
_STRICT_NAMESPACE = re.compile(rb'(?<==["\'])http://purl\.oclc\.org/ooxml/(\w+)/')
_PARSER_OPTIONS: dict[str, Any] = {
    "resolve_entities": False,
    "huge_tree": True,
    "remove_comments": True,
}
_PARSER: etree.XMLParser = etree.XMLParser(**_PARSER_OPTIONS)
_CHUNK_BYTES = 2**16


class Package:
    """The open zip archive of an OOXML or OpenDocument file. Use it in a `with` statement."""

    def __init__(self, source: Source) -> None:
        self.source = source
        with corrupt_on_error(BAD_ARCHIVE):
            self.archive = ZipFile(source.path)
        # Some Windows programs write the names with backslashes.
        for member in self.archive.infolist():
            member.filename = member.filename.replace("\\", "/")
        self.archive.NameToInfo = {member.filename: member for member in self.archive.infolist()}
        self._members = {unquote(name).lower(): name for name in self.archive.namelist()}
        self.get = cache(self._get)
        """Returns the part with a name, in any letter case, or None."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.archive.close()

    def main_part(self) -> "Part":
        """Return the document, presentation or workbook part."""
        if main := Part(self, "").first("officeDocument"):
            return main
        raise corrupt("its main part is missing")

    def _get(self, name: str) -> "Part | None":
        member = self._members.get(unquote(name).lstrip("/").lower())
        return Part(self, member) if member else None


class _Relationship(NamedTuple):
    kind: str = ""
    part: "Part | None" = None
    address: str | None = None


@dataclass(frozen=True)
class Part:
    """One member of a package."""

    package: Package
    name: str

    def read(self) -> bytes:
        """Return the part's bytes."""
        with corrupt_on_error(BAD_ARCHIVE):
            return self.package.archive.read(self.name)

    def parse(self) -> Node:
        """Parse the whole part, and return its root."""
        xml = self._read_xml()
        with corrupt_on_error(BAD_XML):
            return etree.fromstring(xml, _PARSER)

    @cached_property
    def root(self) -> Node:
        """The parsed part, kept in memory for a part that is consulted often."""
        return self.parse()

    def stream(self, parent: str) -> Iterator[Node]:
        """Yield the children of the first element with this tag, and free them after use."""
        xml, holder = self._read_xml(), None
        parser = etree.XMLPullParser(["start"], tag=parent, **_PARSER_OPTIONS)
        for start in range(0, len(xml), _CHUNK_BYTES):
            with corrupt_on_error(_BAD_PART):
                parser.feed(xml[start : start + _CHUNK_BYTES])
            holder = next((node for _, node in parser.read_events() if holder is None), holder)
            if holder is not None:  # Its last child may not be whole yet.
                yield from holder[:-1]
                del holder[:-1]
        with corrupt_on_error(_BAD_PART):
            parser.close()
        yield from () if holder is None else holder

    def scan(self, *names: str) -> Iterator[Node]:
        """Yield the elements with these local names, from a part that may not fit in memory."""
        with corrupt_on_error(BAD_ARCHIVE):
            file = self.package.archive.open(self.name)
        with file:
            for node in _iterparse(file, [f"{{*}}{name}" for name in names]):
                yield node
                node.clear()
                if (parent := node.getparent()) is not None and node.getprevious() is not None:
                    del parent[0]

    def target(self, relationship_id: str | None) -> "Part | None":
        """Return the part that a relationship points to, unless it is external or missing."""
        return self._relationships.get(relationship_id or "", _Relationship()).part

    def address(self, relationship_id: str | None) -> str | None:
        """Return the address that a relationship points to, if it is external."""
        return self._relationships.get(relationship_id or "", _Relationship()).address

    def related(self, kind: str) -> list["Part"]:
        """Return the related parts of one kind: the last word of the relationship's type."""
        return [part for found, part, _ in self._relationships.values() if part and found == kind]

    def first(self, kind: str) -> "Part | None":
        """Return the first related part of one kind."""
        return next(iter(self.related(kind)), None)

    @cached_property
    def _relationships(self) -> dict[str, _Relationship]:
        folder, name = posixpath.split(self.name)
        listing = self.package.get(f"{folder}/_rels/{name}.rels")
        found = {}
        for entry in listing.parse() if listing else ():
            kind = posixpath.basename(entry.get("Type", ""))
            target = entry.get("Target", "").replace("\\", "/")
            if entry.get("TargetMode") == "External":
                found[entry.get("Id", "")] = _Relationship(kind, address=target)
            else:
                path = posixpath.normpath(posixpath.join("/", folder, target))
                found[entry.get("Id", "")] = _Relationship(kind, self.package.get(path))
        return found

    def _read_xml(self) -> bytes:
        """Return the part's XML, with Strict Open XML's namespaces changed to the usual ones."""
        data = self.read()
        if b"purl.oclc.org" not in data:
            return data
        return _STRICT_NAMESPACE.sub(SCHEMAS.encode() + rb"\1/2006/", data)


def link_target(address: str | None, anchor: str | None) -> str | None:
    """Join the two halves of a link, which Office stores apart. One within the file has none."""
    return f"{address.partition('#')[0]}#{anchor}" if address and anchor else address or None


def _iterparse(file: IO[bytes], tags: list[str]) -> Iterator[Node]:
    # An exception in the caller's loop does not enter a generator, so only the parser is guarded.
    with corrupt_on_error(_BAD_PART):
        for _, node in etree.iterparse(file, tag=tags, resolve_entities=False):
            yield node
