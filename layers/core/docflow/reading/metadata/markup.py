"""The header of a Markdown, reStructuredText, Org or AsciiDoc file, and a notebook's metadata."""

import json
import re
from collections.abc import Iterable, Iterator

from docflow.reading.metadata.fields import Field, Name
from docflow.reading.source import Source, corrupt_on_error

_KEYS: dict[str, Name] = {
    "title": "title",
    **dict.fromkeys(("author", "authors"), "authors"),
    **dict.fromkeys(("date", "created"), "created"),
    **dict.fromkeys(("modified", "updated", "lastmod", "last_modified_at", "revdate"), "modified"),
    **dict.fromkeys(("lang", "language"), "language"),
}
_HEAD_CHARS = 2**14

# Each format compiles only its own patterns.
_FRONT_MATTER = r"(?ms)\s*(---|\+\+\+)[ \t]*\n(.*?)^(?:\1|\.\.\.)[ \t]*$"
_ENTRY = r"(?m)^(\w+)[ \t]*[:=](.*(?:\n[- \t\]].*)*)"
"""A top-level key of YAML or TOML, with the indented lines after it."""
_QUOTED = r"""\"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+'"""
_RST_TITLE = r"(?:([^\w\s])\1+\n)?+ *(\S.*)\n([^\w\s])\3{2,} *\n"
_RST_COMMENTS = r"(?:\s*+\.\.(?: .*)?\n(?:\n*+[ \t]+.*\n)*+)*+\s*"
_ASCIIDOC_HEADER = r"(?:\s*+(?://|:|\[).*\n)*+\s*+= +(.+)\n((?:.+\n?)*)"


def front_matter(source: Source) -> Iterator[Field]:
    """Read plain values and lists, as YAML and TOML write them.

    Loading a YAML parser would take a tenth of a short file's time.
    """
    if found := re.match(_FRONT_MATTER, _head(source)):
        entries = re.findall(_ENTRY, found[2].partition("\n[")[0])  # TOML's tables come last.
        yield from _known((key, _values(text)) for key, text in entries if key.lower() in _KEYS)


def rst(source: Source) -> Iterator[Field]:
    """Read the heading that the file starts with, and the list of fields below it."""
    text = re.sub(rf"\A{_RST_COMMENTS}", "", _head(source))
    if title := re.match(_RST_TITLE, text):
        yield "title", re.sub(r"(?::[\w:]{1,30}:)?`+", "", title[2])
        text = re.sub(rf"\A\s*{_RST_TITLE}", "", text[title.end() :])  # A subtitle.
    yield from _colon_fields(text.lstrip().partition("\n\n")[0])


def org(source: Source) -> Iterator[Field]:
    before_content = re.split(r"(?im)^(?:\*+ |#\+begin_)", _head(source), maxsplit=1)[0]
    yield from _known((k, [v]) for k, v in re.findall(r"(?m)^#\+(\w+):(.*)", before_content))


def asciidoc(source: Source) -> Iterator[Field]:
    """Read the header: a title, perhaps lines of authors and of a revision, and attributes."""
    if not (header := re.match(_ASCIIDOC_HEADER, _head(source))):
        return
    attributes = dict(re.findall(r"(?m)^:([\w-]+): +(.*)", header[0]))
    title = re.sub(r"\{([\w-]+)\}", lambda name: attributes.get(name[1], name[0]), header[1])
    yield "title", title
    yield from _colon_fields(header[0])
    lines = [line for line in header[2].splitlines() if not re.match(r"//|:|\w+::", line)]
    if lines and header[2].startswith(lines[0]):
        yield "authors", re.sub(r"<[^<>]*>", "", lines[0])
        for revision in lines[1:2]:
            yield "modified", re.sub(r"^v?[\d.]+,|:\s.*", "", revision)


def notebook(source: Source) -> Iterator[Field]:
    """Read nbformat's title and authors. A notebook's `language` is a programming language."""
    with corrupt_on_error("it is not JSON"):
        metadata = dict(json.loads(source.text(), strict=False)["metadata"])
    if isinstance(title := metadata.get("title"), str):
        yield "title", title
    if isinstance(authors := metadata.get("authors"), list):
        names = (each.get("name") if isinstance(each, dict) else each for each in authors)
        yield "authors", [name for name in names if isinstance(name, str)]


def _head(source: Source) -> str:
    with source.open_text() as file:
        return file.read(_HEAD_CHARS).removeprefix("\ufeff") + "\n"


def _known(entries: Iterable[tuple[str, list[str]]]) -> Iterator[Field]:
    for key, values in entries:
        if (name := _KEYS.get(key.lower())) and values:
            yield name, values if name == "authors" and values[1:] else values[0]


def _colon_fields(text: str) -> Iterator[Field]:
    fields = re.findall(r"(?m)^:(\w+):[ \t](.*(?:\n[ \t]+.*)*)", text)
    return _known((key, [value]) for key, value in fields)


def _values(entry: str) -> list[str]:
    """Return an entry's one value, or those of its list. Of a mapping, only the name counts."""
    text = entry.strip()
    if text.startswith(("|", ">")):
        return [text.partition("\n")[2]]
    if text.startswith(("[", "{")):
        names = re.findall(rf"\bname ?[:=] *({_QUOTED}|[^\n,}}]+)", text)
        items = re.findall(rf"\s*+({_QUOTED}|[^,]+)", text[1:].rpartition("]")[0])
        return list(map(_scalar, names or items))
    if not (block := re.match(r"[ \t]*\n( *)(- +|[\w-]+:\s)", entry)):
        return [_scalar(text)]
    items = entry.split(f"\n{block[1]}- ")[1:] or [text]
    return [_scalar(_name(item.strip())) for item in items]


def _name(item: str) -> str:
    """Return a list's item, or its first `name` if it is a mapping."""
    if not re.match(r"[\w-]+:\s", item):
        return item
    return found[1] if (found := re.search(r"(?m)^ *name: *(.*)", item)) else ""


def _scalar(text: str) -> str:
    if not (quoted := re.match(_QUOTED, text.strip(), re.DOTALL)):
        plain = re.sub(r"(?:^|\s)#.*", "", text).strip()
        return "" if plain in ("~", "null") else plain
    if quoted[0].startswith("'"):
        return quoted[0][1:-1].replace("''", "'")
    try:
        return str(json.loads(quoted[0], strict=False))
    except ValueError:
        return quoted[0][1:-1]
