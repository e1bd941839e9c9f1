"""The pages of a PDF or a scan as pictures, in the frame that the elements' boxes are given in."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import islice
from pathlib import Path

from PIL import Image
from pypdfium2 import PdfDocument, PdfiumError

from docflow.model.geometry import Size
from docflow.model.manifest import Manifest
from docflow.reading import scans
from docflow.viewing.pictures import Picture, as_photo, as_print

MOST_PICTURED_PAGES = 2000
_MOST_FINE_PAGES = 50
_FINE_SIDE, _COMPACT_SIDE = 1600, 1100
_PAGES_AT_ONCE = 8

_Drawn = tuple[Image.Image, Size] | None


class Original:
    def __init__(self, manifest: Manifest, path: Path | None) -> None:
        self._path = path
        self._count = sum(child.document_type == "page" for child in manifest.children)
        self.draw: Callable[[Path, range, int], Iterator[_Drawn]] | None = None
        self.note: str | None = None
        """Why pictures are missing, if any are."""
        kind = manifest.kind or ""
        if manifest.error:
            return
        if path is None:
            self.note = "The original file is gone, so the decoded text is shown alone."
        elif kind == "application/pdf" or kind.startswith("image/"):
            if _sha256(path) != manifest.source.sha256:
                self.note = "The original file has changed, so the decoded text is shown alone."
                return
            self.draw = _pdf_pages if kind == "application/pdf" else _frames
            if self._count > MOST_PICTURED_PAGES:
                self.note = f"Pictures of the pages after {MOST_PICTURED_PAGES:,} are left out."

    def pictures(self) -> Iterator[Picture | None]:
        """From the first page on, as far as there are any. None for a damaged page."""
        if not (self._path and self.draw):
            return
        is_short = self._count <= _MOST_FINE_PAGES
        side, encode = (_FINE_SIDE, as_photo) if is_short else (_COMPACT_SIDE, as_print)
        pages = self.draw(self._path, range(min(self._count, MOST_PICTURED_PAGES)), side)
        # PDFium is not thread-safe, so only the compressing is shared out.
        with ThreadPoolExecutor() as pool:
            while batch := list(islice(pages, _PAGES_AT_ONCE)):
                yield from pool.map(lambda page: page and Picture(encode(page[0]), *page[1]), batch)


def _pdf_pages(path: Path, indices: range, side: int) -> Iterator[_Drawn]:
    with closing(PdfDocument(path)) as pdf:
        pdf.init_forms()
        for index in indices:
            try:
                with closing(pdf[index]) as page:
                    size = page.get_size()
                    image = page.render(side / max(size)).to_pil()
            except PdfiumError:
                yield None
            else:
                yield image, size


def _frames(path: Path, indices: range, side: int) -> Iterator[_Drawn]:
    with path.open("rb") as stream, Image.open(stream) as file:
        for index in indices:
            image, size = scans.load_page(file, index + 1)
            image.thumbnail((side, side))
            yield image, size


def _sha256(path: Path) -> str:
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
