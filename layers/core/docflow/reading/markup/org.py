"""Org as Emacs shows it. pandoc reads it as Emacs would export it, so the text is prepared."""

import re
from collections.abc import Iterator

from docflow.model.elements import Item
from docflow.reading.markup.pandoc import to_html
from docflow.reading.source import Source
from docflow.reading.web import read_html

# Every level of heading, planning lines, archived and tagged subtrees, snake_case and C:\Users.
_SETTINGS = """#+OPTIONS: H:99 p:t arch:t tex:verbatim ^:{} -:nil
#+EXCLUDE_TAGS: docflow_no_such_tag
#+SELECT_TAGS: docflow_no_such_tag
"""
_PAGE = "<h1>$title$</h1><p>$subtitle$</p><p>$author$</p><p>$date$</p>\n$body$"
_ESCAPE = "\u200b"
"""Org's own way to make markup plain text. The HTML reader drops the character."""

_NOT_EXPORTED = re.compile(
    r"""^(?P<indent>[ \t]*)(?:
      \#\+begin_(?P<block>src|example|export|comment)\b(?P<arguments>.*)\n
        (?P<body>(?:(?![ \t]*\#\+end_(?P=block)|\*+[ ]).*\n)*+)[ \t]*\#\+end_.*
    | (?P<drawer>:(?!end:)[\w-]+:[ \t]*\n(?:(?![ \t]*:end:|\*+[ ]).*\n)*+)[ \t]*:end:.*
    | \#\+(?:options|exclude_tags|select_tags|startup|results(?:\[.*\])?):.*
    | (?P<table>\|.*(?:\n[ \t]*\|.*)+)
    | (?P<aside>\#(?:[ ]|\+(?:description|keywords|email|filetags|category|summary):).*)
    )|(?P<escaped>^\*+[ ]+(?:[A-Z]+[ ]+)?(?=COMMENT\b)|\[(?=fn:)|\[(?=-\]))""",
    re.VERBOSE | re.MULTILINE | re.IGNORECASE,
)


def read_org(source: Source) -> Iterator[Item]:
    text = _SETTINGS + _NOT_EXPORTED.sub(_shown, source.text())
    html, notices = to_html(source, text, "org", _PAGE)
    yield from read_html(html)
    yield from notices


def _shown(found: re.Match[str]) -> str:
    indent = found["indent"]
    if found["escaped"]:
        return found[0] + _ESCAPE
    if found["table"]:
        return _squared(found[0])
    if found["block"] and found["arguments"].strip().lower() == "html":
        return f"{indent}#+begin_export html\n{found['body']}{indent}#+end_export"
    if found["block"] or found["drawer"]:
        body = found["body"] if found["block"] else indent + found["drawer"]
        return f"{indent}#+begin_example\n{body}{indent}#+end_example"
    return f"{indent}: {found['aside']}" if found["aside"] else ""


def _squared(table: str) -> str:
    """pandoc cuts every row to the length of the first."""
    rows = [row.rstrip().removesuffix("|") + "|" for row in table.split("\n")]
    bars = max(row.count("|") for row in rows)
    return "\n".join(
        row if row.lstrip().startswith("|-") else row + " |" * (bars - row.count("|"))
        for row in rows
    )
