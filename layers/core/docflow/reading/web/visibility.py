"""Apply the rule for hidden content to a page.

A node that its style hides is read after all if a click opens it, if it fades in, or under
`hidden=keep`. Of a text that is given once for the eye and once for screen readers, one is read.
"""

import re
from dataclasses import dataclass
from enum import Enum, auto

from selectolax.lexbor import LexborNode as Node

from docflow.reading.web import dom
from docflow.reading.web.computed_style import ComputedStyle
from docflow.reading.web.controls import is_check_box
from docflow.reading.web.default_styles import INVISIBLE_TAGS
from docflow.reading.web.paint import Hiding, has_background, is_faded, is_out_of_flow
from docflow.reading.web.resolver import StyleResolver
from docflow.reading.web.resources import PageResources
from docflow.reading.web.widgets import Widgets

_MAX_LABEL_WORDS = 8
_LABELLED_TAGS = frozenset(
    "a button label legend caption summary th nav h1 h2 h3 h4 h5 h6".split()  # noqa: SIM905
)
_NEAR = 5
"""How many nodes, from one upward, count as its surroundings."""
_OF_OPACITY = re.compile(r"opacity|all|^[\d.]")
_PICTURES = "img, picture, video, canvas, svg"


class Medium(Enum):
    """What a page is a part of."""

    SITE = auto()
    BOOK = auto()
    MAIL = auto()
    DOCUMENT = auto()
    """Another format that is converted to HTML. Like a mail, it has no margins."""


@dataclass(frozen=True)
class Viewer:
    """How a page is looked at."""

    keeps_hidden: bool
    medium: Medium

    @property
    def is_mail(self) -> bool:
        """Whether it is in a mail program, which runs no script and loads no outside sheet."""
        return self.medium is Medium.MAIL


class Visibility:
    """Decides which nodes of one page are read, and with which style."""

    def __init__(self, page: dom.Page, resources: PageResources, viewer: Viewer) -> None:
        sheets, lacks_sheet = resources.stylesheets(page)
        self.styles = StyleResolver(page, sheets, lacks_sheet and not viewer.is_mail)
        self._resources = resources
        self._viewer = viewer
        self._widgets = Widgets(page.root)
        self._has_backdrop: dict[int, bool] = {}

    def resolve(self, node: Node, parent: ComputedStyle) -> ComputedStyle | None:
        """Return the node's style, or None if it is left out with all that is in it."""
        if not node.is_element_node:
            return None
        style = self.styles.style(node, parent)
        if style.tag in INVISIBLE_TAGS:
            return None
        if style.hides_text and _starts_hiding(style, parent):
            return self._resolve_hidden(node, style, parent)
        return None if style.is_decoration and self._is_spelled_out(node, parent) else style

    def _resolve_hidden(
        self, node: Node, style: ComputedStyle, parent: ComputedStyle
    ) -> ComputedStyle | None:
        if style.hiding is Hiding.REMOVED and not dom.has_content(node):
            return None
        is_for_screen_readers = style.hiding is Hiding.CLIPPED or _is_faded_copy(style)
        if is_for_screen_readers and _stands_in(node):
            return self.styles.revealed(node, style, parent)
        if is_for_screen_readers and _twins(node):
            return None
        if self._viewer.keeps_hidden or self._is_seen(node, style, parent):
            return self.styles.revealed(node, style, parent)
        if style.hiding in (None, Hiding.TRANSPARENT):
            return style  # It keeps its place, as a cell must, and inner nodes may show again.
        if not (is_for_screen_readers and _is_label(node)):
            self._resources.leave_out(node)
        return None

    def _is_seen(self, node: Node, style: ComputedStyle, parent: ComputedStyle) -> bool:
        """Whether a reader gets to see a node that its style hides as the page is loaded."""
        paint, runs_scripts = style.inherited.paint, not self._viewer.is_mail
        if node.tag in ("html", "body") and paint.hides_box:
            return True  # It waits for a script or a font.
        if node.tag == "input" and is_check_box(node):
            # Its label draws the box in its place, unless it is there to switch tabs.
            is_in_form = any(outer.tag in ("label", "form") for outer in dom.lineage(node, _NEAR))
            return (is_in_form and "name" in node.attrs) or style.display != "none"
        if node.tag == "a" and node.text().strip() and not dom.has_words(node):
            return False  # The ¶ that appears beside a heading is no part of it.
        if style.hiding is Hiding.IN_OUTLOOK and not paint.is_too_small:
            return _follows_conditional_comment(node)
        states = self.styles.other_states(node, parent, runs_scripts)
        if any(not _starts_hiding(state, parent) for state in states):
            return True
        if not paint.hides_box:
            return not paint.is_too_small and self._lies_on_backdrop(node, parent)
        return runs_scripts and (_fades_in(style) or self._widgets.opens(node))

    def _lies_on_backdrop(self, node: Node, parent: ComputedStyle) -> bool:
        """Whether boxes nearby lie over each other, so that the background is not certain."""
        for outer in dom.lineage(node, _NEAR):
            if outer.mem_id not in self._has_backdrop:
                self._has_backdrop[outer.mem_id] = self._holds_backdrop(outer, parent)
            if self._has_backdrop[outer.mem_id]:
                return True
        return False

    def _holds_backdrop(self, node: Node, parent: ComputedStyle) -> bool:
        boxes = [(each, self.styles.style(each, parent).declared) for each in dom.elements(node)]
        placed = [(each, declared) for each, declared in boxes if is_out_of_flow(declared)]
        if node.tag == "body":  # Here most such boxes are bars and dialogs, which lie in front.
            return any(
                each.css_matches(_PICTURES) and not dom.has_words(each) for each, _ in placed
            )
        is_painted = any(has_background(declared) for _, declared in placed)
        return is_painted or (bool(placed) and node.css_matches(_PICTURES))

    def _is_spelled_out(self, node: Node, parent: ComputedStyle) -> bool:
        """Whether a neighbour gives the same to screen readers in full: `$12.99` for `$12 99`."""
        styles = (self.styles.style(twin, parent) for twin in _twins(node))
        return any(style.hiding is Hiding.CLIPPED or _is_faded_copy(style) for style in styles)


def _starts_hiding(style: ComputedStyle, parent: ComputedStyle) -> bool:
    """Whether the node hides its text in a way that its parent does not."""
    ways = zip(style.inherited.paint.hidings, parent.inherited.paint.hidings, strict=True)
    return style.hiding is not None or any(own and not outer for own, outer in ways)


def _is_faded_copy(style: ComputedStyle) -> bool:
    return style.hiding is Hiding.TRANSPARENT and is_out_of_flow(style.declared)


def _fades_in(style: ComputedStyle) -> bool:
    """Whether a box with no opacity is ready for a script to bring it in as the page scrolls."""
    declared = style.declared
    is_ready = declared.get("transform", "none") != "none" or any(
        _OF_OPACITY.search(declared.get(name, "")) for name in ("transition", "will-change")
    )
    is_waiting = style.hiding is Hiding.TRANSPARENT and is_faded(declared)
    return is_waiting and is_ready


def _follows_conditional_comment(node: Node) -> bool:
    """Whether Outlook is given its own copy in a comment, and other programs show this one."""
    before = dom.sibling(node, "prev")
    return before is not None and (before.comment_content or "").startswith("[if")


def _is_decoration(node: Node) -> bool:
    return node.attrs.get("aria-hidden") == "true"


def _twins(node: Node) -> list[Node]:
    """Return the neighbours that have the same letters and digits as the node."""
    neighbours = dom.neighbours(node)
    letters = dom.letters(node) if neighbours else ""
    return [each for each in neighbours if letters and dom.letters(each) == letters]


def _stands_in(node: Node) -> bool:
    """Whether text for screen readers is read in the place of its drawn twin, or of a lone icon."""
    if any(map(_is_decoration, _twins(node))):
        return True
    return _is_short(node) and any(
        _is_decoration(icon) and not icon.text().strip() and dom.are_alone(node, icon)
        for icon in dom.neighbours(node)
    )


def _is_label(node: Node) -> bool:
    """Whether it is a few words that name a control, a heading, a region or an icon."""
    return _is_short(node) and (
        any(map(_is_decoration, dom.neighbours(node)))
        or any(outer.tag in _LABELLED_TAGS for outer in dom.lineage(node, _NEAR))
    )


def _is_short(node: Node) -> bool:
    return len(node.text().split()) <= _MAX_LABEL_WORDS
