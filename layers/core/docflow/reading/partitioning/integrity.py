"""Find the damage in an Office file or an EPUB that stops unstructured and not docflow's readers.

Those open only the parts that they need, and warn of a missing one. unstructured's libraries load
every part, and raise at the first that is missing or malformed.
"""

import posixpath

from docflow.model.errors import Rejected
from docflow.reading.ooxml.nodes import R, local_name
from docflow.reading.ooxml.package import Package, Part
from docflow.reading.source import Source

_XML_SUFFIXES = (".xml", ".rels", ".opf")
_ALWAYS_LINKED = ("sld", "sldLayout")
"""A slide has a relationship to its layout, and that to its master, though no attribute says so."""


def check_archive(source: Source) -> None:
    """Raise `corrupt` if any member is unreadable, is malformed XML, or refers to a missing one."""
    with Package(source) as package:
        try:
            is_whole = all(_is_whole(Part(package, name)) for name in package.archive.namelist())
        except Rejected:
            is_whole = False
    if not is_whole:
        raise Rejected(
            "corrupt",
            "A part of the file is damaged or missing, so unstructured cannot read it. Save a new "
            "copy and upload that, or set the reader option to native to read the rest.",
        )


def _is_whole(part: Part) -> bool:
    """Whether all that the part refers to exists. Raise `corrupt` if it cannot itself be read."""
    if not part.name.endswith(_XML_SUFFIXES):
        part.read()
        return True
    root, (folder, name) = part.parse(), posixpath.split(part.name.replace("\\", "/"))
    if name.endswith(".rels"):
        folder = posixpath.dirname(folder)  # Targets are relative to the parent of `_rels`.
        targets = [link.get("Target", "") for link in root if link.get("TargetMode") != "External"]
    elif name.endswith(".opf"):
        targets = [item.get("href", "") for item in root.iter("{*}item")]
    else:
        has_links = any(key.startswith(R) for node in root.iter("*") for key in node.attrib)
        targets = [f"_rels/{name}.rels"] if has_links or local_name(root) in _ALWAYS_LINKED else []
    inside = (target for target in targets if ":" not in target and not target.startswith("#"))
    return all(part.package.get(posixpath.normpath(posixpath.join(folder, t))) for t in inside)
