"""Give the glyphs of a line their links and the emphasis of their fonts."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

from pypdfium2 import raw

from docflow.layout.fonts import FontStyle
from docflow.model import geometry
from docflow.model.elements import Span, Style
from docflow.model.geometry import Box, Size
from docflow.reading.pdf.glyph_lines import GlyphLine
from docflow.reading.pdf.glyphs import GlyphRun, rotation
from docflow.reading.pdf.objects import transform

_BANDS = 64
"""Links are looked up by the horizontal bands of the page that they reach into."""
_MIDDLE_HEIGHT_EM = 0.3
"""A link covers a glyph if it covers the glyph's middle, this far above the baseline."""


class LinkArea(NamedTuple):
    """A rectangle that leads to an address."""

    url: str
    box: Box


class Styler:
    """Finds the styles and links of one page's glyphs. The links' boxes are upright."""

    def __init__(self, links: Iterable[LinkArea], size: Size, *, has_emphasis: bool) -> None:
        self._has_emphasis, self._height = has_emphasis, size[1]
        self._by_band: dict[int, list[LinkArea]] = defaultdict(list)
        for link in links:
            for band in self._bands(link.box):
                self._by_band[band].append(link)

    def style_glyphs(self, line: GlyphLine, breaks: bytes) -> list[tuple[Style, str | None]]:
        """Return each glyph's style and link, or an empty list if none has either."""
        if not (self._has_emphasis or self._by_band):
            return []
        styles = [self._emphasis(part) for part in line.parts]
        links = [self._links_near(part) for part in line.parts]
        if not (any(styles) or any(links)):
            return []
        urls = [url for each in zip(line.parts, links, strict=True) for url in _find_urls(*each)]
        if any(urls):
            _snap_to_words(urls, line.texts, breaks)
        by_glyph = (s for s, part in zip(styles, line.parts, strict=True) for _ in part.texts)
        return list(zip(by_glyph, urls, strict=True))

    def _emphasis(self, run: GlyphRun) -> Style:
        if not self._has_emphasis:
            return Style.NONE
        is_thickened = run.style.render_mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
        return _font_emphasis(run.style.font, is_thickened)

    def _links_near(self, run: GlyphRun) -> list[LinkArea]:
        """Return the links that touch a run, from the largest, so that the smallest wins."""
        if not self._by_band:
            return []
        box = run.box()
        near = (link for band in self._bands(box) for link in self._by_band.get(band, ()))
        touching = dict.fromkeys(link for link in near if geometry.intersects(link.box, box))
        return sorted(touching, key=lambda link: -geometry.area(link.box))

    def _bands(self, box: Box) -> range:
        top, bottom = (int(_BANDS * min(max(y / self._height, 0), 1)) for y in box[1::2])
        return range(top, bottom + 1)


def to_spans(glyphs: list[str], styles: list[tuple[Style, str | None]]) -> Iterator[Span]:
    """Yield each stretch of glyphs that have one style and link."""
    first = 0
    for (style, url), alike in groupby(styles):
        last = first + len(list(alike))
        yield Span("".join(glyphs[first:last]), style, url)
        first = last


@lru_cache(maxsize=1024)
def _font_emphasis(font: FontStyle, is_thickened: bool) -> Style:
    """Return what a font shows. Where a font has no bold, programs thicken its outlines."""
    if font.is_fixed_pitch:
        return Style.CODE
    if "math" in font.name.lower():
        return Style.NONE
    bold = Style.BOLD if font.is_bold or is_thickened else Style.NONE
    return bold | Style.ITALIC if font.is_italic else bold


def _find_urls(run: GlyphRun, links: list[LinkArea]) -> list[str | None]:
    urls: list[str | None] = [None] * len(run.texts)
    height = run.baseline - _MIDDLE_HEIGHT_EM * run.style.size
    for url, box in links:
        start, top, end, bottom = transform(box, rotation(-run.style.angle))
        if top <= height <= bottom:
            pairs = zip(run.middles(), urls, strict=True)
            urls = [url if start <= x <= end else other for x, other in pairs]
    return urls


def _snap_to_words(urls: list[str | None], texts: list[str], breaks: bytes) -> None:
    """Give each word, in place, the link of its middle letter, since a box may be a little off."""
    first = 0
    for at in range(1, len(urls) + 1):
        if at == len(urls) or breaks[at] or not (_has_case(texts[at - 1]) and _has_case(texts[at])):
            urls[first:at] = [urls[(first + at) // 2]] * (at - first)
            first = at


def _has_case(glyph: str) -> bool:
    return glyph.islower() or glyph.isupper()
