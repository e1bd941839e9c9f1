"""Draw the pages of a PDF or a scan, in the coordinates that the elements' boxes use."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from itertools import islice
from math import sqrt
from pathlib import Path

from PIL import Image
from pypdfium2 import PdfiumError

from docflow.model.errors import Rejected
from docflow.model.geometry import Size
from docflow.model.manifest import Manifest
from docflow.reading import scans
from docflow.reading.pdf.document import open_document
from docflow.viewing.pictures import InlineImage, encode_compact, encode_photo

MAX_PICTURED_PAGES = 2000
_MAX_FINE_PAGES = 50
_MAX_PAGE_PIXELS, _MIN_PAGE_PIXELS = 4_000_000, 900_000
"""On A4 these are about 200 and 100 dots an inch."""
_DOCUMENT_PIXELS = _MAX_FINE_PAGES * _MAX_PAGE_PIXELS
"""The pages of a longer document share these."""
_MAX_SIDE_PX = 16_000
"""WebP holds little more."""
_PAGES_AT_ONCE = 8

_DrawnPage = tuple[Image.Image, Size] | None


class OriginalFile:
    """The file that a document was decoded from, if it is still there and unchanged."""

    def __init__(self, manifest: Manifest, path: Path | None, password: str | None = None) -> None:
        self._path = path
        pages = (child for child in manifest.children if child.document_type == "page")
        self._indices = [(page.page_number or 1) - 1 for page in pages]
        self._draw: Callable[[Path, Sequence[int], int], Iterator[_DrawnPage]] | None = None
        self.note: str | None = None
        """A notice to the reader of why pictures are missing, if any are."""
        kind = manifest.kind or ""
        if manifest.error:
            return
        if path is None:
            self.note = "The original file is gone, so the decoded text is shown alone."
        elif kind == "application/pdf" or kind.startswith("image/"):
            if _sha256(path) != manifest.source.sha256:
                self.note = "The original file has changed, so the decoded text is shown alone."
                return
            if kind != "application/pdf":
                self._draw = _draw_frames
            elif _opens(path, passwords := [password] if password else []):
                self._draw = partial(_draw_pdf_pages, passwords=passwords)
            else:
                self.note = "The original file needs --password, so the text is shown alone."
            if self._draw and len(self._indices) > MAX_PICTURED_PAGES:
                self.note = f"Pictures of the pages after {MAX_PICTURED_PAGES:,} are left out."

    @property
    def has_pictures(self) -> bool:
        """Whether the pages can be drawn."""
        return self._draw is not None

    def draw_pages(self) -> Iterator[InlineImage | None]:
        """Yield a picture of each page up to the limit, or None for a damaged page."""
        if not (self._path and self._draw):
            return
        encode = encode_photo if len(self._indices) <= _MAX_FINE_PAGES else encode_compact
        share = _DOCUMENT_PIXELS // max(len(self._indices), _MAX_FINE_PAGES)
        pixels = max(share, _MIN_PAGE_PIXELS)
        pages = self._draw(self._path, self._indices[:MAX_PICTURED_PAGES], pixels)
        # PDFium is not thread-safe, so only the compressing runs in threads.
        with ThreadPoolExecutor() as pool:
            while batch := list(islice(pages, _PAGES_AT_ONCE)):
                yield from pool.map(
                    lambda page: page and InlineImage(encode(page[0]), *page[1]), batch
                )


def _opens(path: Path, passwords: Sequence[str]) -> bool:
    try:
        open_document(path, passwords).close()
    except Rejected:
        return False
    return True


def _draw_pdf_pages(
    path: Path, indices: Sequence[int], pixels: int, passwords: Sequence[str]
) -> Iterator[_DrawnPage]:
    with closing(open_document(path, passwords)) as pdf:
        pdf.init_forms()
        for index in indices:
            try:
                with closing(pdf[index]) as page:
                    size = page.get_size()
                    image = page.render(_fitting_scale(size, pixels)).to_pil()
            except PdfiumError:
                yield None
            else:
                yield image, size


def _draw_frames(path: Path, indices: Sequence[int], pixels: int) -> Iterator[_DrawnPage]:
    with path.open("rb") as stream, Image.open(stream) as file:
        for index in indices:
            image, size = scans.load_page(file, index + 1)
            side = max(image.size) * _fitting_scale(image.size, pixels)
            image.thumbnail((side, side))
            yield image, size


def _fitting_scale(size: Size, pixels: int) -> float:
    """Return the scale that gives a page so many pixels, so that a long receipt is as sharp."""
    return min(sqrt(pixels / (size[0] * size[1])), _MAX_SIDE_PX / max(size))


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
