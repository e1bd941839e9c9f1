"""Find watermarks: text that is printed across a page, and is no part of its lines or cells."""

from collections import defaultdict

from docflow.layout import lines
from docflow.layout.page import ARTIFACT, Block, Run
from docflow.layout.params import WATERMARKS
from docflow.model import geometry


def find_watermarks(runs: list[Run]) -> list[Block]:
    """Return a footer block for each watermark. A page's only text is never one."""
    body_size = lines.dominant_size(runs)
    by_style = defaultdict(list)
    for run in runs:
        if run.angle % 90 or run.size >= WATERMARKS.min_size_ratio * body_size:
            by_style[run.size, run.angle, run.color, ARTIFACT in run.marks].append(run)
    groups = [alike for alike in by_style.values() if _is_watermark(alike, runs, body_size)]
    if sum(map(len, groups)) == len(runs):
        return []
    return [Block("footer", lines.bounding_box(own), own, text=_join(own)) for own in groups]


def _is_watermark(alike: list[Run], runs: list[Run], body_size: float) -> bool:
    """Whether runs of one style have two signs of a watermark, or are large and over text."""
    first = alike[0]
    is_large, is_diagonal = first.size >= WATERMARKS.min_size_ratio * body_size, first.angle % 90
    signs = is_large + bool(is_diagonal) + _is_pale(first) + (ARTIFACT in first.marks)
    if is_diagonal and signs > 1:
        return True
    # A pale heading or a large one is level too, but no text lies under it.
    min_covered = 1 if signs > 1 else WATERMARKS.min_covered_runs
    return is_large and sum(_is_under(run, alike) for run in runs) >= min_covered


def _is_pale(run: Run) -> bool:
    *channels, alpha = run.color
    return (255 - sum(channels) / 3) * alpha / 255**2 < WATERMARKS.max_ink_share


def _is_under(run: Run, large: list[Run]) -> bool:
    """Whether smaller text runs through the middle of a large run's letters."""
    if run.size * WATERMARKS.min_size_ratio > large[0].size:
        return False
    for each in large:
        x0, y0, x1, y1 = each.box
        inset = each.size / 3
        if geometry.intersects(run.box, (x0 + inset, y0 + inset, x1 - inset, y1 - inset)):
            return y0 + inset < geometry.centre(run.box)[1] < y1 - inset
    return False


def _join(runs: list[Run]) -> str:
    """Join the runs in the order in which they are drawn. A tiled watermark is given once."""
    if all(len(run.text) == 1 for run in runs):
        return "".join(run.text for run in runs)
    texts = dict.fromkeys(run.text for run in runs)
    whole = max(texts, key=len)  # A tile at the page's edge is cut short.
    return " ".join(text for text in texts if text == whole or text not in whole)
