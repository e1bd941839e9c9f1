"""A web page's title, language and `<meta>` elements."""

import re
from collections import defaultdict
from collections.abc import Iterator

from docflow.reading.metadata.fields import Field, Name
from docflow.reading.source import Source
from docflow.reading.web import dom

_META: dict[Name, str] = {
    "title": "dc.title dcterms.title citation_title og:title",
    "authors": "citation_author dc.creator dcterms.creator author article:author",
    "created": "dcterms.created article:published_time datepublished citation_publication_date "
    "citation_date dcterms.issued dcterms.date dc.date created date",
    "modified": "dcterms.modified article:modified_time datemodified last-modified changed",
    "language": "content-language dc.language dcterms.language language og:locale",
}
"""The names of the `<meta>` elements that give each field, the most trusted first."""
_NAME_ATTRIBUTES = ("name", "property", "itemprop", "http-equiv")
_END_OF_HEAD = re.compile(r"</head\s*>", re.IGNORECASE)
_MAX_HEAD_CHARS, _UNCLOSED_HEAD_CHARS = 2**21, 2**15


def head(source: Source) -> Iterator[Field]:
    with source.open_text() as file:
        start = file.read(_MAX_HEAD_CHARS).removeprefix("\ufeff")
    end = found.end() if (found := _END_OF_HEAD.search(start)) else _UNCLOSED_HEAD_CHARS
    if not (page := dom.parse(start[:end])):
        return
    if title := page.root.css_first("title:not(svg title)"):
        yield "title", title.text()
    yield from (("language", page.root.attributes.get(name)) for name in ("lang", "xml:lang"))
    stated = defaultdict(list)
    for meta in (node.attributes for node in page.root.css("meta[content]")):
        # An author may be given as the address of a profile.
        if (content := meta["content"]) and not content.startswith(("http://", "https://")):
            for key in _NAME_ATTRIBUTES:
                stated[(meta.get(key) or "").lower()].append(content)
    for name, keys in _META.items():
        for values in filter(None, map(stated.get, keys.split())):
            yield name, values if name == "authors" and values[1:] else values[0]
