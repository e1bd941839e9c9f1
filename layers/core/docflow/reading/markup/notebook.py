"""Read a Jupyter notebook as its cells in order, with their stored outputs. Nothing is run."""

import json
import re
from collections.abc import Iterator, Mapping
from html import escape
from itertools import groupby
from typing import Any
from urllib.parse import quote

from docflow.model.elements import Category, Element, Item, ReadWarning, Span, Style
from docflow.model.errors import corrupt
from docflow.reading.attachments import as_source
from docflow.reading.charsets import replace_surrogates
from docflow.reading.hidden import left_out
from docflow.reading.markup import markdown
from docflow.reading.source import Source
from docflow.reading.terminal import STRIKE_MARK, Terminal
from docflow.reading.web import read_html
from docflow.reading.web.mathml import is_like_markup

_Json = Mapping[str, Any]

_PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_FORMS: tuple[str, ...] = (*_PICTURES, "text/html", "text/markdown", "text/latex", "image/svg+xml")
_FORMS += ("application/json", "text/plain")
"""The forms in which one output may be stored. The first that shows anything is read."""
_PLACEHOLDER = re.compile(r"<(?:IPython\.[\w.]+ (?:object|at \w+)|Figure size .*)>\s*")
"""What Python prints for a picture or a page, and Jupyter never shows."""
_VERSION_3_FORMS = {"png": "image/png", "jpeg": "image/jpeg", "html": "text/html"}
_VERSION_3_FORMS |= {"latex": "text/latex", "text": "text/plain"}


def read(source: Source) -> Iterator[Item]:
    """Read a notebook. What a tag removes from the published notebook is hidden."""
    warnings: dict[ReadWarning, None] = {}
    notebook = _parse(source.text())
    about = _object(notebook.get("metadata"))
    language = _object(about.get("language_info")).get("name") or ""
    sheets = _objects(notebook.get("worksheets")) or [notebook]
    for cell in (cell for sheet in sheets for cell in _objects(sheet.get("cells"))):
        tags = set() if source.keeps_hidden else _tags(cell)
        parts = {"input": _input(cell, source, str(language)), "output": _outputs(cell, source)}
        for part, items in parts.items():
            if not tags & {"remove-cell", f"remove-{part}"}:
                for item in items:
                    if isinstance(item, ReadWarning):
                        warnings[item] = None
                    else:
                        yield item
            elif any(items):
                warnings[left_out("A cell that is tagged for removal")] = None
    yield from warnings


def _parse(text: str) -> _Json:
    try:
        notebook = _object(json.loads(text, strict=False))
    except ValueError as error:
        raise corrupt(f"it is not JSON: {error}") from error
    if "cells" not in notebook and "worksheets" not in notebook:
        raise corrupt("it is not a notebook, since it has no cells")
    return notebook


def _tags(cell: _Json) -> set[str]:
    tags = _object(cell.get("metadata")).get("tags")
    return {str(tag).replace("_", "-") for tag in tags} if isinstance(tags, list) else set()


def _input(cell: _Json, source: Source, language: str) -> Iterator[Item]:
    text = _text(cell.get("source") or cell.get("input"))
    if cell.get("cell_type") == "heading":
        level = cell.get("level")
        yield Element(Category.TITLE, text, level if level in range(1, 7) else 1)
    elif cell.get("cell_type") == "markdown":
        for name, forms in _object(cell.get("attachments")).items():
            for kind, data in _object(forms).items():
                for spelling in (name, quote(name)):
                    text = text.replace(f"attachment:{spelling}", _data_url(kind, data))
        yield from _markdown(text, source)
    else:
        yield from _code(text, language if cell.get("cell_type") == "code" else "")


def _outputs(cell: _Json, source: Source) -> Iterator[Item]:
    for stream, outputs in groupby(_objects(cell.get("outputs")), _stream):
        if stream:  # One line may be stored in several pieces.
            yield from _printed("".join(_text(output.get("text")) for output in outputs))
            continue
        for output in outputs:
            if "ename" in output:
                error = _text([output["ename"], output.get("evalue")], ": ")
                yield from _printed(_text(output.get("traceback"), "\n") or error)
            else:
                old = {kind: output.get(key) for key, kind in _VERSION_3_FORMS.items()}
                yield from _display(_object(output.get("data")) or old, source)


def _stream(output: _Json) -> object:
    return output.get("output_type") == "stream" and output.get("name", "stdout")


def _display(forms: _Json, source: Source) -> Iterator[Item]:
    for kind in filter(forms.get, _FORMS):
        if kind == "text/plain" and _PLACEHOLDER.fullmatch(_text(forms[kind])):
            break
        items = list(_form(kind, forms[kind], source))
        yield from items
        if any(isinstance(item, Element) for item in items):
            break


def _form(kind: str, value: object, source: Source) -> Iterator[Item]:
    if kind == "application/json":
        return _code(_text(json.dumps(value, ensure_ascii=False)))
    data = _text(value)
    if kind in _PICTURES:
        return read_html(f'<img src="{escape(_data_url(kind, data))}">')
    if kind == "text/markdown":
        return _markdown(data, source)
    if kind == "text/latex":
        formula = re.fullmatch(r"\s*\$+([^$]*)\$+\s*", data)
        tex = (formula[1] if formula else data).strip()
        content = (Span(tex, Style.CODE),) if is_like_markup(tex) else tex
        return iter([Element(Category.FORMULA, content)])
    return (
        _printed(data)
        if kind == "text/plain"
        else read_html(data, keeps_hidden=source.keeps_hidden)
    )


def _markdown(text: str, source: Source) -> Iterator[Item]:
    with as_source("cell.md", text.encode(), source, None, "utf-8") as cell:
        yield from markdown.read(cell)


def _printed(text: str) -> Iterator[Item]:
    # Jupyter lets every carriage return overwrite, and conceals nothing.
    shown = Terminal(shows_concealed=True).show(f"\x1b[m{text}\n")
    return _code(shown.replace(STRIKE_MARK, "~~"))


def _code(text: str, language: str = "") -> Iterator[Item]:
    if text.strip():
        yield Element(Category.CODE_SNIPPET, text.rstrip().lstrip("\n"), language=language)


def _data_url(kind: str, data: object) -> str:
    return f"data:{kind};base64,{''.join(_text(data).split())}"


def _text(value: object, separator: str = "") -> str:
    """Return a string that may be stored as a list of lines."""
    text = separator.join(map(str, value)) if isinstance(value, list) else str(value or "")
    return replace_surrogates(text)


def _object(value: object) -> _Json:
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[_Json]:
    return list(map(_object, value)) if isinstance(value, list) else []
