"""Write the HTML page as a stream, so that a long document is never in memory whole.

Nothing from the document can run. The template escapes all text, tables are rebuilt from an
allow-list, pictures are drawn anew, and the page's policy admits only its own script and style.
"""

import hashlib
from base64 import b64encode
from collections.abc import Callable, Sequence
from importlib.resources import files
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from docflow.model.manifest import Manifest
from docflow.model.outcome import Child
from docflow.reading.formats import BY_MIME_TYPE
from docflow.viewing.blocks import frame
from docflow.viewing.original import OriginalFile
from docflow.viewing.page_views import DocumentView

_TEMPLATES = Environment(
    loader=PackageLoader(__package__, "assets"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_TEMPLATES.globals["frame"] = frame


def write_view(
    manifest: Manifest,
    root: Path,
    chunks: Sequence[Child],
    source: Path | None,
    out: Path,
    on_page: Callable[[], object] = lambda: None,
    password: str | None = None,
) -> None:
    """Write the HTML page of the document that was decoded to `root`.

    `source` is the original file, or None if that is gone. `on_page` is called after each page.
    """
    original = OriginalFile(manifest, source, password)
    document = DocumentView(manifest, root, chunks)
    style = _read_assets("frame.css", "content.css")
    script = _read_assets("reveal.js", "scroll.js", "select.js", "zoom.js", "navigate.js")
    page = _TEMPLATES.get_template("page.html").stream(
        manifest=manifest,
        file_format=BY_MIME_TYPE.get(manifest.kind or ""),
        page_ids={c.page_number: c.id for c in manifest.children if c.document_type == "page"},
        chunks=chunks,
        categories=document.categories,
        ocr=document.ocr,
        outline=document.build_outline(),
        notes=[note for note in (original.note, document.note) if note],
        has_pictures=original.has_pictures,
        page_views=document.build_pages(original.draw_pages(), on_page),
        style=style,
        script=script,
        policy=f"default-src 'none'; img-src data:; style-src {_policy_hash(style)}; "
        f"script-src {_policy_hash(script)}; base-uri 'none'; form-action 'none'",
    )
    with out.open("w", encoding="utf-8", newline="") as file:
        file.writelines(page)


def _read_assets(*names: str) -> Markup:
    folder = files(__package__) / "assets"
    return Markup("".join((folder / name).read_text("utf-8") for name in names))


def _policy_hash(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"
