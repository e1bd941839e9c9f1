"""PDFs written in their own syntax, for what a drawing library will not produce.

A page is 600 by 800 points, with its origin at the bottom left. The font `/F` is Helvetica, and
`/M` is Courier, whose characters are 0.6 ems wide.
"""

_FONTS = (
    "/F <</Type/Font/Subtype/Type1/BaseFont/Helvetica>>"
    " /M <</Type/Font/Subtype/Type1/BaseFont/Courier>>"
)


def show(text, x=72, y=500, size=10, font="F", state=""):
    """Return the operators that show text at (x, y), after those in `state`, which do not last."""
    return f" q {state} BT /{font} {size} Tf {x} {y} Td ({text}) Tj ET Q\n"


def stream(data, entries=""):
    data = data.decode("latin-1") if isinstance(data, bytes) else data
    return f"<<{entries} /Length {len(data)}>>\nstream\n{data}\nendstream"


def form(content, box="0 0 600 800", entries="", resources=""):
    """Return a form XObject, which may also be an annotation's appearance."""
    resources = f"/Resources <</Font <<{_FONTS}>> {resources}>>"
    return stream(content, f"/Type/XObject/Subtype/Form/BBox[{box}] {resources} {entries}")


def raw_pdf(content, *, objects=(), fonts="", resources="", page="", catalog="", contents="4 0 R"):
    """Return a file of one page, which is object 3. `content` is object 4, and `objects` follow.

    `fonts`, `resources`, `page` and `catalog` are further entries of those dictionaries.
    """
    bodies = [
        f"<</Type/Catalog/Pages 2 0 R {catalog}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents {contents}"
        f"/Resources <</Font <<{_FONTS} {fonts}>> {resources}>> {page}>>",
        stream(content),
        *objects,
    ]
    file, table = "%PDF-1.7\n", f"xref\n0 {len(bodies) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(bodies, 1):
        table += f"{len(file):010} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer\n<</Root 1 0 R/Size {len(bodies) + 1}>>\nstartxref\n{len(file)}\n%%EOF\n"
    return (file + table + trailer).encode("latin-1")
