"""Tell a document that is typed in a monospace font from one that has code in it."""

from collections import Counter
from itertools import islice

from docflow.model.elements import Style
from docflow.reading.ooxml.nodes import W, first_child
from docflow.reading.ooxml.package import Part
from docflow.reading.word.styles import CellFormat, WordStyles

_SAMPLE_PARAGRAPHS = 500
_MIN_SHARE = 0.8


def is_typewritten(main: Part, styles: WordStyles) -> bool:
    """Whether nearly all the text of the body's first pages are in a monospace font."""
    paragraphs = (p for block in main.stream(W + "body") for p in block.iter(W + "p"))
    lengths: Counter[bool] = Counter()
    for node in islice(paragraphs, _SAMPLE_PARAGRAPHS):
        paragraph = styles.paragraph_properties(first_child(node, W + "pPr"))
        for run in node.iter(W + "r"):
            own = styles.direct(first_child(run, W + "rPr"))
            is_code = Style.CODE in styles.run_format(own, paragraph, CellFormat()).style
            lengths[is_code] += len((run.findtext(W + "t") or "").strip())
    return lengths[True] > _MIN_SHARE * lengths.total()
