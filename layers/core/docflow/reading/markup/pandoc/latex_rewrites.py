"""Rewrite the LaTeX that pandoc would misread, and that no macro can mend."""

import re

from docflow.reading.markup.pandoc.latex_numbers import GROUP, OPTION, number

BEGIN_DOCUMENT, _END_DOCUMENT = r"\begin{document}", r"\end{document}"
NOT_MARKUP = re.compile(
    r"""(?P<escape>\\[\\%]) | (?P<comment>%.*(?:\n[ \t]*+(?!\n))?)
    | \\(?:url|href)\{[^{}]*\} | \\(?:verb\*?|lstinline|url)(?P<fence>[^\w{\[]).*?(?P=fence)
    | \\begin\{(?P<name>(?:[vV]erbatim|lstlisting|minted|comment)\*?)\}
        (?s:.*?)(?:\\end\{(?P=name)\}|\Z)
    | \\if(?:false|0)\b(?s:.*?)(?:\\fi\b|\\else\b|\Z)""",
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
        | ignorespaces | frenchspacing | makeat(?:letter|other) | allowbreak | nobreak | balance
        | flush(?:left|right|bottom) | IEEEpeerreviewmaketitle | colrule | botrule
      )(?![a-zA-Z@=])[ \t]*
    | (?: vspace | (?:this)?pagestyle | pagenumbering | index | nocite | bibliographystyle
        | (?:ref)?stepcounter | (?:row|cell|page|arrayrule)?color | cmidrule | cline | hhline
        | (?:caption|hyper|si)setup | lstset | selectlanguage | linespread | fontfamily | noalign
      )\*?{OPTION}?(?:\([lr]*\))?{GROUP}
    | (?: (?:set|addto)(?:length|counter)(?!\{{enum) | fontsize | rule | markboth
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
_AUTHORS = re.compile(rf"\\author{OPTION}?\s*{GROUP}")
_LIST_OPTIONS = re.compile(r"(\\begin\{enumerate\})\s*\[([^\[\]=]*=[^\[\]]*)\]")
_FIRST_LABELS = {"alph": "a", "Alph": "A", "roman": "i", "Roman": "I", "arabic": "1"}
_LENGTH = r"-?[\d.]+ ?(?:fil+|[a-z]{2})"
_REPLACEMENTS = {
    # The author's definitions overrule those of latex_macros.tex.
    r"\\(?:newcommand|DeclareRobustCommand|DeclareSIUnit)": r"\\renewcommand",
    r"\\newenvironment": r"\\renewenvironment",
    rf"\\documentclass{OPTION}?\s*({GROUP}){OPTION}?": r"\\documentclass\1",
    r"\\(begin|end)\s+\{": r"\\\1{",
    r"\\input[ \t]+([\w./-]+)": r"\\input{\1}",
    r"\\\\\*": r"\\\\",
    rf"(\\multicolumn\s*{GROUP})\s*{GROUP}": r"\1{c}",
    r"\\appendices\b": r"\\appendix",
    rf"\\[hv]skip\s*{_LENGTH}(?:\s*plus\s*{_LENGTH})?(?:\s*minus\s*{_LENGTH})?": " ",
    r"(\\(?:begin|end))\{CCSXML\}": r"\1{comment}",  # ACM's subjects, which \ccsdesc repeats.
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
    r"(\\(?:only|uncover|visible|onslide|item|alert|frame|begin\{\w+\}))<[^<>]{1,20}>": r"\1",
    rf"(\\begin\{{frame\}}){OPTION}?[ \t]*({GROUP})": r"\1\\frametitle\2",
    rf"\\frame{OPTION}?\s*\{{": r"\\par{",
}


def rewrite(text: str) -> str:
    """Return the document for pandoc. Verbatim text stays as it is."""
    verbatim: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        if found["escape"] or found["comment"]:
            return found["escape"] or _nothing(found)
        passage = re.sub(r"\A\\url(?!\{)", r"\\verb", found[0])
        verbatim.append(re.sub(r"\A\\if0", r"\\iffalse", passage))
        return f"\0{len(verbatim) - 1}\0"

    text = NOT_MARKUP.sub(set_aside, text.replace("\0", ""))
    for pattern, replacement in _REPLACEMENTS.items():
        text = re.sub(pattern, replacement, text)
    text = _LIST_OPTIONS.sub(_plain_list, _AUTHORS.sub(_plain_authors, text))
    preamble, begin, body = _TABULAR.sub(_plain_columns, text).rpartition(BEGIN_DOCUMENT)
    if not begin:  # It may be in an included file. pandoc would take all for a preamble.
        body = re.sub(rf"\\documentclass{GROUP}", "", body).partition(_END_DOCUMENT)[0]
    elif _END_DOCUMENT not in body:
        body += _END_DOCUMENT
    text = _LAYOUT.sub(_nothing, number(_INTERNALS.sub("", preamble) + begin, body))
    return re.sub(r"\0(\d+)\0", lambda place: verbatim[int(place[1])], text)


def _nothing(found: re.Match[str]) -> str:
    """Return what can replace the match without joining what follows to a command before it."""
    before = found.string[max(found.start() - 40, 0) : found.start()]
    if found.string[found.end() : found.end() + 9].lstrip()[:1] == "[" and found[0][0] != "%":
        return "{}"
    return " " if re.search(r"\\[a-zA-Z]+\Z", before) else ""


def _plain_authors(authors: re.Match[str]) -> str:
    """Part the authors in the one way that pandoc knows, and not by a table's cells."""
    text = re.sub(rf"\\begin\{{tabular\}}{OPTION}?\s*{GROUP}|\\end\{{tabular\}}", " ", authors[0])
    return re.sub(r"\\A(?:nd|ND)\b", r"\\and", re.sub(r"(?<!\\)&", r"\\\\{}", text))


def _plain_list(found: re.Match[str]) -> str:
    """Write enumitem's `label` and `start` as the enumerate package does."""
    text = found[1]
    if label := re.search(rf"label=\{{?(\(?)\\({'|'.join(_FIRST_LABELS)})\*", found[2]):
        text += f"[{label[1]}{_FIRST_LABELS[label[2]]})]"
    if start := re.search(r"start=(\d{1,6})", found[2]):
        text += rf"\setcounter{{enumi}}{{{int(start[1]) - 1}}}"
    return text


def _plain_columns(table: re.Match[str]) -> str:
    """Give the table plain columns, since pandoc fails on those of other packages."""
    columns = _REPEATED_COLUMNS.sub(lambda run: run[2][1:-1] * int(run[1]), table[2][1:-1])
    letters = re.sub(rf"{GROUP}|{OPTION}|\\[a-zA-Z]+|[^a-zA-Z]", "", columns)
    return f"{table[1]}{{{'l' * min(len(letters), _MAX_COLUMNS)}}}"
