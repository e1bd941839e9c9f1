"""Parse XML. Prefixes stay as written, and no DTD or entity outside the file is opened."""

from html.entities import html5
from xml.etree.ElementTree import Element as Node
from xml.etree.ElementTree import TreeBuilder
from xml.parsers import expat

from docflow.model.errors import corrupt

COMMENT = "#comment"
"""The tag of a comment's node."""


def parse(text: str) -> tuple[Node, list[str]]:
    """Return a node that holds the root, and the names of the entities that were not read."""
    tree = TreeBuilder()
    unread: dict[str, None] = {}

    def comment(words: str) -> None:
        tree.start(COMMENT, {})
        tree.data(words)
        tree.end(COMMENT)

    def external(context: str, base: str | None, address: str | None, name: str | None) -> int:
        unread[str(address)] = None
        return 1

    def undeclared(name: str, is_parameter: bool) -> None:
        """Expand the entity as HTML does, since most DTDs declare the same characters."""
        if f"{name};" not in html5:
            unread[name] = None
        tree.data(html5.get(f"{name};", f"&{name};"))

    parser = expat.ParserCreate()
    parser.UseForeignDTD()  # Or else an entity such as &nbsp; is an error in a file with no DTD.
    parser.buffer_text = True
    parser.StartElementHandler = tree.start
    parser.EndElementHandler = tree.end
    parser.CharacterDataHandler = tree.data
    parser.CommentHandler = comment
    parser.ExternalEntityRefHandler = external
    parser.SkippedEntityHandler = undeclared
    document = tree.start("", {})
    markup = text.lstrip()
    try:
        parser.Parse(markup, True)
    except expat.ExpatError as error:
        line = error.lineno + text.count("\n", 0, len(text) - len(markup))
        raise corrupt(f"it is not XML at line {line}: {expat.ErrorString(error.code)}") from None
    return document, list(unread)
