"""A chart as its titles and a table of the values that it draws, from the copy that it stores."""

from collections.abc import Iterator
from functools import lru_cache

from docflow.model.elements import Category, ReadWarning
from docflow.reading.ooxml.blocks import Block, Grid, Paragraph
from docflow.reading.ooxml.nodes import Node, attribute, find, find_all, is_on, to_int
from docflow.reading.ooxml.number_formats import NumberFormat
from docflow.reading.ooxml.package import Part
from docflow.reading.ooxml.text import body_text

Column = dict[int, str]

NO_VALUES = ReadWarning("chart-unreadable", "A chart stores no copy of its values.")
_number_format = lru_cache(NumberFormat)


def chart(part: Part) -> Iterator[Block]:
    root = part.parse()
    for title in find_all(root, ".//title"):
        if text := body_text(find(title, "tx")) or title.findtext(".//{*}v"):
            yield Paragraph(text, Category.FIGURE_CAPTION)
    tables: list[Block] = list(_tables(root))
    yield from tables or [NO_VALUES]
    for label in root.iter("{*}dLbl", "{*}trendlineLbl"):
        # A label with a field in it repeats the table; one without was typed by the author.
        if find(label, ".//fld") is None and (text := body_text(find(label, "tx"))):
            yield Paragraph(text, Category.FIGURE_CAPTION)
    if (shapes := part.first("chartUserShapes")) and (text := body_text(shapes.parse())):
        yield Paragraph(text, Category.FIGURE_CAPTION)


def _tables(root: Node) -> Iterator[Grid]:
    """A row for each category and a column for each series. Series share a table if they can."""
    from_1904 = is_on(attribute(root, "date1904"))
    tables: dict[str, list[tuple[str, Column]]] = {}
    for name, labels, values in _series(root):
        label_columns = [("", c) for data in labels for c in _columns(data, from_1904)]
        columns = tables.setdefault(repr(label_columns), label_columns)
        columns += [(name, c) for data in values for c in _columns(data, from_1904)]
    for columns in tables.values():
        if places := sorted({place for _, column in columns for place in column}):
            rows = ([column.get(place, "") for _, column in columns] for place in places)
            yield Grid.of([[name for name, _ in columns], *rows])


def _series(root: Node) -> Iterator[tuple[str, list[Node], list[Node]]]:
    for series in find_all(root, "chart/plotArea/*/ser"):
        _format_as_labelled(series)
        labels = [*series.iterchildren("{*}cat", "{*}xVal")]
        yield _name(series), labels, [*series.iterchildren("{*}val", "{*}yVal", "{*}bubbleSize")]
    # Waterfalls, treemaps and the other kinds that came with Office 2016 keep their data apart.
    stored = {data.get("id"): data for data in find_all(root, "chartData/data")}
    for series in find_all(root, ".//plotAreaRegion/series"):
        data = stored.get(attribute(series, "dataId"))
        yield _name(series), find_all(data, "strDim"), find_all(data, "numDim")


def _format_as_labelled(series: Node) -> None:
    """Values with no format of their own take that of the labels that show them."""
    labels = next(iter(find_all(series, "dLbls") or find_all(series.getparent(), "dLbls")), None)
    if is_on(attribute(labels, "showVal")) and (code := attribute(labels, "numFmt", "formatCode")):
        for stored in find_all(series, "val//formatCode"):
            if stored.text == "General" and not is_on(attribute(labels, "numFmt", "sourceLinked")):
                stored.text = code


def _name(series: Node) -> str:
    return " ".join(value.text or "" for value in find_all(series, "tx//v"))


def _columns(data: Node, from_1904: bool) -> Iterator[Column]:
    """Categories within categories are stored innermost first."""
    for level in reversed(find_all(data, ".//lvl") or [data]):
        code = level.get("formatCode") or level.findtext(".//{*}formatCode")
        yield {
            to_int(point.get("idx")): _shown(
                point.findtext("{*}v") or point.text or "", point.get("formatCode", code), from_1904
            )
            for point in find_all(level, ".//pt")
        }


def _shown(value: str, code: str | None, from_1904: bool) -> str:
    """Only numbers come with a format code."""
    try:
        return value if code is None else _number_format(code, from_1904).number(float(value))
    except ValueError:
        return value
