"""Parse the CSS declarations that can change a page's text, and the values in them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

import tinycss2
from tinycss2.ast import Node as Token

WINDOW_WIDTH, WINDOW_HEIGHT = 1440, 900
DEFAULT_FONT_SIZE = 16.0
UNKNOWN = "unknown"
"""A value that hides nothing, as we assume of one set in a sheet that the file lacks."""

Declared = Mapping[str, str]
"""The value of each property that is set on a node."""


class Declaration(NamedTuple):
    """A property and its value, which is in lower case unless it may hold text or a name."""

    name: str
    value: str
    is_important: bool


_PROPERTIES = frozenset(
    """animation background-clip background-color background-image bottom box-shadow clip clip-path
    color color-scheme content content-visibility counter-increment counter-reset counter-set
    direction display filter flex-direction float font-family font-size font-style font-weight
    grid-area grid-auto-flow grid-template-columns height left list-style-type margin-left
    margin-right margin-top max-height max-width min-height mix-blend-mode mso-hide mso-list opacity
    overflow padding-bottom padding-left padding-right padding-top position quotes right scale
    text-decoration text-fill-color text-indent text-shadow text-stroke text-transform top transform
    transition unicode-bidi vertical-align visibility white-space width
    will-change""".split()  # noqa: SIM905
)
_ALIASES = {
    # Whoever reads one of these picks its part out of the whole value.
    "background": ("background-color", "background-image"),
    "list-style": ("list-style-type",),
    "animation-name": ("animation",),
    "text-decoration-line": ("text-decoration",),
    "text-stroke-width": ("text-stroke",),
    "white-space-collapse": ("white-space",),
    **dict.fromkeys(("overflow-x", "overflow-y"), ("overflow",)),
    **dict.fromkeys(("transition-property", "transition-duration"), ("transition",)),
    **dict.fromkeys(("grid-column", "grid-row", "grid-column-start"), ("grid-area",)),
    "flex-flow": ("flex-direction",),
}
_SHORTHANDS = ("font", "margin", "padding")
_KEEP_CASE = ("--", "content", "quotes", "counter-", "list-style")
_DISPLAY = re.compile(
    r"(?:-webkit-)?(?:none|block|inline|flex|grid|flow|table|list-item|contents|box|ruby|math"
    r"|inherit|initial|unset|revert)(?:[ -][a-z -]+)?|var\(.*"
)
_FONT = re.compile(
    r"(.*?)(?<!\S)(0|[\d.]+(?:[a-z]+|%)|[x-]*small|medium|[x-]*large)(?:\s*/\s*\S+)?\s(.+)"
)
_LENGTH = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:e\d+)?)([a-z%]*)")
_ORDINARY_VALUES = {
    **dict.fromkeys(
        ("width", "height"), re.compile(r"(?!100%)[1-9][\d.]*%|(?:[4-9]|[1-9]\d)[\d.]*[a-z]+")
    ),
    "margin-top": re.compile(r"[\d.]+[a-z]*"),
    **dict.fromkeys(("padding-top", "padding-bottom"), re.compile(r"0[a-z]*|[0-5](?:\.\d+)?p[xt]")),
    **dict.fromkeys(("left", "top"), re.compile(r"[0-3]?\d{1,3}(?:\.\d+)?p[xt]")),
    "text-indent": re.compile(r"-?\d\d?(?:\.\d+)?(?:p[xt]|%)?"),
    "font-size": re.compile(r"(?:[89]|1\d)(?:\.\d+)?p[xt]"),
}
"""Values that neither hide text nor set it apart. Taken as one, they make for fewer styles."""
_PIXELS = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78}
_PIXELS |= {"vw": WINDOW_WIDTH / 100, "vh": WINDOW_HEIGHT / 100}
_EMS = {"em": 1, "ex": 0.5, "ch": 0.5}
_VARIABLE = re.compile(r"var\(\s*(--[\w-]+)\s*(?:,((?:[^()]|\([^()]*\))*))?\)")
_MAX_SUBSTITUTIONS, _MAX_VALUE_CHARS = 8, 2000
VARIABLE_USE = re.compile(r"var\(\s*(--[\w-]+)")
BULK = re.compile(r";base64,[A-Za-z0-9+/=]+|(?<![0-9])[0-9]{4000,}")
"""Embedded fonts and pictures, which are most of a saved page's CSS, and overlong numbers."""
# This matches a style that has no semicolon inside a string, brackets or a comment.
_SPLITTABLE = re.compile(r"""(?:[^"'(\[{*\\]+|"[^";\\]*"|'[^';\\]*'|\([^;()"'\\]*\))*+""")


def parse_style(style: str) -> tuple[Declaration, ...]:
    """Parse a `style` attribute."""
    # Exports combine a few declarations in many ways, so each is cached by itself.
    parts = style.split(";") if _SPLITTABLE.fullmatch(style) else [style]
    return tuple([declaration for part in parts for declaration in _parse_part(part)])


@lru_cache(maxsize=4096)
def _parse_part(text: str) -> list[Declaration]:
    return list(
        declarations_in(tinycss2.parse_blocks_contents(BULK.sub("", text), skip_comments=True))
    )


def declarations_in(block: Iterable[Token]) -> Iterator[Declaration]:
    """Yield a parsed block's declarations that matter, with shorthands expanded."""
    for item in block:
        if item.type != "declaration":
            continue
        name = item.name if item.name.startswith("--") else item.lower_name.removeprefix("-webkit-")
        if name in _PROPERTIES or name in _ALIASES or name in _SHORTHANDS or name.startswith("--"):
            value = tinycss2.serialize(item.value).strip()
            keeps_case = name.startswith(_KEEP_CASE) or "var(" in value
            for pair in _expand(name, value if keeps_case else value.lower()):
                yield Declaration(*pair, item.important)


def _expand(name: str, value: str) -> list[tuple[str, str]]:
    if name == "font":
        font = _FONT.fullmatch(value[:_MAX_VALUE_CHARS])
        keywords, size, family = font.groups() if font else (value, value, value)
        weight = style = keywords.strip() or "normal"
        return [
            ("font-weight", weight),
            ("font-style", style),
            ("font-size", size),
            ("font-family", family),
        ]
    if name in _SHORTHANDS:
        values = value.split() if value and "(" not in value else [UNKNOWN]
        values = [*values, values[1]] if len(values) == 3 else values * 4
        sides = zip(("top", "right", "bottom", "left"), values, strict=False)
        return [pair for side, length in sides for pair in _expand(f"{name}-{side}", length)]
    if name in _ORDINARY_VALUES and _ORDINARY_VALUES[name].fullmatch(value):
        return [(name, UNKNOWN)]
    if name == "display" and not _DISPLAY.fullmatch(value):
        return []
    if name == "background-color" and value in ("", "none"):  # Browsers ignore these as invalid.
        return []
    is_read = name in _PROPERTIES or name.startswith("--")
    return [(each, value) for each in _ALIASES.get(name, (name,) if is_read else ())]


def substitute(name: str, value: str, variables: Declared) -> str:
    """Return a property's value with each `var()` replaced, or `UNKNOWN` if one has none."""
    for _ in range(_MAX_SUBSTITUTIONS):
        value = _VARIABLE.sub(lambda use: variables.get(use[1]) or use[2] or use[0], value).strip()
        if "var(" not in value:
            return value if name.startswith(_KEEP_CASE) else value.lower()
        if len(value) > _MAX_VALUE_CHARS:
            break
    return UNKNOWN


@lru_cache(maxsize=1024)
def pixels(length: str, font_size: float = DEFAULT_FONT_SIZE) -> float | None:
    """Return a length in pixels, or None if it depends on the layout, as `50%` and `auto` do."""
    if not (found := _LENGTH.fullmatch(length)):
        return None
    number, unit = float(found[1]), found[2]
    if unit in _EMS or unit == "rem":
        return number * (_EMS[unit] * font_size if unit in _EMS else DEFAULT_FONT_SIZE)
    return number * _PIXELS.get(unit, 0) if unit in _PIXELS or not number else None
