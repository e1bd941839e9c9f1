"""Remove the data that a chart stores but does not plot: filtered series, and hidden cells."""

import re
from functools import lru_cache

from docflow.reading.ooxml.nodes import Node, R, attribute, find_all, is_on, to_int
from docflow.reading.ooxml.package import Part

_REFERENCE = re.compile(r"'?(.+?)'?!\$([A-Z]{1,3})\$(\d{1,7})(?::\$([A-Z]{1,3})\$(\d{1,7}))?")
_HIDDEN_LINE = re.compile(rb"""<(?:\w+:)?(row|col)(\s[^<>]*?\bhidden=["'](?:1|true)[^<>]*)""")
_NUMBER_ATTRIBUTE = re.compile(rb"""\s(r|min|max)=["'](\d{1,7})""")
_DATA_TAGS = ("{*}cat", "{*}val", "{*}xVal", "{*}yVal", "{*}bubbleSize")
_MAX_COLUMNS = 2**14


def remove_unplotted(chart: Node, main: Part) -> bool:
    """Edit a chart in place, and return whether it had such data.

    `main` is the package's main part. Only in a workbook are a chart's cells looked up.
    """
    unplotted = find_all(chart, "chart/plotArea/*/extLst//ser")
    unplotted += [s for s in find_all(chart, ".//plotAreaRegion/series") if is_on(s.get("hidden"))]
    if main.name.endswith("workbook.xml") and is_on(attribute(chart, "chart/plotVisOnly")):
        sheets = {
            sheet.get("name"): main.target(sheet.get(R + "id"))
            for sheet in find_all(main.root, "sheets/sheet")
        }
        for series in find_all(chart, "chart/plotArea/*/ser"):
            data = series.iterchildren(*_DATA_TAGS)
            hidden = [point for node in data for point in _hidden_points(node, sheets)]
            values = find_all(series, "val//pt") + find_all(series, "yVal//pt")
            unplotted += [series] if values and set(values) <= set(hidden) else hidden
    for node in unplotted:
        if (parent := node.getparent()) is not None:
            parent.remove(node)
    return bool(unplotted)


def _hidden_points(data: Node, sheets: dict[str | None, Part | None]) -> list[Node]:
    """Return the points that come from hidden cells. Excel stores none, but libraries do."""
    found = _REFERENCE.fullmatch(data.findtext("*/{*}f") or "")
    if not (found and (sheet := sheets.get(found[1].replace("''", "'")))):
        return []
    rows = range(int(found[3]), int(found[5] or found[3]) + 1)
    columns = range(_column_number(found[2]), _column_number(found[4] or found[2]) + 1)
    count = to_int(attribute(data, "*/*/ptCount"))
    if count not in (len(rows), len(columns)):
        return []
    hidden_rows, hidden_columns = _hidden_lines(sheet)
    along, across = (rows, hidden_rows), (columns, hidden_columns)
    (cells, hidden), (line, hidden_lines) = (
        (along, across) if count == len(rows) else (across, along)
    )
    is_all_hidden = hidden_lines.issuperset(line)
    points = find_all(data, ".//pt")
    return [p for p in points if is_all_hidden or cells.start + to_int(p.get("idx")) in hidden]


@lru_cache(maxsize=8)
def _hidden_lines(sheet: Part) -> tuple[set[int], set[int]]:
    """Return the numbers of a sheet's hidden rows and columns, without parsing its cells."""
    rows: set[int] = set()
    columns: list[int] = []
    for tag, attributes in _HIDDEN_LINE.findall(sheet.read()):
        numbers = {name: int(value) for name, value in _NUMBER_ATTRIBUTE.findall(attributes)}
        if tag == b"row":
            rows.add(numbers.get(b"r", 0))
        else:
            first = max(numbers.get(b"min", 0), columns[-1] + 1 if columns else 0)
            columns += range(first, min(numbers.get(b"max", 0), _MAX_COLUMNS) + 1)
    return rows, set(columns)


def _column_number(letters: str) -> int:
    return sum((ord(letter) - ord("@")) * 26**n for n, letter in enumerate(letters[::-1]))
