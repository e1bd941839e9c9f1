"""pandoc, in its sandbox: it reads the one file it is given, and no include or address."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pypandoc

from docflow.model.elements import ReadWarning
from docflow.model.errors import corrupt
from docflow.reading.source import Source


def to_html(
    source: Source, text: str, syntax: str, page: str = ""
) -> tuple[str, list[ReadWarning]]:
    """`page` is a template, for a syntax that keeps its title apart from its body."""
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
        return done.stdout.decode(), list(dict.fromkeys(_notices(json.loads(log.read_bytes()))))


def _notices(log: list[dict[str, Any]]) -> Iterator[ReadWarning]:
    for entry in log:
        if entry["type"] == "CouldNotLoadIncludeFile":
            yield not_included(entry["path"])
        elif entry["type"] == "SkippedContent":
            yield _skipped(entry["contents"])
        elif entry["type"] in ("BlockNotRendered", "InlineNotRendered"):
            yield _skipped(str(entry["contents"]["c"][-1]))


def _skipped(markup: str) -> ReadWarning:
    return ReadWarning("markup-skipped", f"Markup is not understood: {markup[:80].strip()}")


def not_included(name: str) -> ReadWarning:
    return ReadWarning("include-skipped", f"An included file is not read: {name}.")
