"""Read an XLSX sheet's conditional formats, with those in Excel 2010's extension."""

from docflow.reading.ooxml.colours import NoColour
from docflow.reading.ooxml.nodes import Node, find, find_all, is_on, to_int
from docflow.reading.workbooks import conditions
from docflow.reading.workbooks.areas import parse_areas
from docflow.reading.workbooks.styles import Override
from docflow.reading.workbooks.worksheet import Rule
from docflow.reading.workbooks.xlsx.styles import XlsxStyles

_COLOURED_BY_VALUE = ("colorScale", "dataBar")


def read_rules(sheet: Node, styles: XlsxStyles) -> list[Rule]:
    """Return the rules in order of priority."""
    found = []
    for holder in sheet.iter("{*}conditionalFormatting"):
        if not (areas := parse_areas(holder.get("sqref") or holder.findtext("{*}sqref"))):
            continue
        origin = min(area.top for area in areas), min(area.left for area in areas)
        for node in find_all(holder, "cfRule"):
            if node.get("type") in _COLOURED_BY_VALUE:
                formula, override = "ISNUMBER(_CELL)", Override(fill=NoColour.UNKNOWN)
            else:
                listed = styles.differential_formats.get(to_int(node.get("dxfId"), -1))
                formula = _formula(node)
                override = styles.override(find(node, "dxf") if listed is None else listed)
            rule = Rule(areas, formula, origin, override, is_on(node.get("stopIfTrue")))
            found.append((to_int(node.get("priority")), rule))
    return [rule for _, rule in sorted(found, key=lambda entry: entry[0])]


def _formula(rule: Node) -> str:
    formulas = [(node.text or "").removeprefix("=") for node in rule.iter("{*}formula", "{*}f")]
    match rule.get("type"):
        case "cellIs":
            return conditions.comparison(rule.get("operator", ""), formulas)
        case "duplicateValues":
            return conditions.DUPLICATE
        case "uniqueValues":
            return conditions.UNIQUE
        case "top10":
            is_bottom, is_percent = is_on(rule.get("bottom")), is_on(rule.get("percent"))
            rank = to_int(rule.get("rank"), 10)
            return conditions.ranking(rank, is_bottom=is_bottom, is_percent=is_percent)
        case "aboveAverage" if not to_int(rule.get("stdDev")):
            is_above, or_equal = (
                is_on(rule.get("aboveAverage", "1")),
                is_on(rule.get("equalAverage")),
            )
            return conditions.against_average(is_above=is_above, or_equal=or_equal)
        case "iconSet":
            return "FALSE"
    # The rules on text, blanks, errors and dates are stored as a formula too.
    return formulas[0] if formulas else ""
