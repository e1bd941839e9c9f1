"""Content controls that are bound to data. Word shows the data, whatever the control stores.

The two differ when a program fills in a template by replacing only the data.
"""

import re
from contextlib import suppress
from functools import cached_property

from lxml import etree

from docflow.model.errors import Rejected
from docflow.reading.ooxml.nodes import Node, W, attribute, find, find_all
from docflow.reading.ooxml.package import Part

_PREFIX = re.compile(r"""xmlns:(\w+)=['"]([^'"]+)""")


class Bindings:
    def __init__(self, main: Part) -> None:
        self._main = main

    def newer_value(self, control: Node) -> str | None:
        """For a control of plain text. The others format their data, or hold more than text."""
        binding = find(control, "sdtPr/dataBinding")
        if binding is None or find(control, "sdtPr/text") is None:
            return None
        value = self._value(binding)
        stored = "".join(text.text or "" for text in find_all(control, "sdtContent//t"))
        is_under_review = any(find(control, f".//{edit}") is not None for edit in ("ins", "del"))
        is_same = "".join(value.split()) in ("", "".join(stored.split()))
        return None if is_same or is_under_review else value

    def _value(self, binding: Node) -> str:
        store = self._stores.get(binding.get(W + "storeItemID", "").upper())
        prefixes = dict(_PREFIX.findall(binding.get(W + "prefixMappings", "")))
        if store is not None:
            with suppress(etree.XPathError):
                return str(store.xpath(f"string({binding.get(W + 'xpath')})", namespaces=prefixes))
        return ""

    @cached_property
    def _stores(self) -> dict[str, Node]:
        stores = {}
        for part in self._main.related("customXml"):
            for properties in part.related("customXmlProps"):
                with suppress(Rejected):
                    identifier = attribute(properties.parse(), ".", "itemID") or ""
                    stores[identifier.upper()] = part.parse()
        return stores
