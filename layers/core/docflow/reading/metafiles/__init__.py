"""Read the text in a Windows metafile: what a table or a chart becomes when pasted as a picture.

`emf`, `emf_plus` and `wmf` play the file's records into a `drawing`, and `arrange` puts its words
in reading order.
"""

import re
from collections.abc import Iterator

from docflow.model import geometry
from docflow.model.elements import Category, Element, Picture, ReadWarning
from docflow.model.errors import Rejected
from docflow.model.geometry import Box
from docflow.reading.hidden import left_out
from docflow.reading.metafiles import emf, wmf

_INCOMPLETE = ReadWarning(
    "image-unreadable", "Part of a picture is damaged or in a rare form, so its text is not read."
)
_EQUATION_MARK = re.compile(rb"(?s).{,256}\x0c\0MathType\0\0")
"""MathType and Equation Editor begin a picture with a comment that gives its baseline."""
_EQUATION_COPY = re.compile(rb"(?s)(?:MathTypeUU..|AppsMFCC.{10}Design Science[^\0]*\0)(.*)")


def read_text(picture: Picture, shown: Box | None = None) -> Iterator[Element | ReadWarning]:
    """Yield the text of an EMF or WMF picture, or of the part `shown`, in shares of its size."""
    if _EQUATION_MARK.match(picture.data):
        yield _read_equation(picture.data)
        return
    drawing = (emf if picture.kind == "image/emf" else wmf).play(picture.data)
    words = drawing.words
    if shown:
        left, top, right, bottom = drawing.frame
        x0, x1 = (left + share * (right - left) for share in shown[::2])
        y0, y1 = (top + share * (bottom - top) for share in shown[1::2])
        window = x0, y0, x1, y1
        words = [w for w in words if geometry.contains(window, w.centre.real, w.centre.imag)]
    if words:
        from docflow.reading.metafiles.arrange import arrange  # Layout analysis is slow to import.

        yield from arrange(words, drawing.rules)
    if len(words) < len(drawing.words):
        yield left_out("Text in the cropped part of a picture", "hidden-content")
    if drawing.is_incomplete:
        yield _INCOMPLETE


def _read_equation(data: bytes) -> Element | ReadWarning:
    """Read the copy that an equation's picture may hold. Its drawn letters are in no order."""
    from docflow.reading.ooxml.mathtype import read_equation

    copy = _EQUATION_COPY.search(data)
    try:
        return Element(Category.FORMULA, read_equation(copy[1] if copy else b""))
    except Rejected:
        return ReadWarning("image-unreadable", "An equation that is only a picture is not read.")
