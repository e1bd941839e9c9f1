"""Replay a saved terminal log or manual page, to get the text that the terminal showed.

The screen has no right edge, so no line is wrapped. Clearing it, or moving the cursor to another
row by its number, starts a new line and keeps what was there.
"""

import re

STRIKE_MARK = "\x1b"
"""Stands at both ends of struck text. No other escape character is left in the result."""

_TOKEN = re.compile(
    r"""(?P<text>[^\x1b\b\r\n]+) | (?P<control>[\b\r\n])
    | \x1b\[(?P<parameters>[0-?]*+)[ -/]*+(?P<command>[@-~])?
    | \x1b[]PX^_][^\x1b\a\n]*+\a?  # A title, a link or a picture. ESC \ may end it too.
    | \x1b(?P<escape>[ -/]*+[0-~])?""",
    re.VERBOSE,
)
_LINE_WITH_RETURN = re.compile(r"^[^\r\n]*+\r.*", re.MULTILINE)
_PROGRESS = re.compile(r"\d ?%|(?<![\d/])\d++/\d++(?!/)|\d ?[kKMG]i?B\b|(?:\.\.\.|…| [|/\\-])$")
_UNDERLINE_AFTER = re.compile(r"(?<=[^\s\b])\x08_(?!\x08)")
_COLOUR_VALUE = re.compile(r"(?<!\d)[345]8;(?:5;\d*|2;\d*;\d*;\d*)")
_LINE_DRAWING = str.maketrans("`afgjklmnqtuvwxyz{|}~", "◆▒°±┘┐┌└┼─├┤┴┬│≤≥π≠£·")
_ROWS, _COLUMNS = 200, 250
"""How far the cursor can go back up, and how far it can jump to the right."""


class Terminal:
    """A screen with a cursor, and the lines that have scrolled off it."""

    def __init__(self, shows_concealed: bool = False) -> None:
        self.has_concealed_text = False
        self._shows_concealed = shows_concealed
        self._scrolled: list[str] = []
        self._lines: list[list[str]] = [[]]
        self._row = self._column = 0
        self._saved_column = 0
        self._addressed_row = 0
        self._is_struck = self._is_concealed = self._draws_lines = False

    def show(self, text: str) -> str:
        """Return the text as it is shown, with a line feed for every line end."""
        text = _resolve_returns(text.replace("\r\n", "\n")) if "\r" in text else text
        if not any(code in text for code in "\x1b\b\r"):
            return text
        # A manual's bullet is a plus under an o.
        text = _UNDERLINE_AFTER.sub("", text.replace("+\b+\bo\bo", "•").replace("+\bo", "•"))
        for token in _TOKEN.finditer(text):
            if token["text"]:
                self._write(token["text"])
            elif token["command"]:
                self._command(token["command"], token["parameters"])
            else:
                self._control(token["control"] or token["escape"])
        shown = "\n".join([*self._scrolled, *map("".join, self._lines)])
        return shown.replace(STRIKE_MARK * 2, "")

    def _write(self, text: str) -> None:
        if self._draws_lines:
            text = text.translate(_LINE_DRAWING)
        if self._is_concealed and text.strip():
            self.has_concealed_text, text = True, " " * len(text)
        cells = [f"{STRIKE_MARK}{c}{STRIKE_MARK}" for c in text] if self._is_struck else text
        line = self._lines[self._row]
        line += " " * (self._column - len(line))
        line[self._column : self._column + len(cells)] = cells
        self._column += len(cells)

    def _control(self, code: str | None) -> None:
        match code:
            case "\n" | "E":
                self._move(1, 0)
            case "\r":
                self._column = 0
            case "\b":
                self._column = max(self._column - 1, 0)
            case "M":
                self._move(-1, self._column)
            case "7":
                self._saved_column = self._column
            case "8":
                self._move(0, self._saved_column)
            case "(0" | "(B":
                self._draws_lines = code == "(0"

    def _command(self, command: str, parameters: str) -> None:
        """Carry out a control sequence of ECMA-48. Most change nothing in the text."""
        if command == "m":
            self._set_style(parameters)
            return
        first, second, *_ = (
            int(n[:4]) if n.isdecimal() else 0 for n in f"{parameters};".split(";")
        )
        count, column = min(first or 1, _COLUMNS), self._column
        moves = {"A": (-count, column), "B": (count, column), "E": (count, 0), "F": (-count, 0)}
        moves |= {"C": (0, column + count), "D": (0, column - count), "G": (0, count - 1)}
        if command in moves:
            self._move(*moves[command])
        elif command in "Hfd":
            is_same_row = count == self._addressed_row and second > self._column
            self._addressed_row = count
            self._move(0 if is_same_row else len(self._lines) - self._row, second - 1)
        elif command in "su":
            self._control("7" if command == "s" else "8")
        else:
            self._edit(command, first, count)

    def _edit(self, command: str, mode: int, count: int) -> None:
        line, column = self._lines[self._row], self._column
        match command, mode:
            case "K", 0:
                del line[column:]
            case "K", _:
                self._column = min(column, _COLUMNS)
                line[: column + 1 if mode == 1 else None] = " " * (self._column + 1) * (mode == 1)
            case "J", 0:
                del line[column:], self._lines[self._row + 1 :]
            case "P", _:
                del line[column : column + count]
            case "X", _:
                line[column : column + count] = " " * count
            case "@", _:
                line[column:column] = " " * count

    def _set_style(self, parameters: str) -> None:
        for code in _COLOUR_VALUE.sub("38", parameters).split(";"):
            code = code.lstrip("0")
            if code in ("", "9", "29"):
                self._is_struck = code == "9"
            if code in ("", "8", "28"):
                self._is_concealed = code == "8" and not self._shows_concealed

    def _move(self, rows: int, column: int) -> None:
        self._row = min(max(self._row + rows, 0), len(self._lines))
        if self._row == len(self._lines):
            self._lines.append([])
        if len(self._lines) > _ROWS:
            self._scrolled.append("".join(self._lines.pop(0)))
            self._row -= 1
        self._column = max(min(column, max(len(self._lines[self._row]), _COLUMNS)), 0)


def _resolve_returns(text: str) -> str:
    """Replace each carriage return that ends a line, as on an old Mac, with a line feed."""
    if "\x1b[" in text and "\n" in text:
        return text
    if "\n" not in text.rstrip():
        return text.replace("\r", "\n")
    return _LINE_WITH_RETURN.sub(_resolve_line, text)


def _resolve_line(line: re.Match[str]) -> str:
    """Let the returns overwrite only if that loses nothing but reports of progress."""
    *overwritten, _ = line[0].rstrip("\r").split("\r")
    is_progress = all(_PROGRESS.search(part) for part in map(str.rstrip, overwritten) if part)
    return line[0] if is_progress else line[0].rstrip("\r").replace("\r", "\n")
