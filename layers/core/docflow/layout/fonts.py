"""Font styles, as far as a font's name and stated weight reveal them."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

_SUBSET_PREFIX = re.compile(r"^[A-Z]{6}\+")
# Besides whole words, these match the abbreviations of Adobe, Linotype and URW, and TeX's fonts.
_BOLD = re.compile(
    r"(?i:bold|black|heavy|demi)|[-.,](Bd|Blk|Hv|Medi(?!u)|BI?\b)|^(CM|SF|EC)(SS)?B|Lin\w+[TO]B"
)
_ITALIC = re.compile(
    r"(?i:ital|oblique|slant)|I[Tt]$|[-.,]B?I\b|^(CM|SF|EC)(BX)?(TI|SL)|Lin\w+[TO]I"
)
_REGULAR = re.compile(r"(?i)regu|roman$|book|light")
_FIXED_PITCH = re.compile(r"(?i)mono(?!type)|courier|consol|menlo|typewriter|NimbusMon|^(CM|SF)TT")
_SEMIBOLD_WEIGHT = 600


class FontStyle(NamedTuple):
    """A font's name and style. The name is empty if it is unknown, or if the text mixes fonts."""

    name: str = ""
    is_bold: bool = False
    is_italic: bool = False
    is_fixed_pitch: bool = False


PLAIN = FontStyle()


@lru_cache(maxsize=1024)
def parse_style(font_name: str, weight: int) -> FontStyle:
    """Return the style that a font's name and weight (400 is regular) indicate."""
    name = _SUBSET_PREFIX.sub("", font_name)
    # The weight is a guess from the width of stems, which many files state wrongly.
    is_heavy = weight >= _SEMIBOLD_WEIGHT and not _REGULAR.search(name)
    return FontStyle(
        name,
        is_heavy or bool(_BOLD.search(name)),
        bool(_ITALIC.search(name)),
        bool(_FIXED_PITCH.search(name)),
    )


def common_style(styles: Collection[FontStyle]) -> FontStyle:
    """Return a style with only the properties that all the given styles share."""
    names = {style.name for style in styles}
    return FontStyle(
        names.pop() if len(names) == 1 else "",
        all(style.is_bold for style in styles),
        all(style.is_italic for style in styles),
        all(style.is_fixed_pitch for style in styles),
    )
