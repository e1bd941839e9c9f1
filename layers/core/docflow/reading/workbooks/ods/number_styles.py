"""Write an OpenDocument number style as Excel's format code.

A cell stores its text in its own style, so this is needed only for a conditional format's.
"""

from collections.abc import Mapping

from docflow.reading.ooxml.nodes import Node, attribute, find_all, local_name, to_float, to_int

_DATE_PARTS = {
    "year": ("yy", "yyyy"),
    "month": ("m", "mm"),
    "day": ("d", "dd"),
    "day-of-week": ("ddd", "dddd"),
    "hours": ("h", "hh"),
    "minutes": ("m", "mm"),
    "seconds": ("s", "ss"),
    "am-pm": ("AM/PM", "AM/PM"),
    "text-content": ("@", "@"),
}
"""The short and the long form of each."""
_MAX_DIGITS = 30


def format_code(style: Node, styles: Mapping[str | None, Node]) -> str:
    """Return a style's code. `styles` has those that it may use for some values, by name."""
    mapped = [
        (attribute(node, ".", "condition") or "", styles[name])
        for node in find_all(style, "map")
        if (name := attribute(node, ".", "apply-style-name")) in styles
    ]
    sections = [
        f"[{condition.removeprefix('value()').replace('!=', '<>')}]{_section(other)}"
        for condition, other in mapped[:2]
    ] + [_section(other) for _, other in mapped[2:]]
    own = _section(style)
    if local_name(style) == "text-style" and "@" not in own:
        sections += [""] * (3 - len(sections))
    return ";".join([*sections, own])


def _section(style: Node) -> str:
    return "".join(_part(node, local_name(style)) for node in style)


def _part(node: Node, style_kind: str) -> str:
    def count(name: str, default: int = 0) -> int:
        return min(to_int(attribute(node, ".", name), default), _MAX_DIGITS)

    kind, is_long = local_name(node), attribute(node, ".", "style") == "long"
    if kind in ("text", "currency-symbol"):
        live = "%" if style_kind == "percentage-style" else ""
        return "".join(c if c == live else f"\\{c}" for c in node.text or "")
    if kind in _DATE_PARTS:
        is_name = attribute(node, ".", "textual") == "true"
        return "mm" * is_name + _DATE_PARTS[kind][is_long]
    if kind == "fraction":
        denominator = attribute(node, ".", "denominator-value")
        denominator = denominator or "?" * count("min-denominator-digits", 1)
        return "# " * (count("min-integer-digits", -1) >= 0) + f"?/{denominator}"
    if kind not in ("number", "scientific-number"):
        return ""
    if (places := count("decimal-places", -1)) < 0:
        return "General"
    whole = "0" * count("min-integer-digits") or "#"
    if attribute(node, ".", "grouping") == "true":
        digits = whole.rjust(4, "#")
        whole = f"{digits[:-3]},{digits[-3:]}"
    decimals = ("0" * count("min-decimal-places", places)).ljust(places, "#")
    factor = to_float(attribute(node, ".", "display-factor") or "1")
    exponent = "E+" + "0" * count("min-exponent-digits", 2) if kind != "number" else ""
    return whole + (decimals and f".{decimals}") + exponent + "," * f"{factor:,.0f}".count(",")
