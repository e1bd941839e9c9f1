"""Read a page's annotations: form fields, comments, links, strikeouts, and whatever they draw.

A field is read by its value, since its stored appearance may be stale or cut short. The appearance
of any other annotation is flattened into the page, and is then read like the page's own content.
All boxes here are in PDF user space.
"""

import codecs
import ctypes
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from pypdfium2 import PdfDocument, PdfPage, raw

from docflow.model import geometry
from docflow.model.geometry import Box
from docflow.model.options import Options
from docflow.reading.pdf import document
from docflow.reading.pdf.inline import LinkArea
from docflow.reading.pdf.syntax import FileSyntax

_HIDDEN_FLAGS = raw.FPDF_ANNOT_FLAG_HIDDEN | raw.FPDF_ANNOT_FLAG_NOVIEW
_PASSWORD_FLAG = raw.FPDF_FORMFLAG_TEXT_PASSWORD
_PUSH_BUTTON_FLAG = 1 << 16
_KINDS = {
    raw.FPDF_FORMFIELD_TEXTFIELD: "Tx",
    **dict.fromkeys((raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX), "Ch"),
    **dict.fromkeys((raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON), "Btn"),
    raw.FPDF_FORMFIELD_PUSHBUTTON: "Btn",
}
"""PDFium's types of field, by the names that a file has for them."""
_FLATTENED = (
    *(raw.FPDF_ANNOT_FREETEXT, raw.FPDF_ANNOT_STAMP, raw.FPDF_ANNOT_WATERMARK),
    *(raw.FPDF_ANNOT_SQUARE, raw.FPDF_ANNOT_CIRCLE, raw.FPDF_ANNOT_POLYGON, raw.FPDF_ANNOT_LINE),
    *(raw.FPDF_ANNOT_POLYLINE, raw.FPDF_ANNOT_INK, raw.FPDF_ANNOT_REDACT),
)
_MIN_FIELD_SIDE_PT = 2


_Form = Callable[[], Any]
"""Returns the document's form, or None if it has none."""


class PlacedText(NamedTuple):
    """A field's value or a comment, and where it is."""

    text: str
    box: Box
    is_hidden: bool = False


@dataclass(slots=True)
class Annotations:
    """What a page's annotations say, apart from what was flattened into it."""

    values: list[PlacedText] = field(default_factory=list)
    comments: list[PlacedText] = field(default_factory=list)
    links: list[LinkArea] = field(default_factory=list)
    strikeouts: list[Box] = field(default_factory=list)
    stamps: list[Box] = field(default_factory=list)
    has_hidden_appearance: bool = False
    """Whether a hidden annotation that draws text was left out."""
    own_object_count: int = 0
    """If appearances were flattened, how many objects the page had before them."""


@contextmanager
def open_annotated_page(
    pdf: PdfDocument, syntax: FileSyntax, number: int, options: Options
) -> Iterator[tuple[PdfPage, Annotations]]:
    """Open a page with its annotations read. This may change the document in memory."""
    found, unwanted, form = Annotations(), [], partial(document.load_form, pdf)
    with document.open_page(pdf, number) as page:
        count = raw.FPDFPage_GetAnnotCount(page)
        for index in range(count):
            annotation = raw.FPDFPage_GetAnnot(page, index)
            is_hidden = bool(raw.FPDFAnnot_GetFlags(annotation) & _HIDDEN_FLAGS) or bool(
                raw.FPDFAnnot_HasKey(annotation, b"OC") and syntax.is_off(number, index)
            )
            if is_hidden and _draws_text(annotation):
                is_hidden = options.hidden == "drop"
                found.has_hidden_appearance |= is_hidden
                raw.FPDFAnnot_SetFlags(annotation, raw.FPDF_ANNOT_FLAG_HIDDEN * is_hidden)
            if raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_LINK:
                found.links += () if is_hidden else _read_link(pdf, annotation)
                unwanted.append(index)
            elif not (annotation and _read(annotation, is_hidden, form, found)):
                unwanted.append(index)
            raw.FPDFPage_CloseAnnot(annotation)
        if len(unwanted) == count:
            yield page, found
            return
        for index in reversed(unwanted):
            raw.FPDFPage_RemoveAnnot(page, index)
        found.own_object_count = raw.FPDFPage_CountObjects(page)
        raw.FPDFPage_Flatten(page, raw.FLAT_NORMALDISPLAY)
    with document.open_page(pdf, number) as page:
        yield page, found


def _draws_text(annotation: Any) -> bool:
    if raw.FPDFAnnot_GetSubtype(annotation) not in _FLATTENED:
        return False
    get = partial(raw.FPDFAnnot_GetAP, annotation, raw.FPDF_ANNOT_APPEARANCEMODE_NORMAL)
    return "BT" in _read_string(get)


def _read(annotation: Any, is_hidden: bool, form: _Form, found: Annotations) -> bool:
    """Add the annotation to `found`, and return whether its appearance is to be flattened."""
    if (subtype := raw.FPDFAnnot_GetSubtype(annotation)) == raw.FPDF_ANNOT_POPUP:
        return False
    box = _read_box(annotation)
    has_appearance = bool(raw.FPDFAnnot_HasKey(annotation, b"AP")) and not is_hidden
    if subtype == raw.FPDF_ANNOT_WIDGET:
        value = _read_value(annotation, form)
        # Only a script knows how a formatted value, such as 0.125 for 12.5%, is shown.
        if has_appearance and (value is None or (value and _is_formatted(annotation, form))):
            return True
        is_hidden |= min(box[2] - box[0], box[3] - box[1]) < _MIN_FIELD_SIDE_PT
        if value and not (is_hidden and value == "☐"):
            found.values.append(PlacedText(value, box, is_hidden))
        return False
    if subtype == raw.FPDF_ANNOT_STRIKEOUT and not is_hidden:
        found.strikeouts += list(_read_quads(annotation)) or [box]
    if subtype == raw.FPDF_ANNOT_STAMP and has_appearance:
        found.stamps.append(box)
    text = _read_string(partial(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")).strip()
    if text and subtype != raw.FPDF_ANNOT_FREETEXT:
        found.comments.append(PlacedText(text, box, is_hidden))
    elif text and not has_appearance:
        found.values.append(PlacedText(text, box, is_hidden))
    return has_appearance and subtype in _FLATTENED


def _read_link(pdf: PdfDocument, annotation: Any) -> list[LinkArea]:
    """Return the areas of a link, if it leads to a URI. One that wraps may have a quad a line."""
    action = raw.FPDFLink_GetAction(raw.FPDFAnnot_GetLink(annotation))
    if not (length := raw.FPDFAction_GetURIPath(pdf, action, None, 0)):
        return []
    raw.FPDFAction_GetURIPath(pdf, action, buffer := ctypes.create_string_buffer(length), length)
    url, whole = _decode_uri(buffer.raw[:-1]), _read_box(annotation)
    boxes = [box for box in _read_quads(annotation) if geometry.intersects(box, whole)] or [whole]
    return [LinkArea(url, box) for box in boxes if url and math.isfinite(sum(box))]


def _decode_uri(data: bytes) -> str:
    """Decode an address, which should be ASCII and often is not. Viewers take `www.` for HTTP."""
    try:
        url = data.decode("utf-16" if data.startswith(codecs.BOM_UTF16_BE) else "utf-8-sig")
    except UnicodeDecodeError:
        url = data.decode("latin-1")
    url = url.strip("\0 \t\r\n")
    return f"http://{url}" if url.lower().startswith("www.") else url


def _read_value(widget: Any, form: _Form) -> str | None:
    """Return the text that a field shows, or None if only its appearance can tell.

    PDFium takes longer to find a field the more a form has. So it is asked only about choices, and
    about a widget that inherits from a parent.
    """
    state, kind, value = (
        _read_string(partial(raw.FPDFAnnot_GetStringValue, widget, key))
        for key in (b"AS", b"FT", b"V")
    )
    raw.FPDFAnnot_GetNumberValue(widget, b"Ff", number := ctypes.c_float())
    flags, is_inherited = (
        int(number.value),
        raw.FPDFAnnot_HasKey(widget, b"Parent") and not (kind and value),
    )
    if (is_inherited or kind == "Ch") and form():
        kind = _KINDS.get(raw.FPDFAnnot_GetFormFieldType(form(), widget), kind)
        flags = max(raw.FPDFAnnot_GetFormFieldFlags(form(), widget), 0)
        value = _read_choices(widget, form()) if kind == "Ch" else ""
        value = value or _read_string(partial(raw.FPDFAnnot_GetFormFieldValue, form(), widget))
    if (kind == "Btn" and flags & _PUSH_BUTTON_FLAG) or (kind == "Tx" and flags & _PASSWORD_FLAG):
        return ""
    if kind == "Ch" and not flags & raw.FPDF_FORMFLAG_CHOICE_COMBO:
        return value.strip()  # A list's appearance shows its options, chosen or not.
    if kind == "Btn" or (state and not kind):
        return "☐" if (state or value) in ("", "Off") else "☒"
    return (value.strip() or None) if kind in ("Tx", "Ch") else None


def _read_choices(widget: Any, form: Any) -> str:
    return ", ".join(
        _read_string(partial(raw.FPDFAnnot_GetOptionLabel, form, widget, index))
        for index in range(raw.FPDFAnnot_GetOptionCount(form, widget))
        if raw.FPDFAnnot_IsOptionSelected(form, widget, index)
    )


def _is_formatted(widget: Any, form: _Form) -> bool:
    if not (raw.FPDFAnnot_HasKey(widget, b"AA") or raw.FPDFAnnot_HasKey(widget, b"Parent")):
        return False
    get_script = raw.FPDFAnnot_GetFormAdditionalActionJavaScript
    return bool(
        form() and _read_string(partial(get_script, form(), widget, raw.FPDF_ANNOT_AACTION_FORMAT))
    )


def _read_quads(annotation: Any) -> Iterator[Box]:
    for index in range(raw.FPDFAnnot_CountAttachmentPoints(annotation)):
        raw.FPDFAnnot_GetAttachmentPoints(annotation, index, quad := raw.FS_QUADPOINTSF())
        xs, ys = (quad.x1, quad.x2, quad.x3, quad.x4), (quad.y1, quad.y2, quad.y3, quad.y4)
        yield min(xs), min(ys), max(xs), max(ys)


def _read_box(annotation: Any) -> Box:
    raw.FPDFAnnot_GetRect(annotation, rect := raw.FS_RECTF())
    xs, ys = (rect.left, rect.right), (rect.bottom, rect.top)
    return min(xs), min(ys), max(xs), max(ys)


def _read_string(get: Callable[[Any, int], int]) -> str:
    """Call one of PDFium's getters twice: for the length of its UTF-16 text, and for the text."""
    buffer = (ctypes.c_ushort * (get(None, 0) // 2))()
    get(buffer, 2 * len(buffer))
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")
