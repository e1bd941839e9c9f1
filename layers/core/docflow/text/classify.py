"""Choose the category of a paragraph whose format does not say what it is.

Every reader uses these rules, so the same line gets the same category in any format. They look only
at the text. A paragraph is never made a `Title` here, since that would start a false section.
"""

import re

from docflow.model.elements import Category, Element, Inline, Style, text_of
from docflow.model.geometry import Box
from docflow.text.patterns import BULLET, CAPTION, LIST_MARKER, ends_clause
from docflow.text.spans import substring

MAX_LABEL_WORDS = 12
"""Text with more words is prose, even without a full stop."""

_SAMPLE_CHARS = 160
_MIN_SENTENCE_WORDS = 3
_BETWEEN_SENTENCES = re.compile(r"(?<=[.!?])\s+(?=[^a-z])")
_WORD = re.compile(r"[^\W\d_]+")
_EMAIL_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+(\.[\w-]+)+")
_US_ADDRESS = re.compile(
    r"[^\W\d][^\d,\n]{1,60}, ?([A-Z]{2}|[A-Z][a-z]{3,12}( [A-Z][a-z]+)?),? [0-9]{5}(-[0-9]{4})?"
)


def classify(content: Inline, bbox: Box | None = None) -> Element:
    """Return the paragraph as an element. A bullet is dropped, and any other list marker kept."""
    text = text_of(content)
    line = text.strip()
    # A marker has no style, so one that is struck out stays in the text.
    if isinstance(content, tuple) and content and Style.STRIKE in content[0].style:
        return Element(_category(line), content, bbox=bbox)
    indent = len(text) - len(text.lstrip())
    # Several bullets on one line are choices, as in `○ Yes ● No`.
    if (bullet := BULLET.match(line)) and not BULLET.search(line.partition("\n")[0], bullet.end()):
        item = substring(content, indent + bullet.end(), indent + len(line))
        return Element(Category.LIST_ITEM, item, 1, bbox)
    if marker := LIST_MARKER.match(text, indent):
        item = substring(content, marker.end())
        return Element(Category.LIST_ITEM, item, 1, bbox, text[: marker.end()])
    return Element(_category(line), content, bbox=bbox)


def _category(text: str) -> Category:
    if CAPTION.match(text):
        return Category.FIGURE_CAPTION
    if len(text) <= _SAMPLE_CHARS and _US_ADDRESS.fullmatch(text):
        return Category.ADDRESS
    if len(text) <= _SAMPLE_CHARS and _EMAIL_ADDRESS.fullmatch(text):
        return Category.EMAIL_ADDRESS
    return Category.NARRATIVE_TEXT if _is_prose(text) else Category.UNCATEGORIZED_TEXT


def _is_prose(text: str) -> bool:
    """Whether it is mostly letters, and is several sentences or one that is not in title case."""
    sample = text[:_SAMPLE_CHARS]
    tokens, words = sample.split(), _WORD.findall(sample)
    if 2 * sum(map(len, words)) < sum(map(len, tokens)):
        return False
    is_sentence = ends_clause(text) or len(tokens) > MAX_LABEL_WORDS
    if is_sentence and 2 * sum(word[0].isupper() for word in words) <= len(words):
        return True
    sentences = _BETWEEN_SENTENCES.split(sample)
    return sum(len(sentence.split()) >= _MIN_SENTENCE_WORDS for sentence in sentences) > 1
