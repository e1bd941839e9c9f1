"""Run pandoc within a budget, and read its HTML, or else the file's text as it was typed."""

import json
import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import pypandoc

from docflow.model.elements import Item, ReadWarning
from docflow.reading.plain import read_text
from docflow.reading.source import Source
from docflow.reading.web import read_html

# Marks that nothing closes can cost pandoc exponential time. Most files need a fifth of this.
_BASE_SECONDS, _BYTES_PER_SECOND = 2, 25_000
_BASE_HEAP_BYTES, _HEAP_BYTES_PER_BYTE = 300 * 2**20, 1000
_TITLE_PAGE = """<h1>$title$</h1><p>$subtitle$</p>$for(author)$<p id=author>$author$</p>$endfor$
<p>$version$ $date$ $remark$</p>$if(abstract)$<h2>Abstract</h2><div>$abstract$</div>$endif$
$body$"""
_BACKLINK = re.compile(r'<a [^<>]*role="doc-backlink">[^<>]*</a>')
_CAPTION_ATTRIBUTE = re.compile(r'<(?:pre|div)\b[^<>]* (?:data-)?caption="([^"]*)"[^<>]*>')
_MAX_QUOTED_CHARS = 80


@dataclass
class Conversion:
    """pandoc's HTML, and what it left out."""

    html: str
    skipped: list[tuple[int, str]] = field(default_factory=list)
    """The line and the text of each piece of markup that it does not know."""
    includes: list[str] = field(default_factory=list)
    failure: str = ""
    """Why there is no HTML."""
    error_line: int = 0
    """The line at which the parser failed, if it names one."""

    def lacks(self, field: str) -> bool:
        """Whether it succeeded, and its title page has no "title" or no "author"."""
        if field == "title":
            return self.html.startswith("<h1></h1>")
        return not self.failure and "<p id=author>" not in self.html


def convert(source: Source, text: str, syntax: str, has_title_page: bool = True) -> Conversion:
    """Convert the text. Most syntaxes keep the title and the authors apart from the body."""
    size = source.path.stat().st_size
    seconds = _BASE_SECONDS + size // _BYTES_PER_SECOND
    heap = _BASE_HEAP_BYTES + size * _HEAP_BYTES_PER_BYTE
    # The limit is on processor time, so that a busy machine gives the same result.
    command = ["/bin/sh", "-c", f'ulimit -t {seconds} && exec "$@"', "sh"]
    command += [pypandoc.get_pandoc_path(), "+RTS", f"-M{heap}", "-RTS", "--sandbox"]
    command += [f"--from={syntax}", "--to=html", "--mathml", "--wrap=none", "--preserve-tabs"]
    command += ["--syntax-highlighting=none", "--log=log.json"]
    command += ["--template=page.html"] * has_title_page
    with TemporaryDirectory(dir=source.scratch) as folder:
        Path(folder, "page.html").write_text(_TITLE_PAGE)
        done = subprocess.run(command, input=text.encode(), capture_output=True, cwd=folder)
        if done.returncode:
            if done.returncode < 0 or b"Heap exhausted" in done.stderr:
                return Conversion("", failure="is too slow to parse")
            line = re.search(rb"\(line (\d+),", done.stderr)
            return Conversion("", failure="has errors", error_line=int(line[1]) if line else 0)
        log = json.loads(Path(folder, "log.json").read_bytes())
    html = _BACKLINK.sub("", done.stdout.decode()).replace('<pre class="', '<pre class="language-')
    result = Conversion(_CAPTION_ATTRIBUTE.sub(r"<figcaption>\1</figcaption>\g<0>", html))
    for entry in log:
        if entry["type"] == "CouldNotLoadIncludeFile":
            result.includes.append(entry["path"])
        elif entry["type"] == "SkippedContent":
            result.skipped.append((entry["line"], entry["contents"]))
        elif entry["type"] in ("BlockNotRendered", "InlineNotRendered"):
            result.skipped.append((0, str(entry["contents"]["c"][-1])))
    return result


def read_conversion(source: Source, result: Conversion, typed: str) -> Iterator[Item]:
    """Read the HTML, or if there is none, the `typed` text."""
    if result.failure:
        message = f"The markup {result.failure}, so it is kept as it was typed."
        yield ReadWarning("read-as-text", message)
        yield from read_text(typed, source.keeps_hidden)
    else:
        yield from read_html(result.html, keeps_hidden=source.keeps_hidden)
    for name in dict.fromkeys(result.includes):
        yield ReadWarning("include-skipped", f"An included file is not read: {name}.")
    for markup in dict.fromkeys(text[:_MAX_QUOTED_CHARS].strip() for _, text in result.skipped):
        yield ReadWarning("markup-skipped", f"Markup is not understood: {markup}")
