"""Uploaded pictures. Each frame is a page, and its text is what OCR reads on it.

A frame is taken as a viewer shows it: turned as its EXIF data says, and transparent on white.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO
from typing import cast

import pi_heif
from PIL import ExifTags, Image, ImageFilter, ImageOps, ImageStat, UnidentifiedImageError

from docflow.model import geometry
from docflow.model.elements import Element, Item, ReadWarning
from docflow.model.errors import corrupt
from docflow.model.geometry import Size
from docflow.reading import hi_res, ocr
from docflow.reading.pictures import picture_element
from docflow.reading.source import Source

pi_heif.register_heif_opener()

_PAGED_FORMATS = ("TIFF", "HEIF")
"""In the others, further frames are an animation or a camera's preview."""
_PAGE_PIXELS = 8_700_000
"""A4 at 300 dots an inch."""
_SMALL_SIDE = 1400
"""Below this, letters are likely to be screen-sized, and Tesseract reads them better doubled."""


def read(source: Source) -> Iterator[Item]:
    with _opened(source) as file:
        count = len(_pixel_counts(file, source))
        numbers = [n for n in range(1, count + 1) if source.pages is None or n in source.pages]
        if source.options.strategy == "hi_res":
            for number in numbers:
                image, size = shown_frame(file, number)
                yield from hi_res.read_image_page(source, number, image, size)
        else:
            drafts = (_draft(source, file, number, count) for number in numbers)
            yield from ocr.run_ocr(drafts, source.options, has_other_text=lambda: False)


def page_seconds(source: Source) -> list[float]:
    """Roughly what each frame will take on one core, judged by its size alone."""
    strategy = source.options.strategy
    page = {"fast": 0.2, "hi_res": hi_res.PAGE_SECONDS}.get(strategy, ocr.PAGE_SECONDS)
    with _opened(source) as file:
        return [page * min(4, max(1, n / _PAGE_PIXELS)) for n in _pixel_counts(file, source)]


@contextmanager
def _opened(source: Source) -> Iterator[Image.Image]:
    # Given a path, Pillow maps the file, and then scrambles a TIFF that has an orientation.
    with source.path.open("rb") as stream:
        try:
            file = Image.open(stream)
        except UnidentifiedImageError:
            raise corrupt("it does not open as a picture") from None
        yield file


def _pixel_counts(file: Image.Image, source: Source) -> list[int]:
    """Check the limits against every frame's header, before any is decoded."""
    count = getattr(file, "n_frames", 1) if file.format in _PAGED_FORMATS else 1
    source.limits.enforce(max_pages=count)
    counts = []
    for index in range(count):
        file.seek(index)
        counts.append(file.width * file.height)
    source.limits.enforce(max_pixels=max(counts))
    return counts


def _draft(source: Source, file: Image.Image, number: int, count: int) -> ocr.PendingPage:
    image, size = shown_frame(file, number)
    grey = image.convert("L")
    pictures = partial(_stored, source, number if count > 1 else None, size)
    notices = []
    if file.format in ("PNG", "WEBP") and getattr(file, "is_animated", False):
        notices.append(
            ReadWarning("frames-skipped", "Only the first frame of an animation is read.")
        )
    if ocr.is_blank(grey):
        return ocr.PendingPage(number, [*notices, *pictures()])
    return ocr.PendingPage(number, notices, ocr.OcrTask(lambda: grey, size[0], pictures))


def shown_frame(file: Image.Image, number: int) -> tuple[Image.Image, Size]:
    """The frame at a resolution fit for reading, and its size in points."""
    file.seek(number - 1)
    across, down = _resolution(file)
    image = as_shown(file)
    size = image.width * 72 / across, image.height * 72 / down
    wanted = max(across, down) / 72 * (2 if max(image.size) < _SMALL_SIDE else 1)
    scale = ocr.fitting_scale(size, wanted)
    pixels = max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
    return image.resize(pixels, Image.Resampling.LANCZOS), size


def _resolution(file: Image.Image) -> Size:
    """Dots an inch across and down, which differ in a fax. With none given, a dot is a point."""
    across, down = map(float, file.info.get("dpi", (0, 0)))
    if not (30 <= across <= 5000 and 30 <= down <= 5000):
        return 72, 72
    is_on_its_side = file.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
    return (down, across) if is_on_its_side else (across, down)


def as_shown(file: Image.Image) -> Image.Image:
    image = ImageOps.exif_transpose(file)
    if image.mode[0] in "IF":
        # Pillow clips deep samples to 8 bits, where a viewer scales them.
        image = image.convert("F")
        brightest = cast(float, image.getextrema()[1]) or 1
        image = image.point(lambda sample: sample * (255 / brightest))
    if image.has_transparency_data:
        return _on_paper(image.convert("RGBA"))
    return image.convert("L" if image.mode in ("1", "L", "F") else "RGB")


def _on_paper(image: Image.Image) -> Image.Image:
    """Lay the picture on white, or on black if it is drawn in white and would vanish."""
    white, black = (Image.new("RGB", image.size, colour) for colour in ("white", "black"))
    white.paste(image, mask=image)
    black.paste(image, mask=image)
    return black if _detail(black) > 1.5 * _detail(white) else white


def _detail(image: Image.Image) -> float:
    edges = image.convert("L").filter(ImageFilter.FIND_EDGES)
    # The filter leaves the outermost pixels as they were.
    return ImageStat.Stat(ImageOps.crop(edges, min(1, min(edges.size) // 3))).sum[0]


def _stored(source: Source, frame: int | None, size: Size) -> list[Element | ReadWarning]:
    """The upload's own bytes, or one frame of several as a PNG."""
    bbox = geometry.rounded((0, 0, *size))
    if frame is None:
        return [picture_element(source.path.read_bytes(), bbox)]
    with _opened(source) as file:
        file.seek(frame - 1)
        as_shown(file).save(png := BytesIO(), "PNG")
    return [picture_element(png.getvalue(), bbox)]
