"""Find what the author wrote to describe a picture."""

import re

from docflow.reading.ooxml.nodes import Node, find, local_name

# These are compiled only when needed, to spare a small deck that time.
_GENERATED_NOTICE = r"""(?ix) \n\r?\n [^\n]{0,60}
    (?: autom[aá]t | AI-generated | \b(?:IA|KI|AI|ИИ)\b | автоматическ | 自動 | 自动 | 자동 )
    [^\n]{0,60} \Z"""
"""The line that Office adds, in the user's language, below a description that it wrote itself."""
_FILE_NAME = r"""(?ix)
    .*\.(?:png|jpe?g|gif|bmp|tiff?|svg|webp|[ew]mf|eps|pdf|ico|heic|pict?) (?:[@?]\S*)?
    | (?:[a-z]:\\|\\\\).* | (?:https?|file|cid|data):\S* | (?=\S*+\Z).*(?:[_%]|\d{4}).*
    | (?:picture|image|graphic|shape|img|pic) \W? \d*"""


def alt_text(picture: Node) -> str:
    """Return the description or else the title of a `blip` or an `imagedata`, or ""."""
    stated = (
        holder.get(name, "") for name in ("descr", "alt", "title") for holder in _holders(picture)
    )
    texts = (
        " ".join(re.sub(_GENERATED_NOTICE, "", text.strip()).split()) for text in stated if text
    )
    return next((text for text in texts if text and not re.fullmatch(_FILE_NAME, text)), "")


def _holders(picture: Node) -> list[Node]:
    """Return what may describe it: Word's frame, unless that holds a group, and its shape."""
    shape = next(picture.iterancestors("{*}pic", "{*}sp", "{*}shape"), None)
    if shape is None or local_name(shape) == "shape":
        return [] if shape is None else [shape]
    holders = (find(shape, "../../../docPr"), find(shape, "*/cNvPr"))
    return [holder for holder in holders if holder is not None]
