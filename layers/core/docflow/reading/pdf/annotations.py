"""What was added on top of a page: form values, typed notes and comments."""

from collections.abc import Iterator

from liteparse.types import FormField, ParsedPage

from docflow.layout.page import Run, box_of
from docflow.model import geometry
from docflow.model.elements import Category, Element

_PASSWORD_FLAG = 1 << 13
_NO_COMMENT = ("freetext", "link", "popup", "widget")


def with_entries(page: ParsedPage, runs: list[Run]) -> list[Run]:
    """Add the values that the file does not draw: a viewer draws those itself."""
    fields = page.form_fields or []
    notes = [note for note in page.annotations or () if note.subtype.lower() == "freetext"]
    for place, value in [(f.rect, _value(f)) for f in fields] + [
        (n.rect, n.contents) for n in notes
    ]:
        if not (place and (text := " ".join((value or "").split()))):
            continue
        box = box_of(place)
        near = [run for run in runs if geometry.intersects(run.box, box)]
        inside = [run for run in near if geometry.contains(box, *geometry.centre(run.box))]
        entry = Run(text, text, box, min(place.height, 10))
        if text in ("☒", "☐"):
            # A drawn tick is a letter in a symbol font, such as "4".
            runs = [run for run in runs if not (run in inside and len(run.text) == 1)] + [entry]
        elif not any(text in run.raw_text for run in near) and not any(
            map(_says_something, inside)
        ):
            runs = [*runs, entry]
    return runs


def comments(page: ParsedPage) -> Iterator[Element]:
    for note in page.annotations or ():
        text = (note.contents or "").strip()
        if text and note.rect and note.subtype.lower() not in _NO_COMMENT:
            yield Element(Category.FOOTNOTE, text, bbox=geometry.rounded(box_of(note.rect)))


def _value(field: FormField) -> str | None:
    if field.type.startswith(("checkbox", "radio")):
        return "☒" if field.checked else "☐"
    if field.field_flags & _PASSWORD_FLAG:
        return None
    return ", ".join(field.selected_options) or field.value


def _says_something(run: Run) -> bool:
    """Unlike the dots or underscores of a line to write on."""
    return any(map(str.isalnum, run.raw_text))
