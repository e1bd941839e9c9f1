"""Recognise the hidden parts of a page that a click opens: tabs, accordions, menus and dialogs.

No script is run. A part opens if its markup says so, if a control or a script names it, or if it
follows the control that would toggle it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import islice
from string import digits

from selectolax.lexbor import LexborNode as Node
from selectolax.lexbor import SelectolaxError

from docflow.reading.web import dom

_ROLES = """tabpanel menu menubar dialog alertdialog listbox tooltip group doc-footnote doc-endnote
    doc-endnotes"""
_DIALOG = "dialog, [role=dialog], [role=alertdialog]"
_WIDGETS = ", ".join(
    [
        *(f"[role={role}]" for role in _ROLES.split()),
        "dialog, [popover], [role=region][aria-labelledby], [aria-roledescription], nav li > ul",
        r"[epub\:type*=note], [x-show], [v-show], [ng-show], [v-cloak], [x-cloak]",
        "[data-aos], [data-w-id], [data-parent], [data-bs-parent], [data-tab], [data-tab-content]",
        "[data-state=closed], [data-state=inactive], .tab-content > div, .tabs > :is(div, section)",
        ":is([role=tree], [role=treegrid]) :is([role=treeitem], [role=row])",
    ]
)
_WIDGET_NAME = re.compile(
    r"(?<![a-z])(?:tabs?(?:bed)?[-_]*(?:pane|panel|content|body|page|item|block|\d+|$)|accordion"
    r"|collaps(?:e|ed|ible)|drop-?down|sub-?(?:menu|nav)|mega-?menu|modal|dialog|pop-?(?:up|over)"
    r"|tooltip|carousel|slick|owl|toast|slide[rs]?|slideshow|swiper|off-?canvas|drawer|lightbox|spoiler|flyout"
    r"|expandable|(?:read|show)[-_]?more|faq[-_]*(?:a|answer|body|content)|wow|elementor-invisible)"
    r"(?:text|content|item|body|panel)?(?![a-z])"
)
_TOGGLE = "[aria-expanded], [onclick], [data-toggle], [data-bs-toggle], a[href^='javascript:']"
_TOGGLE_NAME = re.compile(r"accordion|collapsible|toggle|expander|dropbtn|faq[-_]*q|question")
_SHOW_MORE = re.compile(r"(?i)(?:show|expand|reveal|(?:read |see |view )?more)\b.{0,30}")
_ID_LISTS = ("aria-controls", "aria-owns", "popovertarget", "commandfor")
_TARGET_ATTRIBUTE = re.compile(r"data-.*(?:target|toggle|tab|open|modal|panel|controls|show).*")
_SELECTOR_PART = re.compile(r"[#.][\w-]+")
_SUBJECT_PART = re.compile(r"[#.][\w-]++(?![^,]*[ >][^, ])")
_STRING = re.compile(r"""(ClassName\(\s*)?["'`]([\w #.,>-]{1,200})(?=["'`$])""")
_GLOBAL_ID = re.compile(r"\b(\w+)\.(?:hidden|style|classList|showModal)\b")
_SHOWN_ONE = ".active, .is-active, .current, .selected, .show, .open, .is-open"
_QUERY = re.compile(r"""(?:querySelector(?:All)?|TagName|\$|jQuery)\(\s*(["'`])(.{1,100}?)\1""")
_NAMELESS_SUBJECT = re.compile(r"(?:[ >+~]\w+|\]|^(?!div|span|[ap]$)\w+)$")
_MAX_QUERIES = 50
_SECTIONS = "section, details, table, li, nav, :is(p, div) + :is(p, div), [hidden]"
_SIBLING_LOOKUP = re.compile(r"nextElementSibling|nextSibling|\.next(?:Until)?\(")
_WORD_BOUNDARY = re.compile("(?<=[a-z])(?=[A-Z])")


class Widgets:
    """The parts of one page that its scripts or the browser itself would open."""

    def __init__(self, root: Node) -> None:
        self._root = root

    def opens(self, node: Node) -> bool:
        """Whether a click would show this hidden node."""
        first_child = next((child for child in node.iter() if child.is_element_node), None)
        return (
            node.mem_id in self._widgets
            or any(map(_WIDGET_NAME.search, _words(node)))
            or self._is_named(node)
            or self._follows_toggle(node)
            or _kind(node) in self._kinds_with_one_shown
            or (first_child is not None and first_child.mem_id in self._dialogs)
        )

    def _follows_toggle(self, node: Node) -> bool:
        before = dom.neighbour(node, "prev")
        if before is None or any(inner.css_matches(_SECTIONS) for inner in dom.elements(before)):
            return False
        return (
            any(map(_toggles_what_follows, before.css(_TOGGLE)))
            or any(map(_TOGGLE_NAME.search, _words(before)))
            or (self._scripts_use_siblings and any(map(self._is_named, before.css("*"))))
        )

    def _is_named(self, node: Node) -> bool:
        return node.mem_id in self._looked_up or not self._targets.isdisjoint(_names(node))

    @cached_property
    def _looked_up(self) -> set[int]:
        """The nodes that scripts select by their tag or an attribute, as in `.faq dd`."""
        queries = dict.fromkeys(query for _, query in _QUERY.findall(self._script))
        found: set[int] = set()
        for query in islice(filter(_NAMELESS_SUBJECT.search, queries), _MAX_QUERIES):
            with suppress(SelectolaxError):
                found.update(node.mem_id for node in self._root.css(query))
        return found

    @cached_property
    def _widgets(self) -> set[int]:
        controls = self._root.css(":is(button, [role=tab], [aria-expanded])[id]")
        control_ids = {control.id for control in controls}
        labelled = self._root.css("[aria-labelledby]")
        panels = [node for node in labelled if node.attrs.get("aria-labelledby") in control_ids]
        return {
            node.mem_id for node in (*self._root.css(_WIDGETS), *panels, *self._beside_show_more())
        }

    def _beside_show_more(self) -> Iterator[Node]:
        """Yield what stands just before and just after each button such as "Show more"."""
        for button in self._root.css("button, [role=button], [onclick], a[href='#']"):
            if _SHOW_MORE.fullmatch(button.text().strip()):
                for side in dom.SIDES:
                    outer = (node for node in dom.lineage(button, 3) if dom.sibling(node, side))
                    if (edge := next(outer, None)) and (beside := dom.neighbour(edge, side)):
                        yield beside

    @cached_property
    def _kinds_with_one_shown(self) -> set[tuple[int, str] | None]:
        """The kinds of siblings of which one is marked as the one on show."""
        shown = (node for node in self._root.css(_SHOWN_ONE) if " " in (node.attrs["class"] or ""))
        return set(map(_kind, shown)) - {None}

    @cached_property
    def _dialogs(self) -> set[int]:
        return {node.mem_id for node in self._root.css(_DIALOG)}

    @cached_property
    def _script(self) -> str:
        return "\n".join(node.text() for node in self._root.css("script:not([type*=json])"))

    @cached_property
    def _scripts_use_siblings(self) -> bool:
        return bool(_SIBLING_LOOKUP.search(self._script))

    @cached_property
    def _targets(self) -> set[str]:
        """Each `#id` and `.class` that a control or a script names."""
        return _named_in_script(self._script).union(*map(_named_by_attributes, self._root.css("*")))


def _names(node: Node) -> list[str]:
    classes = (node.attrs.get("class") or "").split()
    # A script often adds a number to the stem of an id.
    ids = [node.id, node.id.rstrip(digits)] if node.id else []
    return [*(f".{name}" for name in classes), *(f"#{name}" for name in ids if name)]


def _kind(node: Node) -> tuple[int, str] | None:
    """Return the node's parent and first class, which it shares with siblings of its kind."""
    classes = (node.attrs.get("class") or "").split()
    return (node.parent.mem_id, classes[0]) if node.parent and classes else None


def _words(node: Node) -> list[str]:
    return [_WORD_BOUNDARY.sub("-", name).lower() for name in _names(node)]


def _toggles_what_follows(control: Node) -> bool:
    return "this" in (control.attrs.get("onclick") or "") or not _named_by_attributes(control)


def _named_by_attributes(node: Node) -> set[str]:
    names: set[str] = set()
    for attribute, value in node.attributes.items():
        if not value:
            continue
        if attribute.startswith(("on", "@", "x-on")) or value.startswith("javascript:"):
            names |= _named_in_script(value)
        elif attribute in _ID_LISTS or _TARGET_ATTRIBUTE.fullmatch(attribute):
            names.update(_SELECTOR_PART.findall(value) or (f"#{each}" for each in value.split()))
        elif value.startswith("#") and attribute.startswith(("href", "data-")):
            names.add(value)
        elif attribute.startswith("data-") and node.tag in ("button", "a", "li", "option"):
            names.add(f"#{value}")
    return names


def _named_in_script(script: str) -> set[str]:
    """Return what a script's strings could select. A bare word is an id, unless it is looked up."""
    names = {f"#{name}" for name in _GLOBAL_ID.findall(script)}
    for by_class, text in _STRING.findall(script):
        names.update(_SUBJECT_PART.findall(text) or [f"{'.' if by_class else '#'}{text}"])
    return names
