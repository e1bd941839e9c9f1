"""Resolve a theme's colours, and DrawingML's colours and fills, to RGB."""

import colorsys
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum, auto
from typing import Self

from docflow.reading.hidden import RGB
from docflow.reading.ooxml.nodes import Node, find, find_all, local_name, to_float, to_int
from docflow.reading.ooxml.package import Part


class NoColour(Enum):
    """Why a fill has no single colour."""

    CLEAR = auto()
    """What lies beneath shows through unchanged."""
    UNKNOWN = auto()
    """It is a picture, a gradient, a translucent colour, or one that the file does not define."""


Paint = RGB | NoColour

FILLS = tuple(f"{{*}}{kind}Fill" for kind in ("no", "solid", "grad", "blip", "patt", "grp"))
_DEFAULT_MAP = {"bg1": "lt1", "tx1": "dk1", "bg2": "lt2", "tx2": "dk2"}
_WORD_NAMES = {"background1": "bg1", "text1": "tx1", "background2": "bg2", "text2": "tx2"}
_WORD_NAMES |= {"light1": "lt1", "dark1": "dk1", "light2": "lt2", "dark2": "dk2"}
_WORD_NAMES |= {"hyperlink": "hlink", "followedHyperlink": "folHlink"}
_EXCEL_ORDER = (
    "lt1",
    "dk1",
    "lt2",
    "dk2",
    *(f"accent{n}" for n in range(1, 7)),
    "hlink",
    "folHlink",
)
_SYSTEM_COLOURS = {"window": "FFFFFF", "windowText": "000000"}
_PRESET_SHADE = re.compile("^(dk|lt|med)(?=[A-Z])")
_PRESET_SHADES = {"dk": "dark", "lt": "light", "med": "medium"}
_HEX = re.compile("[0-9a-fA-F]{6}")
_GAMMA = 2.2
_MAX_CLEAR_ALPHA = 0.02


@dataclass(frozen=True)
class Theme:
    """A theme's colours and fill styles. Without a theme, only literal colours are known."""

    elements: Node | None = None
    """The `a:themeElements` element."""
    colour_map: Mapping[str, str] = field(default_factory=_DEFAULT_MAP.copy)
    """Which of the theme's colours each of `bg1`, `tx1` and the like stands for."""

    @classmethod
    def of(cls, owner: Part | None) -> Self:
        """Return the theme of a document's or a workbook's main part, or of a slide master."""
        part = owner and owner.first("theme")
        return cls(find(part.root, "themeElements") if part else None)

    def mapped(self, colour_map: Node | None) -> Self:
        """Return the theme under a `p:clrMap`, or under Word's `w:clrSchemeMapping`."""
        if colour_map is None:
            return self
        names = {str(key).rpartition("}")[2]: str(name) for key, name in colour_map.items()}
        aliases = _WORD_NAMES | {"t1": "tx1", "t2": "tx2"}
        return replace(
            self, colour_map={aliases.get(k, k): aliases.get(v, v) for k, v in names.items()}
        )

    def named(self, name: str, tint: float = 0) -> RGB | None:
        """Return a colour by DrawingML's or Word's name for it: `accent1`, `bg1`, `background1`.

        `tint` moves it towards black (-1) or white (1), as in Excel. Word's `themeTint` of t is
        1 - t/255, and its `themeShade` of s is s/255 - 1.
        """
        name = _WORD_NAMES.get(name, name)
        name = self.colour_map.get(name, name)
        stored = find(self.elements, f"clrScheme/{name}/*") if name in _EXCEL_ORDER else None
        colour = Theme().colour(stored)
        return tinted(colour, tint) if isinstance(colour, tuple) else None

    def indexed(self, index: int, tint: float = 0) -> RGB | None:
        """Return a colour by the number that Excel's `theme` attribute has for it."""
        return self.named(_EXCEL_ORDER[index], tint) if 0 <= index < len(_EXCEL_ORDER) else None

    def fill(self, properties: Node | None) -> Paint | None:
        """Return the fill that a node such as `spPr`, `rPr` or `tcPr` states, or else None."""
        return (
            None if properties is None else self.paint(next(properties.iterchildren(*FILLS), None))
        )

    def styled_fill(self, reference: Node | None) -> Paint | None:
        """Return the theme's fill that a `fillRef` or a `bgRef` picks, or None without one."""
        if reference is None:
            return None
        if not to_int(reference.get("idx")) % 1000:
            return NoColour.CLEAR
        return self.paint(self.fill_style(reference), find(reference, "*")) or NoColour.UNKNOWN

    def fill_style(self, reference: Node) -> Node | None:
        """Return the element of the theme's fill that a `fillRef` or a `bgRef` picks, if any."""
        is_background, number = divmod(to_int(reference.get("idx")), 1000)
        listing = "bgFillStyleLst" if is_background else "fillStyleLst"
        fills = find_all(self.elements, f"fmtScheme/{listing}/*")[number - 1 : number]
        return fills[0] if fills else None

    def colour(self, node: Node | None, placeholder: Node | None = None) -> Paint:
        """Return a colour such as `a:srgbClr` or `a:schemeClr`, with the changes inside it.

        `placeholder` is the colour that `phClr` stands for in a theme's fill style.
        """
        if node is None:
            return NoColour.UNKNOWN
        changes = [(local_name(change), to_fraction(_value(change))) for change in node]
        alpha = dict(changes).get("alpha", 1)
        if alpha < 1:
            return NoColour.CLEAR if alpha <= _MAX_CLEAR_ALPHA else NoColour.UNKNOWN
        colour = self.colour(placeholder) if _value(node) == "phClr" else self._base_colour(node)
        for name, amount in changes:
            colour = _changed(colour, name, amount) if isinstance(colour, tuple) else colour
        return colour or NoColour.UNKNOWN

    def paint(self, fill: Node | None, placeholder: Node | None = None) -> Paint | None:
        """Return the colour of a fill such as `a:solidFill`, or None without one."""
        if fill is None:
            return None
        match local_name(fill):
            case "noFill":
                return NoColour.CLEAR
            case "solidFill":
                return self.colour(find(fill, "*"), placeholder)
            case "gradFill":
                stops = {self.colour(stop, placeholder) for stop in find_all(fill, "gsLst/gs/*")}
                return stops.pop() if len(stops) == 1 else NoColour.UNKNOWN
        return NoColour.UNKNOWN

    def _base_colour(self, node: Node) -> RGB | None:
        value = _value(node)
        match local_name(node):
            case "srgbClr":
                return from_hex(value)
            case "schemeClr":
                return self.named(value)
            case "sysClr":
                return from_hex(node.get("lastClr") or _SYSTEM_COLOURS.get(value))
            case "prstClr":
                return _preset(value)
            case "scrgbClr":
                return _to_rgb(*(max(to_fraction(node.get(c)), 0) ** (1 / _GAMMA) for c in "rgb"))
        return None


def from_hex(value: str | None) -> RGB | None:
    """Parse `RRGGBB`, `#RRGGBB` or Excel's `AARRGGBB`. Anything else, such as `auto`, is None."""
    if not value or not _HEX.fullmatch(value[-6:]):
        return None
    red, green, blue = bytes.fromhex(value[-6:])
    return red, green, blue


def tinted(colour: RGB, tint: float) -> RGB:
    """Move a colour's lightness this share of the way to white, or to black if it is negative."""
    return _with_lightness(colour, 1 - abs(tint), max(tint, 0)) if tint else colour


def _changed(colour: RGB, change: str, amount: float) -> RGB | None:
    """Apply one of DrawingML's colour transforms. The rare ones give None."""
    match change:
        case "alpha":
            return colour
        case "lumMod":
            return _with_lightness(colour, amount, 0)
        case "lumOff":
            return _with_lightness(colour, 1, amount)
        case "tint" | "shade" if 0 <= amount <= 1:
            white = 1 - amount if change == "tint" else 0
            linear = ((level / 255) ** _GAMMA * amount + white for level in colour)
            return _to_rgb(*(level ** (1 / _GAMMA) for level in linear))
        case "satMod" if len(set(colour)) == 1:
            return colour
    return None


def _with_lightness(colour: RGB, factor: float, offset: float) -> RGB:
    hue, lightness, saturation = colorsys.rgb_to_hls(*(level / 255 for level in colour))
    lightness = min(max(lightness * factor + offset, 0), 1)
    return _to_rgb(*colorsys.hls_to_rgb(hue, lightness, saturation))


def _to_rgb(*levels: float) -> RGB:
    red, green, blue = (round(min(max(level, 0), 1) * 255) for level in levels)
    return red, green, blue


def _preset(name: str) -> RGB | None:
    """Return a preset colour. They are CSS's, with `dk`, `lt` and `med` as abbreviations."""
    from PIL import ImageColor

    name = _PRESET_SHADE.sub(lambda shade: _PRESET_SHADES[shade[0]], name).lower()
    return (
        _to_rgb(*(n / 255 for n in ImageColor.getrgb(name)))
        if name in ImageColor.colormap
        else None
    )


def _value(node: Node) -> str:
    """Return `val`, which in Word's text effects has a namespace."""
    return next((str(value) for key, value in node.items() if str(key).endswith("val")), "")


def to_fraction(value: str | None) -> float:
    """Parse a percentage, which is `50000` or, in Strict Open XML, `50%`, as 0.5."""
    return to_float(value[:-1]) / 100 if value and value[-1] == "%" else to_float(value) / 100_000
