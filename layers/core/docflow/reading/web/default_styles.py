"""The styles that a browser gives to tags and to old presentational attributes."""

import re
from collections.abc import Iterator, Mapping

from docflow.reading.web.declarations import UNKNOWN

BLOCK_TAGS = frozenset(
    """address article aside blockquote body caption center dd details dialog div dl dt fieldset
    figcaption figure footer form h1 h2 h3 h4 h5 h6 header hgroup hr legend li listing main menu
    nav ol p pre search section summary table tbody td text textarea tfoot th thead tr ul
    xmp""".split()  # noqa: SIM905
)
INVISIBLE_TAGS = frozenset(
    """-comment annotation annotation-xml datalist defs desc head ix:header metadata noembed
    noframes rp script style symbol title xml""".split()  # noqa: SIM905
)
SVG_TAGS = ("svg", "g", "text", "tspan")

_TAG_STYLES = {
    " ".join(BLOCK_TAGS): {"display": "block"},
    "li": {"display": "list-item"},
    "table": {"display": "table"},
    "caption": {"display": "table-caption"},
    "thead": {"display": "table-header-group"},
    "tbody": {"display": "table-row-group"},
    "tfoot": {"display": "table-footer-group"},
    "tr": {"display": "table-row"},
    "td th": {"display": "table-cell"},
    "ol": {"list-style-type": "decimal"},
    "ul menu": {"list-style-type": "disc"},
    "b strong": {"font-weight": "bold"},
    "i em cite dfn var": {"font-style": "italic"},
    "s strike": {"text-decoration": "line-through"},
    "bdo": {"unicode-bidi": "bidi-override"},
    "textarea": {"white-space": "pre-wrap"},
    "mark": {"color": "black", "background-color": "yellow"},
    "button input select textarea dialog svg": {"color": UNKNOWN, "background-color": UNKNOWN},
    "button input select textarea svg": {"font-size": "medium"},
}
DEFAULTS: dict[str, dict[str, str]] = {}
"""The declarations for each tag."""
for _tags, _declared in _TAG_STYLES.items():
    for _tag in _tags.split():
        DEFAULTS.setdefault(_tag, {}).update(_declared)

_TAGS_WITH_BGCOLOR = "body marquee table colgroup col thead tbody tfoot tr td th".split()  # noqa: SIM905
_PROPERTY_OF_ATTRIBUTE = {
    ("font", "face"): "font-family",
    ("font", "color"): "color",
    ("body", "text"): "color",
    **{(tag, "bgcolor"): "background-color" for tag in _TAGS_WITH_BGCOLOR},
    ("bdo", "dir"): "direction",
    **{(tag, "type"): "list-style-type" for tag in ("ol", "ul", "li")},
    **{(tag, name): name for tag in SVG_TAGS for name in ("display", "opacity", "visibility")},
    # These are no properties of CSS, but nodes that share a style share them too.
    **{("", name): name for name in ("aria-hidden", "role", "colspan", "rowspan")},
    **{("", f"aria-{name}"): name for name in ("colspan", "rowspan")},
}
"""By the tag, which is "" for any, and the attribute."""
_DECLARATION_OF_ATTRIBUTE = {
    ("", "hidden"): ("display", "none"),
    ("", "background"): ("background-image", "url()"),
    ("a", "href"): ("color", UNKNOWN),
    ("font", "size"): ("font-size", "medium"),
}
"""For the attributes whose value does not matter."""
PRESENTATIONAL_ATTRIBUTES = frozenset(
    name for _, name in (*_PROPERTY_OF_ATTRIBUTE, *_DECLARATION_OF_ATTRIBUTE)
)
_LIST_TYPES = {"1": "decimal", "a": "lower-alpha", "A": "upper-alpha"}
_LIST_TYPES |= {"i": "lower-roman", "I": "upper-roman"}
_BARE_HEX = re.compile("[0-9a-f]{6}")


def attribute_styles(tag: str, attributes: Mapping[str, str | None]) -> Iterator[tuple[str, str]]:
    """Yield the declarations that a node's attributes stand for. Any rule overrides them."""
    for name in PRESENTATIONAL_ATTRIBUTES.intersection(attributes):
        typed = (attributes[name] or "").strip()
        value = _LIST_TYPES.get(typed, typed.lower()) if name == "type" else typed.lower()
        for key in ((tag, name), ("", name)):
            # `hidden="until-found"` is a folded section, like a closed `<details>`.
            if key in _DECLARATION_OF_ATTRIBUTE and value != "until-found":
                yield _DECLARATION_OF_ATTRIBUTE[key]
            elif key in _PROPERTY_OF_ATTRIBUTE and value:
                yield _PROPERTY_OF_ATTRIBUTE[key], "#" * bool(_BARE_HEX.fullmatch(value)) + value
