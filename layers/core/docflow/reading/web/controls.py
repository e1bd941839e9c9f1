"""Read the values of form controls. The prompt in an empty control is no value."""

import re

from selectolax.lexbor import LexborNode as Node

from docflow.reading.web.dom import integer

_PROMPT = re.compile(r"\W|(?:please|select|choose|pick)\b", re.IGNORECASE)


def is_check_box(node: Node) -> bool:
    """Whether an `<input>` is a check box or a radio button."""
    return (node.attrs.get("type") or "").lower() in ("checkbox", "radio")


def control_text(node: Node) -> str:
    """Return what an `<input>` or a `<select>` shows."""
    attributes = node.attributes
    if node.tag == "select":
        return _chosen_options(node)
    if is_check_box(node):
        return "☒" if "checked" in attributes else "☐"
    if (attributes.get("type") or "").lower() in ("hidden", "password", "file"):
        return ""
    return attributes.get("value") or attributes.get("alt") or ""


def _chosen_options(select: Node) -> str:
    chosen = select.css("option[selected]")
    if "multiple" in select.attrs or integer(select.attrs.get("size"), 1) > 1:
        unchosen = (f"☐ {_label(option)}" for option in select.css("option"))
        return ", ".join(map(_label, chosen)) or " ".join(unchosen)
    option = chosen[-1] if chosen else select.css_first("option:not([disabled])")
    if option is None:
        return ""
    attributes, label = option.attributes, _label(option)
    is_empty = not attributes.get("value", label)
    cannot_be_chosen = "disabled" in attributes or "hidden" in attributes
    is_prompt = cannot_be_chosen or (
        is_empty and ("required" in select.attrs or _PROMPT.match(label))
    )
    return "" if is_prompt else label


def _label(option: Node) -> str:
    return (option.attrs.get("label") or option.text()).strip()
