"""Read an ODS sheet's conditional formats: LibreOffice's own list, or the style maps."""

import re
from collections.abc import Iterator

from docflow.reading.ooxml.colours import NoColour
from docflow.reading.ooxml.nodes import Node, local_name
from docflow.reading.workbooks import conditions
from docflow.reading.workbooks.areas import WHOLE_SHEET, Area, parse_areas
from docflow.reading.workbooks.ods.styles import OdsStyles, Properties, local_attributes
from docflow.reading.workbooks.styles import Override
from docflow.reading.workbooks.worksheet import Rule

_QUOTED = r'"(?:[^"]|"")*+"'
_SHEET = r"\$?('(?:[^']|'')*+'|[^\s.:\[\]']*+)\."
_REFERENCE = re.compile(rf"{_QUOTED}|\[{_SHEET}([$\w]+)(?::{_SHEET}([$\w]+))?\]|;")
_CONDITION = re.compile(r"(?:\w+:)?(?:cell-content\(\) *)?(?:cell-content-is-)?([a-z-]*)(.*)", re.S)
_TEMPLATES = {
    "": "_CELL{}",
    "is-true-formula": "{}",
    "formula-is": "{}",
    "duplicate": conditions.DUPLICATE,
    "unique": conditions.UNIQUE,
    "is-error": "ISERROR(_CELL)",
    "is-no-error": "NOT(ISERROR(_CELL))",
    "begins-with": "LEFT(_CELL,LEN{0})={0}",
    "ends-with": "RIGHT(_CELL,LEN{0})={0}",
    "contains-text": "ISNUMBER(SEARCH({},_CELL))",
    "not-contains-text": "ISERROR(SEARCH({},_CELL))",
}


def listed_rules(conditional_format: Node, styles: OdsStyles) -> Iterator[Rule]:
    """Yield the rules of a `calcext:conditional-format` element."""
    areas = parse_addresses(local_attributes(conditional_format).get("target-range-address"))
    for node in conditional_format if areas else ():
        if local_name(node) in ("color-scale", "data-bar"):
            yield Rule(areas, "ISNUMBER(_CELL)", (0, 0), Override(fill=NoColour.UNKNOWN), False)
        elif local_name(node) in ("condition", "date-is"):
            stated = local_attributes(node)
            yield _rule(areas, stated.get("value", ""), stated, styles)


def mapped_rules(styles: OdsStyles) -> Iterator[Rule]:
    """Yield the rules of the `style:map` elements, each of which is for the cells of one style."""
    for index, stated in styles.maps:
        yield _rule([WHOLE_SHEET], stated.get("condition", ""), stated, styles)._replace(
            style=index
        )


def parse_addresses(addresses: str | None) -> list[Area]:
    """Parse a list of ranges such as `Stock.A1:Stock.B3`, whatever their sheet."""
    return parse_areas(re.sub(_SHEET, "", addresses or ""))


def _rule(areas: list[Area], condition: str, stated: Properties, styles: OdsStyles) -> Rule:
    base = (parse_addresses(stated.get("base-cell-address")) or areas)[0]
    override = styles.override(stated.get("apply-style-name", stated.get("style")))
    return Rule(areas, _formula(condition), (base.top, base.left), override)


def _formula(condition: str) -> str:
    if not condition:  # The rule is on a period such as "this month".
        return ""
    kind, rest = _CONDITION.findall(condition)[0]
    rest = _REFERENCE.sub(_to_excel, re.sub("^!=", "<>", rest))
    words = kind.split("-")
    if words[-1] == "between":
        return conditions.comparison("".join(words), _two_arguments(rest[1:-1]))
    if words[0] in ("top", "bottom") and rest[1:-1].isdecimal():
        is_bottom, is_percent = words[0] == "bottom", words[-1] == "percent"
        return conditions.ranking(int(rest[1:-1][:9]), is_bottom=is_bottom, is_percent=is_percent)
    if words[-1] == "average":
        return conditions.against_average(is_above=words[0] == "above", or_equal="equal" in words)
    return _TEMPLATES.get(kind, "").format(rest)


def _to_excel(found: re.Match[str]) -> str:
    """Rewrite a reference such as `[$Stock.A1:.B3]`, or the `;` between arguments."""
    sheet, first, _, last = found.groups()
    if not first:
        return "," if found[0] == ";" else found[0]
    return (sheet and f"{sheet}!") + first + (f":{last}" if last else "")


def _two_arguments(arguments: str) -> list[str]:
    depth = 0
    for found in re.finditer(rf"{_QUOTED}|[(),]", arguments):
        depth += (found[0] == "(") - (found[0] == ")")
        if found[0] == "," and not depth:
            return [arguments[: found.start()], arguments[found.end() :]]
    return []
