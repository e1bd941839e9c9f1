"""One row of dots for each piece of work, on a logarithmic scale."""

from matplotlib import rc_context
from matplotlib.figure import Figure

MARKS = {
    "docflow": ("o", "#0b5cad", 90),
    "unstructured": ("s", "#c2410c", 45),
    "markitdown": ("^", "#7e22ce", 55),
    "kreuzberg": ("D", "#15803d", 35),
    "pypdfium2": ("|", "#444444", 120),
}


def draw(seconds, path):
    """`seconds` holds CPU seconds by work, then by tool."""
    figure = Figure(figsize=(8.5, 1.3 + 0.34 * len(seconds)), layout="constrained")
    axes = figure.subplots()
    for tool, (marker, colour, size) in MARKS.items():
        points = [(row[tool], y) for y, row in enumerate(seconds.values()) if tool in row]
        if points:
            axes.scatter(*zip(*points, strict=True), size, colour, marker=marker, label=tool)
    axes.set(xscale="log", xlabel="CPU seconds (less is better)", axisbelow=True)
    axes.set_yticks(range(len(seconds)), seconds, parse_math=False)
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.grid(color="#e5e5e5")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=len(MARKS), frameon=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    with rc_context({"svg.fonttype": "none"}):
        figure.savefig(path)
