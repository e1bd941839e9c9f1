"""Read reStructuredText and Org by converting them to HTML with pandoc.

pandoc runs in its sandbox, so it follows no include and no address.
"""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pypandoc

from docflow.model.elements import Item, ReadWarning
from docflow.model.errors import corrupt
from docflow.reading.source import Source
from docflow.reading.web import read_html

# On these directives pandoc either fails or gives no warning.
_RST_EXTERNAL_CONTENT = re.compile(
    r"^( *\.\. +(?:raw|csv-table)::.*(?:\n +:.*)*?)\n +:(?:file|url): *(.*)", re.MULTILINE
)
_RST_FOOTNOTE = re.compile(r"^\.\. +\[(\d+|#[\w-]+)\]", re.MULTILINE)
_RST_FOOTNOTE_REFERENCE = re.compile(r"\[(\d+|#[\w-]+)\]_")
_BACKLINK = re.compile(r'<a [^<>]*role="doc-backlink">[^<>]*</a>')
_CAPTION_ATTRIBUTE = re.compile(r'<(?:pre|div)\b[^<>]* (?:data-)?caption="([^"]*)"[^<>]*>')
# Without its name, "deprecated:: 2.0" is just a number.
_SPHINX_NOTE = re.compile(r'<div class="(deprecated|version[a-z]+|seealso|todo)"[^<>]*>')

# These keep deep headings, planning lines, archived and tagged subtrees, snake_case and C:\Users.
_ORG_SETTINGS = """#+OPTIONS: H:99 p:t arch:t tex:verbatim ^:{} -:nil
#+EXCLUDE_TAGS: docflow_no_such_tag
#+SELECT_TAGS: docflow_no_such_tag
"""
_ORG_TEMPLATE = "<h1>$title$</h1><p>$subtitle$</p><p>$author$</p><p>$date$</p>\n$body$"
_ORG_ESCAPE = "\u200b"
"""A zero-width space is Org's escape character. The HTML reader drops it."""

_ORG_NOT_EXPORTED = re.compile(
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


def read_rst(source: Source) -> Iterator[Item]:
    """Read a reStructuredText file, restoring the notes and captions that pandoc leaves out."""
    text = source.text()
    html, warnings = _to_html(
        source, _keep_unused_footnotes(_RST_EXTERNAL_CONTENT.sub(r"\1", text)), "rst"
    )
    html = _SPHINX_NOTE.sub(r"\g<0><p>\1</p>", _BACKLINK.sub("", html))
    yield from read_html(_CAPTION_ATTRIBUTE.sub(r"<figcaption>\1</figcaption>\g<0>", html))
    yield from warnings
    yield from (_include_skipped(name) for _, name in _RST_EXTERNAL_CONTENT.findall(text))


def _keep_unused_footnotes(text: str) -> str:
    """Rewrite each footnote that nothing refers to as a paragraph."""
    used = set(_RST_FOOTNOTE_REFERENCE.findall(text))
    return _RST_FOOTNOTE.sub(lambda note: note[0] if note[1] in used else f"\n[{note[1]}]", text)


def read_org(source: Source) -> Iterator[Item]:
    """Read an Org file as Emacs shows it, including what an export would leave out."""
    text = _ORG_SETTINGS + _ORG_NOT_EXPORTED.sub(_make_org_exportable, source.text())
    html, warnings = _to_html(source, text, "org", _ORG_TEMPLATE)
    yield from read_html(html)
    yield from warnings


def _make_org_exportable(found: re.Match[str]) -> str:
    indent = found["indent"]
    if found["escaped"]:
        return found[0] + _ORG_ESCAPE
    if found["table"]:
        return _pad_org_rows(found[0])
    if found["block"] and found["arguments"].strip().lower() == "html":
        return f"{indent}#+begin_export html\n{found['body']}{indent}#+end_export"
    if found["block"] or found["drawer"]:
        body = found["body"] if found["block"] else indent + found["drawer"]
        return f"{indent}#+begin_example\n{body}{indent}#+end_example"
    return f"{indent}: {found['aside']}" if found["aside"] else ""


def _pad_org_rows(table: str) -> str:
    """Give all rows the same length, since pandoc cuts each to the length of the first."""
    rows = [row.rstrip().removesuffix("|") + "|" for row in table.split("\n")]
    bars = max(row.count("|") for row in rows)
    return "\n".join(
        row if row.lstrip().startswith("|-") else row + " |" * (bars - row.count("|"))
        for row in rows
    )


def _to_html(
    source: Source, text: str, syntax: str, page: str = ""
) -> tuple[str, list[ReadWarning]]:
    """Run pandoc. A syntax that keeps its title apart from its body needs a `page` template."""
    with TemporaryDirectory(dir=source.scratch) as folder:
        log, template = Path(folder, "log.json"), Path(folder, "page.html")
        command = [pypandoc.get_pandoc_path(), "--sandbox", f"--from={syntax}", "--to=html"]
        command += ["--mathml", "--wrap=none", "--preserve-tabs", "--syntax-highlighting=none"]
        command += [f"--log={log}"]
        if page:
            template.write_text(page)
            command += [f"--template={template}"]
        done = subprocess.run(command, input=text.encode(), capture_output=True, cwd=folder)
        if done.returncode:
            raise corrupt(f"pandoc could not read it as {syntax}")
        return done.stdout.decode(), list(
            dict.fromkeys(_log_warnings(json.loads(log.read_bytes())))
        )


def _log_warnings(log: list[dict[str, Any]]) -> Iterator[ReadWarning]:
    for entry in log:
        if entry["type"] == "CouldNotLoadIncludeFile":
            yield _include_skipped(entry["path"])
        elif entry["type"] == "SkippedContent":
            yield _markup_skipped(entry["contents"])
        elif entry["type"] in ("BlockNotRendered", "InlineNotRendered"):
            yield _markup_skipped(str(entry["contents"]["c"][-1]))


def _markup_skipped(markup: str) -> ReadWarning:
    return ReadWarning("markup-skipped", f"Markup is not understood: {markup[:80].strip()}")


def _include_skipped(name: str) -> ReadWarning:
    return ReadWarning("include-skipped", f"An included file is not read: {name}.")
