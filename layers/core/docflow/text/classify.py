"""Give a category to each paragraph whose format does not say what it is.

unstructured chooses the category, by the tests that its HTML and DOCX partitioners apply. The text
stays ours: they would take the sign off "-5 degrees", join lines, and drop a lone character.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from unstructured.partition import text_type

from docflow.model.elements import Category, Element, Item

_BULLET = r"[•‣⁃◦●○▪■·]\s+"
LIST_MARK = re.compile(rf"\s*(?:(?P<bullet>{_BULLET})|(?:[-*+–]|\d{{1,3}}[.)])[ \t]+)(?=\S)")
"""Only a true bullet is dropped. A dash or a star may be a minus or a note's mark."""

_LEADING_SIGNS = re.compile(r"^\W+")
_TELLING_CHARACTERS = 160
_ZIP_CODE = re.compile(r"[0-9][0-9]{4}")
_TESTS: dict[Category, Callable[[str], object]] = {
    # The address pattern is slow to fail.
    Category.ADDRESS: lambda text: _ZIP_CODE.search(text) and text_type.is_us_city_state_zip(text),
    Category.EMAIL_ADDRESS: text_type.is_email_address,
    Category.NARRATIVE_TEXT: text_type.is_possible_narrative_text,
}


def categorized(blocks: Iterable[Item | str]) -> Iterator[Item]:
    """Turn each string into an element, and pass on whatever is one already."""
    for block in blocks:
        if not isinstance(block, str):
            yield block
        elif mark := LIST_MARK.match(block):
            yield Element(Category.LIST_ITEM, block[mark.end() if mark["bullet"] else 0 :], 1)
        else:
            yield Element(category_of(block), block)


def category_of(text: str) -> Category:
    if len(text) > _TELLING_CHARACTERS:
        text = text[:_TELLING_CHARACTERS] + text[-1]  # The end tells whether it is a sentence.
    sample = " ".join(_LEADING_SIGNS.sub("", text).split())
    passed = (category for category, test in _TESTS.items() if len(sample) > 1 and test(sample))
    return next(passed, Category.UNCATEGORIZED_TEXT)
