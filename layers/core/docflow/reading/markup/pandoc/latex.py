"""Read LaTeX. A command that pandoc does not know gives the words of its arguments."""

import re
from collections.abc import Iterator
from importlib.resources import files

from docflow.model.elements import Item
from docflow.reading.markup.pandoc.conversion import Conversion, convert, read_conversion
from docflow.reading.markup.pandoc.latex_numbers import GROUP, OPTION
from docflow.reading.markup.pandoc.latex_rewrites import rewrite
from docflow.reading.source import Source

_MAX_PASSES = 3
"""pandoc finds an unknown command inside another only once the outer one is defined."""
_BACKGROUND = re.compile(r"colorbox|(?:cell|row|column|page)color|beamer|\\fill|mdframed")
_TITLE_PAGE = re.compile(rf"\\(?:title|subtitle|author|date){OPTION}?\s*{GROUP}")
_COMMAND = re.compile(rf"\\([a-zA-Z]+)\*?{OPTION}*((?:\s*{GROUP})*)")
_ENVIRONMENT_WITH_TITLE = re.compile(r"\\begin\{([\w*]+)\}\s*\[.*?[A-Z][a-z]")
_NO_WORDS = re.compile(
    r"""\[ | \\(?:begin|end)\{[^{}]*\}(?:\[[^]]*\])?\s*$
    | \\(?: \w+(?:width|height|sep|skip|indent) | (?:top|mid|bottom|special|h)rule | definecolor
        | (?:begin|end)group | (?:no)?(?:page|line)break
        | [hv]fil+ | kern | par | hline | addlinespace | end(?:first)?head | end(?:last)?foot
        | new(?:length|counter) | titlepage | addcontentsline | printbibliography
        | label | footnotemark | xspace
      )(?![a-zA-Z])""",
    re.VERBOSE,
)


def read(source: Source) -> Iterator[Item]:
    """Read a LaTeX file."""
    typed = source.text()
    text = files(__package__).joinpath("latex_macros.tex").read_text("utf-8")
    if _BACKGROUND.search(typed):  # pandoc drops backgrounds, so white text would count as hidden.
        text += r"\newcommand{\textcolor}[3][]{#3}"
    result = _convert_defining_unknown_commands(source, text + rewrite(typed))
    result.html = result.html.replace(' alt="image"', "")
    result.includes = [name for name in result.includes if not name.endswith((".sty", ".cls"))]
    return read_conversion(source, result, typed)


def _convert_defining_unknown_commands(source: Source, text: str) -> Conversion:
    result, unknown, definitions = Conversion(""), [], ""
    for attempt in range(_MAX_PASSES):
        latest = convert(source, definitions + text, "latex")
        if attempt and latest.failure:
            break
        result, skipped = latest, _skipped_words(latest, text)
        unknown += skipped
        # Of a command's definitions the first counts, so that is the one with the fewest arguments.
        more = sorted(set(map(_definition, skipped)), key=lambda each: (each.count("#"), each))
        if not any(more):
            break
        definitions += "".join(more)
    names = (found[0] if (found := re.match(r"\\begin\{.*?\}|\\\w+", u)) else u for u in unknown)
    result.skipped = [(0, name) for name in names]
    return result


def _skipped_words(result: Conversion, text: str) -> list[str]:
    """Return the skipped markup that may show something, and so not the preamble's settings."""
    first_line = text.count("\n", 0, max(text.find(r"\begin{document}"), 0))
    title_page = "".join(_TITLE_PAGE.findall(text))
    return [
        markup
        for line, markup in dict.fromkeys(result.skipped)
        if (not line or line > first_line or markup.strip() in title_page)
        and (_ENVIRONMENT_WITH_TITLE.match(markup) or not _NO_WORDS.match(markup))
    ]


def _definition(markup: str) -> str:
    """Return a definition under which this use of a command shows its arguments, or its name."""
    if titled := _ENVIRONMENT_WITH_TITLE.match(markup):
        return rf"\provideenvironment{{{titled[1]}}}[1][]{{\par#1\par}}{{\par}}"
    if not (command := _COMMAND.match(markup)) or command[1] in ("begin", "end"):
        return ""
    count = min(len([group for group in re.findall(GROUP, command[2]) if group != "{}"]), 8)
    if not count:
        return rf"\providecommand{{\{command[1]}}}{{\textbackslash {command[1]}\ }}"
    shown = " ".join(f"#{place + 2}" for place in range(count))
    return rf"\providecommand{{\{command[1]}}}[{count + 1}][]{{{shown}}}"
