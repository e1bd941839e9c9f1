"""Give a category to each paragraph whose format does not say what it is.

unstructured chooses the category, but the text stays ours: it would take the sign off
"-5 degrees", join lines, and drop a paragraph of one character. Its HTML partitioner is asked
because that one never guesses at headings.
"""

import re
from collections.abc import Iterable, Iterator
from html import escape
from itertools import islice

from unstructured.partition.html import partition_html

from docflow.model.elements import Category, Element, Item
from docflow.reading.partition import NO_LANGUAGE_DETECTION, text_element

_BULLET = r"[•‣⁃◦●○▪■·]\s+"
LIST_MARK = re.compile(rf"\s*(?:(?P<bullet>{_BULLET})|(?:[-*+–]|\d{{1,3}}[.)])[ \t]+)(?=\S)")
"""Only a true bullet is dropped. A dash or a star may be a minus or a note's mark."""

_LEADING_SIGNS = re.compile(r"^\W+")
_BATCH = 1000
_TELLING_CHARACTERS = 160


def categorized(blocks: Iterable[Item | str]) -> Iterator[Item]:
    """Turn each string into an element, and pass on whatever is one already."""
    remaining = iter(blocks)
    while batch := list(islice(remaining, _BATCH)):
        categories = categories_of(block for block in batch if isinstance(block, str))
        for block in batch:
            if not isinstance(block, str):
                yield block
            elif mark := LIST_MARK.match(block):
                yield Element(Category.LIST_ITEM, block[mark.end() if mark["bullet"] else 0 :], 1)
            else:
                yield Element(categories[block], block)


def categories_of(paragraphs: Iterable[str]) -> dict[str, Category]:
    categories = dict.fromkeys(paragraphs, Category.UNCATEGORIZED_TEXT)
    texts = list(categories)
    # The page number is the one attribute that unstructured carries through to its elements.
    page = "".join(f'<p data-page-number="{n}">{_sample(text)}</p>' for n, text in enumerate(texts))
    for found in partition_html(
        text=page, languages=NO_LANGUAGE_DETECTION, unique_element_ids=True
    ):
        categories[texts[found.metadata.page_number or 0]] = text_element(found).category
    return categories


def _sample(text: str) -> str:
    """Enough of a paragraph to judge it by. The end tells whether it is a sentence."""
    if len(text) > _TELLING_CHARACTERS:
        text = text[:_TELLING_CHARACTERS] + text[-1]
    return escape(_LEADING_SIGNS.sub("", text))
