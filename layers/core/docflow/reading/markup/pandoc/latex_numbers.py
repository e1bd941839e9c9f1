"""Number a LaTeX document as the standard classes do, and write the numbers into its references.

pandoc shows no number on a heading or a caption, counts no equation, and drops every citation.
"""

import re
from collections import Counter

GROUP = r"\{[^{}]*+\}"
"""Matches braces with their content, nested up to six deep."""
for _ in range(5):
    GROUP = rf"\{{(?:[^{{}}\\]++|\\.|\\\n|{GROUP})*+\}}"
OPTION = r"(?:\s*\[[^\[\]]*+\])"

_LEVELS = ("chapter", "section", "subsection", "subsubsection")
_MAX_TITLE_CHARS = 200
_WITHIN_CHAPTER = ("figure", "table", "equation")
_NUMBERED = re.compile(
    rf"""\\(?:
      begin\{{(?P<math>equation|multline|align|alignat|flalign|gather|eqnarray)\}}
        (?P<formula>(?s:.*?))(?:\\end\{{(?P=math)\}}|\Z)
    | (?P<edge>begin|end)\s*\{{(?P<environment>[^{{}}]*)\}}
    | (?P<heading>{"|".join(_LEVELS)}){OPTION}?\s*(?P<title>{GROUP})
    | (?P<caption>caption(?:\*|of\{{(?P<float>\w+)\}})?){OPTION}?\s*\{{
    | setcounter\{{(?P<counter>\w+)\}}\s*\{{(?P<value>-?\d{{1,6}})\}}
    | label\{{(?P<label>[^{{}}]*)\}}
    | bibitem(?P<mark>{OPTION})?\s*\{{(?P<key>[^{{}}]*)\}}
    | (?P<part>appendix|frontmatter|mainmatter|backmatter)\b)""",
    re.VERBOSE,
)
_FLOAT = re.compile(r"(?:wrap|sideways|long)?(figure|table|algorithm|listing)\*?")
_ROW = re.compile(rf"(?:\\begin(\{{\w+\}})(?s:.*?)(?:\\end\1|\Z)|{GROUP}|\\[^\\]|[^\\])*+(?:\\\\)?")
_LABEL = re.compile(r"\\label\{([^{}]*)\}")
_TAG = re.compile(r"\\tag\*?\{([^{}]*)\}")
_REFERENCE = re.compile(r"\\(|eq|auto|[cCvV]|name|page)ref\*?\s*\{([^{}]*)\}")
_CITATION = re.compile(
    rf"\\(?!nocite|\w*citestyle)[a-zA-Z]{{0,9}}[cC]ite[a-zA-Z]*+\*?({OPTION}{{0,2}})\s*\{{([^{{}}]*)\}}"
)


def number(preamble: str, body: str) -> str:
    """Return the document with its numbers written out."""
    numbering = _Numbering()
    text = preamble + _NUMBERED.sub(numbering.count, body)
    return _CITATION.sub(numbering.cite, _REFERENCE.sub(numbering.refer, text))


class _Numbering:
    """LaTeX's counters, and what each label and each key of the bibliography stands for."""

    def __init__(self) -> None:
        self._counters: Counter[str] = Counter()
        self._part = "mainmatter"
        self._environments: list[tuple[str, dict[str, str]]] = []
        self._current: dict[str, str] = {}
        """What a label here would give, for each kind of reference."""
        self._labels: dict[str, dict[str, str]] = {}
        self._marks: dict[str, str] = {}

    def count(self, found: re.Match[str]) -> str:
        """Step the counter of what was found, and return that with its number."""
        if found["math"]:
            return self._equation(found["math"], found["formula"])
        if found["heading"]:
            return self._heading(found["heading"], found["title"])
        if found["caption"]:
            return self._caption(found["caption"].endswith("*"), found["float"])
        if found["key"]:
            mark = (found["mark"] or "").strip(" []")
            self._marks[found["key"]] = mark if mark and "\\" not in mark else self._step("bibitem")
            return rf"\par{{[}}{self._marks[found['key']]}{{]}} "
        self._follow(found)
        return found[0]

    def _follow(self, found: re.Match[str]) -> None:
        """Record a command that shows no number itself."""
        if found["counter"]:
            self._counters[found["counter"]] = int(found["value"])
        elif found["label"] and self._current:
            self._labels[found["label"]] = self._current
        elif found["edge"] == "begin":
            self._environments.append((found["environment"], self._current))
            self._current = {}
        elif found["edge"] and self._environments:
            _, self._current = self._environments.pop()
        elif found["part"]:
            self._part = found["part"]
            if self._part == "appendix":
                self._counters["chapter"] = self._counters["section"] = 0

    def refer(self, found: re.Match[str]) -> str:
        """Return the text of a reference. pandoc knows the numbers of theorems."""
        kind = {"": "number", "eq": "number", "name": "title"}.get(found[1], "name")
        targets = [
            self._labels.get(key.strip(), {}).get(kind, rf"\ref{{{key.strip()}}}")
            for key in found[2].split(",")
        ]
        if found[1] == "page":
            return f"{{[}}{_as_text(found[2])}{{]}}"
        return ("({})" if found[1] == "eq" else "{{{}}}").format(", ".join(targets))

    def cite(self, found: re.Match[str]) -> str:
        """Return a citation in brackets, by its key if the bibliography is in another file."""
        *before, after = re.findall(r"\[(.*?)\]", found[1], re.DOTALL) or [""]
        keys = [self._marks.get(key, _as_text(key)) for key in map(str.strip, found[2].split(","))]
        return "{[}" + " ".join([*before, ", ".join(filter(None, [*keys, after]))]).strip() + "{]}"

    def _heading(self, level: str, title: str) -> str:
        if self._part in ("frontmatter", "backmatter"):
            return rf"\{level}{title}"
        depth = _LEVELS.index(level)
        self._counters[level] += 1
        for name in _LEVELS[depth + 1 :] + _WITHIN_CHAPTER * (level == "chapter"):
            self._counters[name] = 0
        shown = self._outline_number(depth)
        name = "Section" if depth else "Chapter"
        self._current = {"number": shown, "name": f"{name} {shown}"}
        if len(title) <= _MAX_TITLE_CHARS:
            self._current["title"] = title
        for label in _LABEL.findall(title):
            self._labels[label] = self._current
        return rf"\{level}{{{shown} {title}}}"

    def _outline_number(self, depth: int) -> str:
        top = 0 if self._counters["chapter"] else 1
        first, *rest = (self._counters[name] for name in _LEVELS[top : depth + 1])
        is_lettered = self._part == "appendix" and 1 <= first <= 26
        return ".".join([chr(ord("A") + first - 1) if is_lettered else str(first), *map(str, rest)])

    def _caption(self, is_starred: bool, kind: str | None) -> str:
        names = [name for name, _ in self._environments[-5:]]
        kind = kind or next((found[1] for name in names if (found := _FLOAT.fullmatch(name))), None)
        command = r"\caption{" if "longtable" in names else r"\docflowcaption{"
        if is_starred or not kind or "subfigure" in names or "subtable" in names:
            return command
        shown = self._step(kind)
        self._current = {"number": shown, "name": f"{kind.title()} {shown}"}
        return f"{command}{self._current['name']}: "

    def _equation(self, environment: str, formula: str) -> str:
        is_single = environment in ("equation", "multline")
        rows = [formula] if is_single else [row[0] for row in _ROW.finditer(formula)]
        formula = "".join(map(self._equation_row, rows))
        if environment == "equation":
            return rf"\[{formula}\]"
        return rf"\begin{{{environment}}}{formula}\end{{{environment}}}"

    def _equation_row(self, row: str) -> str:
        if not row.strip() or r"\nonumber" in row or r"\notag" in row:
            return row
        shown = tag[1] if (tag := _TAG.search(row)) else self._step("equation")
        for label in _LABEL.findall(row):
            self._labels[label] = {"number": shown, "name": f"Equation {shown}"}
        return _LABEL.sub("" if tag else rf"\\tag{{{shown}}}", row)

    def _step(self, counter: str) -> str:
        self._counters[counter] += 1
        if self._counters["chapter"] and counter in _WITHIN_CHAPTER:
            return f"{self._outline_number(0)}.{self._counters[counter]}"
        return str(self._counters[counter])


def _as_text(key: str) -> str:
    return re.sub("[_&]", r"\\\g<0>", key)
