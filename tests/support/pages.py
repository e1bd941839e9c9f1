"""Input for layout analysis, made with no PDF library.

Text is 10 points high unless a size is given, and each character is half as wide as it is high.
"""

from itertools import accumulate

from docflow.layout.analyze import DocumentStats, analyze
from docflow.layout.fonts import FontStyle
from docflow.layout.margins import MarginStats
from docflow.layout.page import PageContent, Run, WordBox

BOLD = FontStyle("Bold", is_bold=True)
FIXED_PITCH = FontStyle("Mono", is_fixed_pitch=True)
PROSE = "The keeper walks the towpath every morning and notes the level of the water."


def run(text, x=50, y=300, size=10, width=None, **fields):
    """Return a run whose top left corner is at (x, y)."""
    right = x + (width or len(text) * size / 2)
    return Run(text, (x, y, right, y + size), size, **fields)


def beside(left, text, gap, drop=0, size=10):
    """Return a run `gap` points to the right of another, with its centre `drop` points lower."""
    _, top, right, bottom = left.box
    return run(text, right + gap, (top + bottom - size) / 2 + drop, size)


def spaced(text, space):
    """Return one run that knows where its words are, with `space` points between them."""
    words = text.split()
    starts = accumulate((5 * len(word) + space for word in words), initial=50)
    boxes = [WordBox(word, run(word, x).box) for word, x in zip(words, starts, strict=False)]
    return run(text, width=boxes[-1].box[2] - 50, words=boxes)


def column(*texts, y=300, pitch=12, **fields):
    """Return a run for each text, one under another."""
    return [run(text, y=y + pitch * index, **fields) for index, text in enumerate(texts)]


def page(*runs):
    """Return a page of 600 by 800 points, whose source gives the runs in this order."""
    return PageContent(1, (600, 800), list(runs), source_text=" ".join(r.text for r in runs))


def blocks(first, *others):
    """Analyse the first page of a document whose body text is 10 points high."""
    return analyze(first, DocumentStats(10, MarginStats.from_pages([first, *others])))
