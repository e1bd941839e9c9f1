"""Read a page's annotations: form values, free-text notes and comments."""

from collections.abc import Iterator

from liteparse.types import FormField, ParsedPage

from docflow.layout.page import Run
from docflow.model import geometry
from docflow.model.elements import Category, Element

_PASSWORD_FLAG = 1 << 13
"""Marks a field whose value a viewer shows as dots."""
_MIN_VALUE_SIZE_PT, _MAX_VALUE_SIZE_PT = 0.5, 10
"""A value's font size is taken to be its field's height, within these bounds."""
_NOT_COMMENTS = ("freetext", "link", "popup", "widget")


def add_form_values(page: ParsedPage, runs: list[Run]) -> list[Run]:
    """Return the runs with the form values and free-text notes that only a viewer would draw."""
    fields = page.form_fields or []
    notes = [note for note in page.annotations or () if note.subtype.lower() == "freetext"]
    values = [(field.rect, _field_value(field)) for field in fields]
    for rect, value in values + [(note.rect, note.contents) for note in notes]:
        if not (rect and (text := " ".join((value or "").split()))):
            continue
        box = geometry.from_rect(rect)
        near = [run for run in runs if geometry.intersects(run.box, box)]
        inside = [run for run in near if geometry.contains(box, *geometry.centre(run.box))]
        entry = Run(text, text, box, min(max(rect.height, _MIN_VALUE_SIZE_PT), _MAX_VALUE_SIZE_PT))
        if text in ("☒", "☐"):
            # A drawn tick is a letter in a symbol font, such as "4".
            runs = [run for run in runs if not (run in inside and len(run.text) == 1)] + [entry]
        elif not any(text in run.raw_text for run in near) and not any(map(_has_words, inside)):
            runs = [*runs, entry]
    return runs


def read_comments(page: ParsedPage) -> Iterator[Element]:
    """Yield each comment as a footnote."""
    for note in page.annotations or ():
        text = (note.contents or "").strip()
        if text and note.rect and note.subtype.lower() not in _NOT_COMMENTS:
            yield Element(
                Category.FOOTNOTE, text, bbox=geometry.rounded(geometry.from_rect(note.rect))
            )


def _field_value(field: FormField) -> str | None:
    if field.type.startswith(("checkbox", "radio")):
        return "☒" if field.checked else "☐"
    if field.field_flags & _PASSWORD_FLAG:
        return None
    return ", ".join(field.selected_options) or field.value


def _has_words(run: Run) -> bool:
    """Whether a run is more than the dots or underscores of a line to write on."""
    return any(map(str.isalnum, run.raw_text))
