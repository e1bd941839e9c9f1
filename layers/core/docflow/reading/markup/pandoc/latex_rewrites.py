"""Rewrite the LaTeX that pandoc would misread, and that no macro can mend."""

import re

from docflow.reading.markup.pandoc.latex_numbers import GROUP, OPTION, number

_NOT_MARKUP = re.compile(
    r"""(?P<escape>\\[\\%]) | (?P<comment>%.*(?:\n[ \t]*+(?!\n))?)
    | \\(?:url|href)\{[^{}]*\} | \\(?:verb\*?|lstinline)(?P<fence>[^\w{\[]).*?(?P=fence)
    | \\begin\{(?P<name>(?:[vV]erbatim|lstlisting|minted|comment)\*?)\}
        (?s:.*?)(?:\\end\{(?P=name)\}|\Z)
    | \\iffalse\b(?s:.*?)(?:\\fi\b|\\else\b|\Z)""",
    re.VERBOSE,
)
# pandoc would skip these together with the braces that follow, as in `\noindent{Do not}`. It also
# sees a cell's span only if nothing comes before it.
_LAYOUT = re.compile(
    rf"""(?<!def)(?<!let)(?<!command)(?<!command\{{)\\(?:
      (?: noindent | indent | centering | ragged(?:left|right|bottom) | sloppy | strut | protect
        | (?:small|med|big)skip | vfill | (?:new|clear|cleardouble)page | FloatBarrier | pause
        | (?:single|onehalf|double)spacing | onecolumn | maketitle | tableofcontents | appendix
        | listof(?:figures|tables) | (?:front|main|back)matter | phantomsection | printindex
        | tiny | (?:script|footnote|normal)size | small | [lL]arge | LARGE | [hH]uge | selectfont
        | normalfont | (?:sf|rm|tt)family | upshape | sf | sc | boldmath | relax | unskip
        | ignorespaces | frenchspacing | makeat(?:letter|other)
      )(?![a-zA-Z@=])[ \t]*
    | (?: vspace | (?:this)?pagestyle | pagenumbering | index | nocite | bibliographystyle
        | (?:ref)?stepcounter | (?:row|cell|page|arrayrule)?color | cmidrule | cline | hhline
        | (?:caption|hyper|si)setup | lstset | selectlanguage | linespread | fontfamily | noalign
      )\*?{OPTION}?(?:\([lr]*\))?{GROUP}
    | (?: (?:set|addto)(?:length|counter) | fontsize | rule | markboth
      ){OPTION}?(?:\\\w+|{GROUP})\s*{GROUP}
    )""",
    re.VERBOSE,
)
# These mostly restyle the standard commands, in terms that pandoc cannot follow.
_INTERNALS = re.compile(r"\\makeatletter(?:(?!\\makeat).)*+\\makeatother", re.DOTALL)
_TABULAR = re.compile(
    rf"(\\begin\{{(?:tabular|longtable)\}}|\\begin\{{tabular[xy*]\}}\s*{GROUP}){OPTION}?\s*({GROUP})"
)
_REPEATED_COLUMNS = re.compile(rf"\*\s*\{{?(\d\d?)\}}?\s*({GROUP})")
_MAX_COLUMNS = 200
_LIST_LABEL = re.compile(r"\[label=\{?(\(?)\\(alph|Alph|roman|Roman|arabic)\*[^\[\]]*\]")
_FIRST_LABELS = {"alph": "a", "Alph": "A", "roman": "i", "Roman": "I", "arabic": "1"}
_REPLACEMENTS = {
    # The author's definitions overrule those of latex_macros.tex.
    r"\\(?:newcommand|DeclareRobustCommand|DeclareSIUnit)": r"\\renewcommand",
    r"\\newenvironment": r"\\renewenvironment",
    rf"\\documentclass{OPTION}?\s*({GROUP}){OPTION}?": r"\\documentclass\1",
    r"\{\s*\\color\{white\}": r"\\textcolor{white}{",
    rf"\\(?:hspace\*?|[hv]?phantom){GROUP}": " ",
    rf"\\(?:make|frame)box{OPTION}*": r"\\fbox",
    r"\\item\s*\[([^\[\]]*)\]": r"\\item[]{\1} ",
    r"\\ding\{5[12]\}": "✓",
    r"\\ding\{5[3-6]\}": "✗",
    r"(?<=[\w:,] )\\email\b": r"\\textrm",  # In a sentence, and not on the title page.
    # What a long table repeats on each page.
    r"\\endfirsthead(?s:.{0,2000}?)\\endhead": r"\\endhead",
    r"\\endhead(?s:.{0,1000}?)\\endfoot": r"\\endhead",
    # Beamer's overlays, and its frames' titles.
    r"(\\(?:only|uncover|visible|onslide|item|alert|begin\{\w+\}))<[^<>]{1,20}>": r"\1",
    rf"(\\begin\{{frame\}}){OPTION}?[ \t]*({GROUP})": r"\1\\frametitle\2",
}


def rewrite(text: str) -> str:
    """Return the document for pandoc. Verbatim text stays as it is."""
    verbatim: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        if found["escape"] or found["comment"]:
            return found["escape"] or _nothing(found)
        verbatim.append(found[0])
        return f"\0{len(verbatim) - 1}\0"

    text = _NOT_MARKUP.sub(set_aside, text.replace("\0", ""))
    for pattern, replacement in _REPLACEMENTS.items():
        text = re.sub(pattern, replacement, text)
    text = _LIST_LABEL.sub(lambda label: f"[{label[1]}{_FIRST_LABELS[label[2]]})]", text)
    preamble, begin, body = _TABULAR.sub(_plain_columns, text).rpartition(r"\begin{document}")
    text = _LAYOUT.sub(_nothing, number(_INTERNALS.sub("", preamble) + begin, body))
    return re.sub(r"\0(\d+)\0", lambda place: verbatim[int(place[1])], text)


def _nothing(found: re.Match[str]) -> str:
    """Return what can replace the match without joining what follows to a command before it."""
    before = found.string[max(found.start() - 40, 0) : found.start()]
    if found.string[found.end() : found.end() + 9].lstrip()[:1] == "[" and found[0][0] != "%":
        return "{}"
    return " " if re.search(r"\\[a-zA-Z]+\Z", before) else ""


def _plain_columns(table: re.Match[str]) -> str:
    """Give the table plain columns, since pandoc fails on those of other packages."""
    columns = _REPEATED_COLUMNS.sub(lambda run: run[2][1:-1] * int(run[1]), table[2][1:-1])
    letters = re.sub(rf"{GROUP}|{OPTION}|\\[a-zA-Z]+|[^a-zA-Z]", "", columns)
    return f"{table[1]}{{{'l' * min(len(letters), _MAX_COLUMNS)}}}"
