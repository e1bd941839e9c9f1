"""Repair an OpenDocument file's XML where its conversion would not show what was last shown."""

import re

from lxml import etree

_ODF = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}".format
OFFICE, STYLE, TABLE, TEXT, DRAW = map(_ODF, ("office", "style", "table", "text", "drawing"))
HREF = "{http://www.w3.org/1999/xlink}href"
_FORM = _ODF("form")
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
# LibreOffice would write today's date or its own copy's name, and loses or doubles some results.
_FIELDS = (
    *("date", "time", "file-name", "author-name", "author-initials", "title", "subject"),
    *("sequence", "sequence-ref", "bookmark-ref", "reference-ref", "note-ref", "chapter"),
    *("bibliography-mark", "placeholder", "variable-set", "variable-get", "variable-input"),
    *("user-field-get", "expression", "page-count"),
)
# OOXML has no text on a connector, and no such callout.
_PLAINER_SHAPES = {DRAW + "connector": DRAW + "line", DRAW + "caption": DRAW + "rect"}
_SLASHES = {"wideslash": "over", "widebslash": "bslash"}
_SLASH = re.compile(r"\bwideb?slash\b", re.I | re.A)


def repair(root: etree._Element) -> None:
    """Edit the tree in place: freeze fields and form values as text."""
    for field in root.iter(*(TEXT + name for name in _FIELDS)):
        if field.text and field.get(TEXT + "display") != "none":
            replace_with_text(field, field.text)
    for shape in root.iter(*_PLAINER_SHAPES):
        if "".join(shape.itertext()).strip():
            shape.tag = _PLAINER_SHAPES[str(shape.tag)]
    controls = {
        control.get(_XML_ID) or control.get(_FORM + "id"): control
        for form in root.iter(_FORM + "form")
        for control in form
    }
    for paragraph in root.iter(TEXT + "p") if controls else ():
        for place in list(paragraph.iter(DRAW + "control")):
            if (control := controls.get(place.get(DRAW + "control"))) is not None:
                replace_with_text(place, _control_text(control))


def repair_formulas(root: etree._Element) -> None:
    """Rewrite the slashes in formulas' source text, which the conversion would leave out."""
    for source in root.iter("{http://www.w3.org/1998/Math/MathML}annotation"):
        source.text = _SLASH.sub(lambda slash: _SLASHES[slash[0].lower()], source.text or "")


def replace_with_text(node: etree._Element, text: str) -> None:
    """Turn a field or a control into a span."""
    node.clear(keep_tail=True)
    node.tag, node.text = TEXT + "span", text


def _control_text(control: etree._Element) -> str:
    def value(name: str, node: etree._Element = control) -> str:
        return node.get(_FORM + name, "")

    match str(control.tag).removeprefix(_FORM):
        case "checkbox" | "radio":
            is_set = value("current-state") == "checked" or value("current-selected") == "true"
            return f"{'☒' if is_set else '☐'} {value('label')}"
        case "listbox":
            chosen = (option for option in control if value("current-selected", option) == "true")
            return ", ".join(value("label", option) for option in chosen)
    return "" if value("echo-char") else value("current-value") or value("label")
