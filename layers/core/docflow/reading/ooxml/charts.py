"""Read a chart from the copy of its data that it stores. Its workbook is not opened."""

from collections.abc import Iterator
from functools import lru_cache

from docflow.model.elements import Category, Element, ReadWarning, Table
from docflow.reading.hidden import left_out
from docflow.reading.ooxml.blocks import Block, with_category
from docflow.reading.ooxml.chart_filters import remove_unplotted
from docflow.reading.ooxml.drawingml import Backdrop, read_shape_text, read_text
from docflow.reading.ooxml.nodes import Node, attribute, find, find_all, is_on, to_int
from docflow.reading.ooxml.number_formats import NumberFormat
from docflow.reading.ooxml.package import Part

_Column = dict[int, str]
"""A column's values, by the index of their data point."""

NO_VALUES = ReadWarning("chart-unreadable", "A chart stores no copy of its values.")
_number_format = lru_cache(NumberFormat)


def read_chart(part: Part) -> Iterator[Block]:
    """Yield a chart's titles, its values as tables, and any text typed onto it."""
    root = part.parse()
    backdrop = Backdrop.unknown(part)
    if not part.package.source.keeps_hidden and remove_unplotted(root, part.package.main_part()):
        yield left_out("Data that a chart does not plot", "hidden-content")
    for title in find_all(root, ".//title"):
        typed = list(read_text(find(title, "tx"), part, Category.FIGURE_CAPTION, backdrop))
        yield from typed or with_category(Category.FIGURE_CAPTION, [title.findtext(".//{*}v", "")])
    tables: list[Block] = [Element(Category.TABLE, table) for table in _tables(root)]
    yield from tables or [NO_VALUES]
    for label in root.iter("{*}dLbl", "{*}trendlineLbl"):
        # A label with a field in it repeats the table; one without was typed by the author.
        if find(label, ".//fld") is None:
            yield from read_text(find(label, "tx"), part, Category.FIGURE_CAPTION, backdrop)
    if shapes := part.first("chartUserShapes"):
        for shape in find_all(shapes.parse(), ".//sp"):
            yield from with_category(Category.FIGURE_CAPTION, read_shape_text(shape, shapes))


def _tables(root: Node) -> Iterator[Table]:
    """Yield tables with a row for each category and a column for each series.

    Series that have the same categories share a table.
    """
    from_1904 = is_on(attribute(root, "date1904"))
    tables: dict[str, list[tuple[str, _Column]]] = {}
    for name, labels, values in _series(root):
        label_columns = [("", c) for data in labels for c in _columns(data, from_1904)]
        columns = tables.setdefault(repr(label_columns), label_columns)
        columns += [(name, c) for data in values for c in _columns(data, from_1904)]
    for columns in tables.values():
        if indexes := sorted({index for _, column in columns for index in column}):
            rows = ([column.get(index, "") for _, column in columns] for index in indexes)
            yield Table([[name for name, _ in columns], *rows])


def _series(root: Node) -> Iterator[tuple[str, list[Node], list[Node]]]:
    """Yield each series as its name, its category nodes and its value nodes."""
    for series in find_all(root, "chart/plotArea//ser"):
        _apply_label_format(series)
        labels = [*series.iterchildren("{*}cat", "{*}xVal")]
        yield (
            _series_name(series),
            labels,
            [*series.iterchildren("{*}val", "{*}yVal", "{*}bubbleSize")],
        )
    # Waterfalls, treemaps and the other kinds that came with Office 2016 store data separately.
    stored = {data.get("id"): data for data in find_all(root, "chartData/data")}
    for series in find_all(root, ".//plotAreaRegion/series"):
        data = stored.get(attribute(series, "dataId"))
        yield _series_name(series), find_all(data, "strDim"), find_all(data, "numDim")


def _apply_label_format(series: Node) -> None:
    """Give values that have no number format the format of their data labels."""
    labels = next(iter(find_all(series, "dLbls") or find_all(series.getparent(), "dLbls")), None)
    if is_on(attribute(labels, "showVal")) and (code := attribute(labels, "numFmt", "formatCode")):
        for stored in find_all(series, "val//formatCode"):
            if stored.text == "General" and not is_on(attribute(labels, "numFmt", "sourceLinked")):
                stored.text = code


def _series_name(series: Node) -> str:
    return " ".join(value.text or "" for value in find_all(series, "tx//v"))


def _columns(data: Node, from_1904: bool) -> Iterator[_Column]:
    """Yield a column for each level of categories, outermost first, or one of values."""
    for level in reversed(find_all(data, ".//lvl") or [data]):
        code = level.get("formatCode") or level.findtext(".//{*}formatCode")
        yield {
            to_int(point.get("idx")): _format_value(
                point.findtext("{*}v") or point.text or "", point.get("formatCode", code), from_1904
            )
            for point in find_all(level, ".//pt")
        }


def _format_value(value: str, code: str | None, from_1904: bool) -> str:
    """Apply a number format. A value with no format code is text."""
    try:
        return value if code is None else _number_format(code, from_1904).number(float(value))
    except ValueError:
        return value
