"""The warnings for what a Word document hides, and the test of whether there is any need of one."""

from docflow.model.elements import ReadWarning
from docflow.reading.hidden import left_out
from docflow.reading.ooxml.nodes import Node, W

HIDDEN = left_out("Content that is marked as hidden", "hidden-content")
UNREADABLE = left_out("Text too small to see, or in its background's colour,", "hidden-content")
DELETED = left_out("What a tracked change deletes", "hidden-content")

_TEXT = ("{*}t", W + "delText")
_OTHER_CONTENT = (
    *("{*}blip", "{*}imagedata", "{*}chart", "{*}relIds", "{*}textpath", "{*}OLEObject"),
    *(W + "sym", W + "footnoteReference", W + "endnoteReference"),
)


def warn_if_filled(node: Node, warning: ReadWarning) -> list[ReadWarning]:
    """Return the warning for a node that is left out, unless it holds no text or picture."""
    has_text = any(each.text and not each.text.isspace() for each in node.iter(*_TEXT))
    return [warning] if has_text or next(node.iter(*_OTHER_CONTENT), None) is not None else []


def is_all_deleted(node: Node) -> bool:
    """Whether all the content of a row or a paragraph is a tracked deletion.

    DOC and RTF mark only the content of a deleted row or list item, not the row or item itself.
    """
    if next(node.iter(W + "delText"), None) is None:
        return False
    shown = node.iter(W + "t", W + "drawing", W + "pict", W + "object", W + "sym", "{*}oMath")
    return all(next(each.iterancestors(W + "del"), None) is not None for each in shown)
