"""pandoc, in its sandbox: it reads the one file it is given, and no include or address."""

import json
import re
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pypandoc

from docflow.model.elements import Item, Notice
from docflow.model.errors import corrupt
from docflow.reading.source import Source
from docflow.reading.web import read_html

# Show what Emacs shows, not what it would export: every level of heading, planning lines,
# drawers, subtrees tagged `noexport`, and snake_case without a subscript.
_ORG_SETTINGS = "#+OPTIONS: H:99 p:t d:t ^:{} -:nil\n#+EXCLUDE_TAGS: docflow_excludes_nothing\n"
_ORG_PAGE = "<h1>$title$</h1><p>$subtitle$</p><p>$author$</p><p>$date$</p>\n$body$"
# On these, pandoc either fails or says nothing.
_RST_OUTSIDE_CONTENT = re.compile(
    r"^( *\.\. +(?:raw|csv-table)::.*(?:\n +:.*)*?)\n +:(?:file|url): *(.*)", re.MULTILINE
)


def read_rst(source: Source) -> Iterator[Item]:
    text = source.text()
    html, notices = to_html(source, _RST_OUTSIDE_CONTENT.sub(r"\1", text).encode(), "rst")
    yield from read_html(html)
    yield from notices
    yield from (_not_included(name) for _, name in _RST_OUTSIDE_CONTENT.findall(text))


def read_org(source: Source) -> Iterator[Item]:
    html, notices = to_html(source, (_ORG_SETTINGS + source.text()).encode(), "org", _ORG_PAGE)
    yield from read_html(html)
    yield from notices


def to_html(source: Source, data: bytes, syntax: str, page: str = "") -> tuple[str, list[Notice]]:
    """`page` is a template, for a syntax that keeps its title apart from its body."""
    with TemporaryDirectory(dir=source.scratch) as folder:
        log, template = Path(folder, "log.json"), Path(folder, "page.html")
        command = [pypandoc.get_pandoc_path(), "--sandbox", f"--from={syntax}", "--to=html"]
        command += ["--mathml", "--wrap=none", "--preserve-tabs", "--syntax-highlighting=none"]
        command += [f"--log={log}"]
        if page:
            template.write_text(page)
            command += [f"--template={template}"]
        done = subprocess.run(command, input=data, capture_output=True, cwd=folder, check=False)
        if done.returncode:
            raise corrupt(f"pandoc could not read it as {syntax}")
        return done.stdout.decode(), list(_notices(json.loads(log.read_bytes())))


def _notices(log: list[dict[str, str]]) -> Iterator[Notice]:
    for entry in log:
        if entry["type"] == "CouldNotLoadIncludeFile":
            yield _not_included(entry["path"])
        elif entry["type"] == "SkippedContent":
            yield Notice("markup-skipped", f"Markup is not understood: {entry['contents'][:80]}")


def _not_included(name: str) -> Notice:
    return Notice("include-skipped", f"An included file is not read: {name}.")
