"""Find the fixed-pitch fonts whose names do not say so, by the widths of their letters."""

from collections import defaultdict

from docflow.layout.fonts import FontStyle
from docflow.reading.pdf.glyphs import GlyphRun

_NARROW_LETTERS = frozenset("Ifijlrt")
_MIN_DISTINCT_LETTERS = 5
_PITCHES_EM = 0.45, 0.7
_TYPICAL_TOLERANCE_EM, _MAX_OVERHANG_EM = 0.01, 0.12
"""A glyph's box is its advance, unless its ink reaches further."""


def mark_fixed_pitch(runs: list[GlyphRun]) -> None:
    """Restyle, in place, the runs of each font whose letters on this page all have one width."""
    by_font: dict[FontStyle, list[GlyphRun]] = defaultdict(list)
    for run in runs:
        by_font[run.style.font].append(run)
    for font, own in by_font.items():
        if not font.is_fixed_pitch and not own[0].style.is_invisible and _has_one_width(own):
            fixed = font._replace(is_fixed_pitch=True)
            for run in own:
                run.style = run.style._replace(font=fixed)


def _has_one_width(runs: list[GlyphRun]) -> bool:
    widths: dict[str, float] = {}
    for run in runs:
        for text, start, end in zip(run.texts, run.starts, run.ends, strict=True):
            if text not in widths and text.isalpha():
                widths[text] = width = (end - start) / run.style.size
                if abs(width - next(iter(widths.values()))) > _MAX_OVERHANG_EM:
                    return False
    if len(widths) < _MIN_DISTINCT_LETTERS or _NARROW_LETTERS.isdisjoint(widths):
        return False
    pitch = min(widths.values())
    alike = sum(width - pitch < _TYPICAL_TOLERANCE_EM for width in widths.values())
    return _PITCHES_EM[0] < pitch < _PITCHES_EM[1] and 3 * alike > 2 * len(widths)
