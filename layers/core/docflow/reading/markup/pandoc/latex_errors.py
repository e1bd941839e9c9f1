"""Set aside the passages of a LaTeX file that pandoc cannot parse, so that the rest is read."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from docflow.reading.markup.pandoc.latex_numbers import GROUP, OPTION
from docflow.reading.markup.pandoc.latex_rewrites import BEGIN_DOCUMENT, NOT_MARKUP

_TOKEN = re.compile(
    rf"""{NOT_MARKUP.pattern} | \\[{{}}] | (?P<edge>\\(?:begin|end)\{{document\}})
    | (?P<open>\{{|\\begin(?=\{{)) | (?P<close>\}}|\\end(?=\{{)) | (?P<gap>\n(?=[\n\\]))""",
    re.VERBOSE,
)
_WORD = re.compile(r"(?<![\\\w@])[^\W\d_]{2}")


def set_aside(text: str, line: int) -> str | None:
    """Return the text with the passage at this line made verbatim, or None if there is none."""
    place = sum(len(each) + 1 for each in text.split("\n")[: line - 1])
    start, end = next((span for span in pairwise(_boundaries(text)) if span[1] > place), (0, 0))
    passage = text[start:end].strip().replace(r"\docflowcaption", r"\caption")
    if not passage or re.search(r"\{(?:document|BVerbatim)\}", passage):
        return None
    return text[:start] + _verbatim(passage) + text[end:]


def set_aside_commands(text: str, names: Iterable[str]) -> str:
    """Return the text with the preamble's wordy uses of these commands verbatim in its body."""
    preamble, begin, body = text.rpartition(BEGIN_DOCUMENT)
    uses = [
        use[0]
        for name in names
        for use in re.finditer(rf"\\{name}{OPTION}?\s*({GROUP})", preamble)
        if _WORD.search(use[1])
    ]
    return preamble + begin + "".join(map(_verbatim, uses)) + body


def _verbatim(passage: str) -> str:
    return f"\n\\begin{{BVerbatim}}\n{passage}\n\\end{{BVerbatim}}\n"


def _boundaries(text: str) -> Iterator[int]:
    """Yield the start of each line that is blank or opens with a command, and is in no group."""
    depth = 0
    yield 0
    for token in _TOKEN.finditer(text):
        depth = max(depth + bool(token["open"]) - bool(token["close"]), 0)
        if not depth and (token["gap"] or token["edge"]):
            yield token.end()
    if not depth:
        yield len(text)
