"""Turn glyph runs into the runs of text that layout analysis takes."""

from collections.abc import Iterator, Sequence
from itertools import compress, groupby, pairwise
from operator import itemgetter
from typing import overload

from docflow.layout import fonts
from docflow.layout.page import Run, WordBox
from docflow.model.elements import Inline, Span, Style
from docflow.reading.pdf.glyph_lines import GlyphLine, chain_lines, find_main
from docflow.reading.pdf.glyphs import INFERRED, TYPED, GlyphRun, line_box
from docflow.reading.pdf.inline import Styler, to_spans
from docflow.reading.pdf.spaces import measure_spacing
from docflow.text import bidi, spans

_MIN_TYPED_SHARE = 0.1
"""Word processors type at least this share of their spaces, even in a table. TeX types none."""


def build_runs(glyph_runs: list[GlyphRun], styler: Styler | None = None) -> list[Run]:
    """Return the runs of text, in the order of the glyph runs. A run has no wide gap in it."""
    spaces = b"".join([run.spaces[1:] for run in glyph_runs])
    types_spaces = spaces.count(TYPED) > _MIN_TYPED_SHARE * spaces.count(INFERRED)
    runs = []
    for line in chain_lines(glyph_runs):
        breaks, cuts, set_apart = measure_spacing(line, types_spaces)
        if len(line.parts) > 1 and not line.main.style.is_invisible:
            line.write_scripts(breaks)
        edges = sorted({*cuts, *set_apart}) if set_apart else cuts
        styles = styler.style_glyphs(line, breaks) if styler else []
        for first, last in pairwise([0, *edges, len(line.texts)]):
            if run := _build_run(line, first, last, breaks, styles[first:last]):
                run.is_set_apart = first in set_apart
                runs.append(run)
    return runs


def _build_run(
    line: GlyphLine, first: int, last: int, breaks: bytes, styles: list[tuple[Style, str | None]]
) -> Run | None:
    glyphs = line.texts[first:last]
    for at in compress(range(1, last - first), breaks[first + 1 : last]):
        glyphs[at] = " " + glyphs[at]
    if not (text := "".join(glyphs).strip()):
        return None
    words: Sequence[WordBox] = _Words(line, first, last, breaks)
    styled = spans.strip(tuple(to_spans(glyphs, styles))) if styles else ""
    if not text.isascii() and bidi.RTL.search(text):
        text, words = _to_logical_order(glyphs), ()
        styled = _place_in_logical_text(text, glyphs, styles) if styles else ""
    main = line.main
    font = main.style.font
    if len(line.parts) > 1:
        parts = line.parts[
            line.parts.index(line.part_at(first)) : line.parts.index(line.part_at(last - 1)) + 1
        ]
        main, font = find_main(parts), _common_font(parts)
    style = main.style
    return Run(
        text,
        line_box(line.starts[first], line.ends[last - 1], main.baseline, style.size, style.angle),
        round(style.size * 2) / 2 or 0.5,
        style.angle,
        words,
        font,
        style.tagged_level,
        Style.STRIKE if style.is_struck else Style.NONE,
        color=style.color,
        marks=style.marks,
        styled=() if isinstance(styled, str) else styled,
    )


def _common_font(parts: list[GlyphRun]) -> fonts.FontStyle:
    """Return the font of the run's words, or what their fonts have in common."""
    styles = {part.style.font for part in parts}
    if len(styles) > 1:
        styles = {p.style.font for p in parts if sum(map(str.isalpha, p.texts[:9])) > 1} or styles
    return styles.pop() if len(styles) == 1 else fonts.common_style(styles)


def _to_logical_order(glyphs: list[str]) -> str:
    """Return the text of glyphs that are given from the left, each with any space before it."""
    visual = [part for g in glyphs for part in ((" ", g[1:]) if g[:1] == " " else (g,)) if part]
    letters = "".join(filter(str.isalpha, "".join(glyphs)))
    is_mostly_rtl = 2 * len(bidi.RTL.findall(letters)) > len(letters)
    ends_are_rtl = len(bidi.RTL.findall(letters[:1] + letters[-1:])) == 2
    return bidi.to_logical_order(visual, is_mostly_rtl or ends_are_rtl)


def _place_in_logical_text(
    text: str, glyphs: list[str], styles: list[tuple[Style, str | None]]
) -> Inline:
    """Style right-to-left text, by finding in it each stretch of glyphs that has one style."""
    letters = [Span(character) for character in text]
    start = 0
    for (style, url), alike in groupby(zip(styles[::-1], glyphs[::-1], strict=True), itemgetter(0)):
        part = _to_logical_order([glyph for _, glyph in alike][::-1]).strip()
        if (found := text.find(part, start)) >= 0 or (found := text.find(part)) >= 0:
            start = found + len(part)
            letters[found:start] = [Span(character, style, url) for character in part]
    return spans.join(letters)


class _Words(Sequence[WordBox]):
    """The words of a run. They are built on first use, which is only in and near tables."""

    __slots__ = ("_built", "_source")

    def __init__(self, line: GlyphLine, first: int, last: int, breaks: bytes) -> None:
        self._source = line, first, last, breaks
        self._built: list[WordBox] = []

    def _get(self) -> list[WordBox]:
        if not self._built:
            line, first, last, breaks = self._source
            starts = compress(range(first + 1, last), breaks[first + 1 : last])
            baseline, angle, objects = line.main.baseline, line.main.style.angle, line.objects()
            self._built = [
                WordBox(
                    "".join(line.texts[a:b]),
                    line_box(line.starts[a], line.ends[b - 1], baseline, line.size, angle),
                    is_placed=objects[a] != objects[a - 1],
                )
                for a, b in pairwise([first, *starts, last])
            ]
        return self._built

    def __len__(self) -> int:
        return len(self._get())

    def __iter__(self) -> Iterator[WordBox]:
        return iter(self._get())

    @overload
    def __getitem__(self, index: int) -> WordBox: ...
    @overload
    def __getitem__(self, index: slice) -> list[WordBox]: ...
    def __getitem__(self, index: int | slice) -> WordBox | list[WordBox]:
        return self._get()[index]
