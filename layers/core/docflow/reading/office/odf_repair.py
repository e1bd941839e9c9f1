"""Repair an OpenDocument file's XML where its conversion would not show what was last shown."""

from itertools import islice

from lxml import etree

_ODF = "{{urn:oasis:names:tc:opendocument:xmlns:{}:1.0}}".format
OFFICE, STYLE, TABLE, TEXT, DRAW = map(_ODF, ("office", "style", "table", "text", "drawing"))
_FORM = _ODF("form")
_XML_ID = "{http://www.w3.org/XML/1998/namespace}id"
# LibreOffice would write today's date or its own copy's name, and loses or doubles some results.
_FIELDS = (
    *("date", "time", "file-name", "author-name", "author-initials", "title", "subject"),
    *("sequence", "sequence-ref", "bookmark-ref", "reference-ref", "note-ref", "chapter"),
    *("bibliography-mark", "placeholder", "variable-set", "variable-get", "variable-input"),
    *("user-field-get", "expression", "page-count"),
)
_PARAGRAPHS = (TEXT + "p", TEXT + "h")
_HIDDEN_STYLE = "docflow-hidden"
# OOXML has no text on a connector, and no such callout.
_PLAINER_SHAPES = {DRAW + "connector": DRAW + "line", DRAW + "caption": DRAW + "rect"}


def repair(root: etree._Element) -> None:
    """Edit the tree in place: freeze fields and form values as text, and mark what is hidden."""
    _mark_hidden(root)
    for field in root.iter(*(TEXT + name for name in _FIELDS)):
        if field.text and field.get(TEXT + "display") != "none":
            _replace_with_text(field, field.text)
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
                _replace_with_text(place, _control_text(control))


def _mark_hidden(root: etree._Element) -> None:
    """Replace each hidden section or paragraph by one hidden word, since OOXML hides only text."""
    sections = [
        section
        for section in root.iter(TEXT + "section")
        if section.get(TEXT + "display") == "none" or _is_hidden_by_condition(section)
    ]
    fields = filter(_is_hidden_by_condition, root.iter(TEXT + "hidden-paragraph"))
    hidden = sections + [
        p for field in fields for p in islice(field.iterancestors(*_PARAGRAPHS), 1)
    ]
    if not hidden:
        return
    if (styles := root.find(OFFICE + "automatic-styles")) is None:
        root.insert(0, styles := etree.Element(OFFICE + "automatic-styles"))
    naming = {STYLE + "name": _HIDDEN_STYLE, STYLE + "family": "paragraph"}
    style = etree.SubElement(styles, STYLE + "style", naming)
    etree.SubElement(style, STYLE + "text-properties", {TEXT + "display": "none"})
    for node in hidden:
        node.clear(keep_tail=True)
        node.tag, node.text = TEXT + "p", "hidden"
        node.set(TEXT + "style-name", _HIDDEN_STYLE)


def _is_hidden_by_condition(node: etree._Element) -> bool:
    return node.get(TEXT + "is-hidden") == "true" and node.get(TEXT + "display") != "true"


def _replace_with_text(node: etree._Element, text: str) -> None:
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
