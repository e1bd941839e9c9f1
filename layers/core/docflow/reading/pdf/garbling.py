"""How much of a page's text is in fonts that do not say which letters they draw."""

import re
from collections.abc import Iterable
from pathlib import Path
from string import ascii_letters

from liteparse import LiteParse
from liteparse.types import ParsedPage

_UNNAMED = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ue000-\uf8ff\ufffd]")
_SIGNS = b"!\"#$%&'()*+/;<=>?@[\\]^`{|}~"
_FEWEST_LETTERS = 200
_FEWEST_VOWELS = 0.2
_MOST_ODD = 0.01
_MOST_SIGNS = 0.1


def shares(file: Path | bytes, pages: Iterable[ParsedPage]) -> dict[int, float]:
    """Of each garbled page's characters, by the page's place in the file."""
    texts = {page.page_num: "".join([item.text for item in page.text_items]) for page in pages}
    found: dict[int, float] = {place: 1 for place, text in texts.items() if _lacks_vowels(text)}
    # liteparse's own check adds a quarter to the time, so it gets only the doubtful pages.
    if doubtful := [place for place, text in texts.items() if place not in found and _is_odd(text)]:
        parser = LiteParse(
            target_pages=",".join(map(str, doubtful)),
            continue_on_page_error=True,
            ocr_enabled=False,
            quiet=True,
            include_complexity=True,
            preserve_very_small_text=True,
        )
        for page in parser.parse(file).pages:
            if page.complexity and page.complexity.is_garbled:
                length = len(texts[page.page_num].encode())
                found[page.page_num] = max(0, 1 - page.complexity.text_length / length)
    return found


def _lacks_vowels(text: str) -> bool:
    """Glyph numbers taken for characters often give a shifted alphabet."""
    latin, vowels = _count(ascii_letters.encode(), text), _count(b"aeiouyAEIOUY", text)
    return latin > max(_FEWEST_LETTERS, len(text) / 2) and vowels < _FEWEST_VOWELS * latin


def _is_odd(text: str) -> bool:
    unnamed, signs = len(_UNNAMED.findall(text)), _count(_SIGNS, text)
    return unnamed > _MOST_ODD * len(text) or signs > _MOST_SIGNS * len(text)


def _count(characters: bytes, text: str) -> int:
    plain = text.encode("ascii", errors="ignore")
    return len(plain) - len(plain.translate(None, characters))
