"""Look up elements and attributes in Office XML, whatever their namespace, and parse values."""

import math
import re
from functools import cache, lru_cache

from lxml import etree

from docflow.model.errors import corrupt

Node = etree._Element

SCHEMAS = "http://schemas.openxmlformats.org/"
R = f"{{{SCHEMAS}officeDocument/2006/relationships}}"
"""The namespace `r:`, as the prefix of an lxml name. `W` is the same for Word's `w:`."""
W = f"{{{SCHEMAS}wordprocessingml/2006/main}}"

NOT_A_NUMBER = "a value that must be a number is not one"
_FALSE = ("0", "false", "off")


def local_name(node: Node) -> str:
    """Return an element's tag without its namespace."""
    return _without_namespace(str(node.tag))


@lru_cache(1024)
def _without_namespace(tag: str) -> str:
    return tag.rpartition("}")[2]


def find(node: Node | None, path: str) -> Node | None:
    """Return the first element at a path such as `pPr/buAutoNum`."""
    return None if node is None else node.find(_in_any_namespace(path))


def first_child(node: Node | None, tag: str) -> Node | None:
    """Return the first child with this full tag. It is several times quicker than `find`."""
    for child in () if node is None else node[:]:
        if child.tag == tag:
            return child
    return None


def find_all(node: Node | None, path: str) -> list[Node]:
    """Return every element at a path."""
    return [] if node is None else node.findall(_in_any_namespace(path))


def attribute(node: Node | None, path: str, name: str = "val") -> str | None:
    """Return an attribute of the first element at a path. It may have the element's namespace."""
    found = find(node, path)
    if found is None:
        return None
    return found.get(name, found.get(str(found.tag).removesuffix(local_name(found)) + name))


@cache
def _in_any_namespace(path: str) -> str:
    return re.sub(r"(^|/)(?=\w)", r"\1{*}", path)


def select_alternative(alternatives: Node) -> Node:
    """Return the branch of an `mc:AlternateContent` that a current Office shows.

    For ink and 3D models it returns the fallback, which is a picture of them.
    """
    is_drawn = any(find(alternatives, f".//{n}") is not None for n in ("contentPart", "model3d"))
    return alternatives[-1 if is_drawn else 0] if len(alternatives) else alternatives


def is_on(value: str | None) -> bool:
    """Whether a boolean attribute is present and true."""
    return value is not None and value not in _FALSE


def is_set(switch: Node | None) -> bool:
    """Whether an element such as `<w:titlePg/>` is present, and not turned off by its value."""
    return switch is not None and is_on(switch.get(W + "val", "1"))


def to_int(value: str | None, default: int = 0) -> int:
    """Parse a whole number from the file, or raise `corrupt`. Some programs write one as `2.0`."""
    try:
        return int(value) if value else default
    except ValueError:
        return int(to_float(value))


def to_float(value: str | None) -> float:
    """Parse a finite number from the file, or raise `corrupt`. A missing value is 0."""
    try:
        number = float(value or 0)
    except ValueError as error:
        raise corrupt(NOT_A_NUMBER) from error
    if not math.isfinite(number):
        raise corrupt(NOT_A_NUMBER)
    return number


def to_character(value: str | None) -> str:
    """Parse a hexadecimal code point from the file, or raise `corrupt`. A control is a space."""
    try:
        return chr(max(int(value or "0", 16), ord(" ")))
    except (ValueError, OverflowError) as error:
        raise corrupt(NOT_A_NUMBER) from error
