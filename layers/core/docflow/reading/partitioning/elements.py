"""unstructured's elements as ours."""

from unstructured.documents.elements import Element as Partitioned

from docflow.model.elements import Category, Element
from docflow.model.geometry import Box

NO_LANGUAGE_DETECTION = [""]
"""Pass as `languages=`: unstructured otherwise spends time on a guess that nothing here uses."""

_CATEGORIES = {category.value: category for category in Category}


def text_element(found: Partitioned, bbox: Box | None = None) -> Element:
    category = _CATEGORIES.get(found.category, Category.UNCATEGORIZED_TEXT)
    depth = found.metadata.category_depth or 0
    level = depth + 1 if category in (Category.TITLE, Category.LIST_ITEM) else None
    return Element(category, found.text, level, bbox)
