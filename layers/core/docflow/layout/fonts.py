"""What a font looks like, as far as its name and stated weight tell."""

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

_SUBSET = re.compile(r"^[A-Z]{6}\+")
# Beside the words: the abbreviations of Adobe, Linotype and URW, and the names of TeX's fonts.
_BOLD = re.compile(
    r"(?i:bold|black|heavy|demi)|[-.,](Bd|Blk|Hv|Medi(?!u)|BI?\b)|^(CM|SF|EC)(SS)?B|Lin\w+[TO]B"
)
_ITALIC = re.compile(
    r"(?i:ital|oblique|slant)|I[Tt]$|[-.,]B?I\b|^(CM|SF|EC)(BX)?(TI|SL)|Lin\w+[TO]I"
)
_REGULAR = re.compile(r"(?i)regu|roman$|book|light")
_FIXED_PITCH = re.compile(r"(?i)mono(?!type)|courier|consol|menlo|typewriter|NimbusMon|^(CM|SF)TT")
_BOLD_WEIGHT = 600


class FontStyle(NamedTuple):
    name: str = ""
    is_bold: bool = False
    is_italic: bool = False
    is_fixed_pitch: bool = False


PLAIN = FontStyle()


@lru_cache(maxsize=1024)
def parse_style(font: str, weight: int) -> FontStyle:
    name = _SUBSET.sub("", font)
    # The weight is a guess from the width of stems, which many files state wrongly.
    is_heavy = weight >= _BOLD_WEIGHT and not _REGULAR.search(name)
    return FontStyle(
        name,
        is_heavy or bool(_BOLD.search(name)),
        bool(_ITALIC.search(name)),
        bool(_FIXED_PITCH.search(name)),
    )


def common_style(faces: Collection[FontStyle]) -> FontStyle:
    """What they all have in common."""
    names = {face.name for face in faces}
    return FontStyle(
        names.pop() if len(names) == 1 else "",
        all(face.is_bold for face in faces),
        all(face.is_italic for face in faces),
        all(face.is_fixed_pitch for face in faces),
    )
