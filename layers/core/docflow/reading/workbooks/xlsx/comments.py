"""Read the comments on an XLSX sheet's cells."""

from docflow.reading.ooxml.nodes import find_all
from docflow.reading.ooxml.package import Part
from docflow.reading.workbooks.areas import parse_areas
from docflow.reading.workbooks.text import comment
from docflow.reading.workbooks.worksheet import Anchored, RichText
from docflow.reading.workbooks.xlsx.styles import XlsxStyles


def read_comments(sheet: Part, styles: XlsxStyles) -> list[Anchored]:
    """Return a sheet's notes, and then its threaded comments."""
    threads: list[tuple[str | None, RichText]] = [
        (node.get("ref"), ((node.findtext("{*}text", ""), None),))
        for part in sheet.related("threadedComment")
        for node in find_all(part.parse(), "threadedComment")
    ]
    # Each thread is also stored as a note, behind a paragraph about old versions of Excel.
    threaded = dict(threads)
    notes = [
        (node.get("ref"), styles.runs(text))
        for part in sheet.related("comments")
        for node in find_all(part.parse(), "commentList/comment")
        for text in find_all(node, "text")
        if node.get("ref") not in threaded
    ]
    return [
        comment(area.top, area.left, runs)
        for reference, runs in notes + threads
        for area in parse_areas(reference)[:1]
    ]
