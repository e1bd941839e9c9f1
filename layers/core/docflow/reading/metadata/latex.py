"""The arguments of a LaTeX file's `\\title`, `\\author` and `\\date`."""

import re
from collections.abc import Iterator
from itertools import islice
from unicodedata import normalize

from docflow.reading.metadata.braces import group_at
from docflow.reading.metadata.fields import MAX_PEOPLE, Field
from docflow.reading.source import Source

_HEAD_CHARS = 2**16
_COMMENT = re.compile(r"(?<!\\)%.*\n?")
_END_OF_FRONT = re.compile(r"(?m)^[ \t]*\\(?:maketitle|section|chapter|begin\{verbatim)\b")
_NOTE = re.compile(
    r"\\(?:thanks|footnote|inst|textsuperscript|email|label|orcid\w*|[hv]space\*?|IEEEauthorblockA)"
    r"\s*\{"
)
_MARK = re.compile(r"\$\s*(?:\{\})?\^[^$]*\$|\\footnotemark(?:\[\w*\])?")
_LINE_BREAK = re.compile(r"\\\\\*?(?:\[[^][]*\])?|\\(?:newline|par)\b")
_NEXT_AUTHOR = re.compile(r"\\(?:[aA]nd|AND|q?quad)\b")
_ACCENTS = {
    "`": "\u0300", "'": "\u0301", "^": "\u0302", "~": "\u0303", "=": "\u0304", "u": "\u0306",
    ".": "\u0307", '"': "\u0308", "r": "\u030a", "H": "\u030b", "v": "\u030c", "c": "\u0327",
    "k": "\u0328",
}  # fmt: skip
_ACCENT = re.compile(r"""\\([`'^~=."]|[urHvck]\b)\s*\{?\\?([a-zA-Z])\}?""")
_WORDS = {
    "ss": "ß", "o": "ø", "O": "Ø", "l": "ł", "L": "Ł", "ae": "æ", "AE": "Æ", "aa": "å", "AA": "Å",
    "TeX": "TeX", "LaTeX": "LaTeX", "LaTeXe": "LaTeX2e", "ldots": "…", "dots": "…",
}  # fmt: skip
_STYLE = re.compile(
    r"text(?:bf|it|sf|tt|sc|rm|sl|normal)|emph|em|bf|it|sf|tt|sc|rm|\w\w(?:series|shape|family)"
    r"|(?i:huge|large)|small|normalsize|mbox|protect|centering|IEEEauthorblockN"
)
_COMMAND = re.compile(r"\\([a-zA-Z]+)\s*|\\(.)|[{}$]", re.DOTALL)
_UNKNOWN = "\0"


def title_page(source: Source) -> Iterator[Field]:
    with source.open_text() as file:
        text = _END_OF_FRONT.split(_COMMENT.sub("", file.read(_HEAD_CHARS)), maxsplit=1)[0]
    yield from (("title", _plain(title)) for title in _arguments(text, "title"))
    people = (each for group in _arguments(text, "author") for each in _NEXT_AUTHOR.split(group))
    # An affiliation follows a name, on lines of its own.
    yield "authors", [_plain(_LINE_BREAK.split(each)[0]).strip(", \n") for each in people]
    yield from (("created", _plain(date)) for date in _arguments(text, "date"))


def _arguments(text: str, command: str) -> Iterator[str]:
    """Yield the argument of each use of the command, without its footnotes."""
    uses = re.finditer(rf"\\{command}\s*(?:\[[^][]*\]\s*)?\{{", text)
    for use in islice(uses, MAX_PEOPLE):
        argument = _MARK.sub("", group_at(text, use.end()))
        while note := _NOTE.search(argument):
            end = note.end() + len(group_at(argument, note.end())) + 1
            argument = argument[: note.start()] + argument[end:]
        yield argument


def _plain(tex: str) -> str:
    """Return the text, or none if it has a macro whose meaning is not known."""
    tex = _ACCENT.sub(lambda found: found[2] + _ACCENTS[found[1]], _LINE_BREAK.sub(" ", tex))
    text = _COMMAND.sub(_expand, tex).replace("~", " ").replace("---", "—").replace("--", "–")
    text = text.replace("``", "“").replace("''", "”")
    return "" if _UNKNOWN in text or "#" in tex.replace("\\#", "") else normalize("NFC", text)


def _expand(command: re.Match[str]) -> str:
    if word := command[1]:
        return "" if _STYLE.fullmatch(word) else _WORDS.get(word, _UNKNOWN)
    sign = command[2] or ""
    return sign if sign in "&%$#_{}" else "" if sign in "-/@!" else " "
