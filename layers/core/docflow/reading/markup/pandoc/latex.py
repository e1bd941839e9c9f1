"""Read LaTeX. A command that pandoc does not know gives the words of its arguments."""

import re
from collections.abc import Iterator
from dataclasses import replace
from importlib.resources import files

from docflow.model.elements import Item, ReadWarning
from docflow.reading.markup.pandoc.conversion import Conversion, convert, read_conversion
from docflow.reading.markup.pandoc.latex_errors import set_aside, set_aside_commands
from docflow.reading.markup.pandoc.latex_numbers import GROUP, OPTION
from docflow.reading.markup.pandoc.latex_rewrites import BEGIN_DOCUMENT, rewrite
from docflow.reading.source import Source

_MAX_PASSES = 8
"""pandoc stops at the first error, and does not look inside a command that it does not know."""
_BACKGROUND = re.compile(r"colorbox|(?:cell|row|column|page)color|beamer|\\fill|mdframed")
_DEFINED = re.compile(r"\\(?:newcommand\{|def)\\([a-zA-Z]+)")
_TITLE_PAGE = re.compile(rf"\\(?:title|subtitle|author|date){OPTION}?\s*{GROUP}")
_COMMAND = re.compile(rf"\\([a-zA-Z]+)\*?{OPTION}*((?:\s*{GROUP})*)")
_SPAN = re.compile(rf"\A\\multi(?:column|row){OPTION}?(?:\s*{GROUP}{OPTION}?){{2}}")
_ENVIRONMENT_WITH_TITLE = re.compile(r"\\begin\{([\w*]+)\}\s*\[.*?[A-Z][a-z]")
_NO_WORDS = re.compile(
    r"""\[ | \\(?:begin|end)\{[^{}]*\}(?:\[[^]]*\])?\s*$
    | \\!
    | \\(?: \w+(?:width|height|sep|skip|indent) | (?:top|mid|bottom|special|h)rule | definecolor
        | (?:begin|end)group | (?:no)?(?:page|line)break
        | [hv]fil+ | kern | par | hline | addlinespace | end(?:first)?head | end(?:last)?foot
        | new(?:length|counter) | titlepage | addcontentsline | printbibliography
        | label | (?:foot|author)notemark | xspace
      )(?![a-zA-Z])""",
    re.VERBOSE,
)


def read(source: Source) -> Iterator[Item]:
    """Read a LaTeX file."""
    typed = source.text()
    macros, text = _macros(typed), rewrite(typed)
    result, has_errors = _convert_until_understood(source, macros + text)
    # pandoc passes over an error in the preamble in silence.
    if (mended := set_aside_commands(text, filter(result.lacks, ("title", "author")))) != text:
        result, has_errors = _convert_until_understood(source, macros + mended)[0], True
    result.html = result.html.replace(' alt="image"', "")
    result.includes = [name for name in result.includes if not name.endswith((".sty", ".cls"))]
    yield from read_conversion(source, result, typed)
    if has_errors:
        yield ReadWarning("read-as-text", "A passage that cannot be parsed is kept as LaTeX.")


def _macros(typed: str) -> str:
    """Return the definitions that this document needs."""
    macros = files(__package__).joinpath("latex_macros.tex").read_text("utf-8")
    if _BACKGROUND.search(typed):  # pandoc drops backgrounds, so white text would count as hidden.
        macros += r"\newcommand{\textcolor}[3][]{#3}"
    # A command would also define the environment of its name, as some classes have for keywords.
    environments = set(re.findall(r"\\begin\s*\{(\w+)\}", typed))
    return _DEFINED.sub(lambda name: name[0] + "Unused" * (name[1] in environments), macros)


def _convert_until_understood(source: Source, text: str) -> tuple[Conversion, bool]:
    """Convert the text, and again after each passage is set aside or command is defined.

    Return the last conversion that succeeded, and whether a passage was set aside for it.
    """
    result, is_mended, has_errors = None, False, False
    unknown: list[str] = []
    definitions: dict[str, None] = {}
    for _ in range(_MAX_PASSES):
        latest = convert(source, "".join(definitions) + text, "latex")
        if latest.failure:
            if not (mended := latest.error_line and set_aside(text, latest.error_line)):
                break
            text, is_mended = mended, True
            continue
        result, has_errors, skipped = latest, is_mended, _skipped_words(latest, text)
        unknown += skipped
        # A definition would also undo the spans of the tables that pandoc does understand.
        spans = {
            each: _SPAN.sub("", each) for each in skipped if _SPAN.match(each) and each in text
        }
        for span, content in spans.items():
            text = text.replace(span, content)
        more = {_definition(each) for each in skipped if each not in spans} - {"", *definitions}
        if not (more or spans):
            break
        # Of a command's definitions the first counts, so that is the one with the fewest arguments.
        definitions |= dict.fromkeys(sorted(more, key=lambda each: (each.count("#"), each)))
    names = (found[0] if (found := re.match(r"\\begin\{.*?\}|\\\w+", u)) else u for u in unknown)
    return replace(result or latest, skipped=[(0, name) for name in names]), has_errors


def _skipped_words(result: Conversion, text: str) -> list[str]:
    """Return the skipped markup that may show something, and so not the preamble's settings."""
    first_line = text.count("\n", 0, max(text.find(BEGIN_DOCUMENT), 0))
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
