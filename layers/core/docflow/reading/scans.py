"""Read an uploaded picture. Each frame is a page, and its text is what OCR reads on it.

A frame is read as a viewer shows it: rotated as its EXIF data says, with transparency flattened.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from io import BytesIO

import pi_heif
from PIL import ExifTags, Image

from docflow.model import geometry
from docflow.model.elements import Element, Item, ReadWarning
from docflow.model.geometry import Box, Size
from docflow.reading import bitmaps, hi_res, ocr
from docflow.reading.pictures import picture_element, stored_resolution
from docflow.reading.source import Source, corrupt_on_error

pi_heif.register_heif_opener()

_PAGED_FORMATS = ("TIFF", "HEIF")
"""In other formats, further frames are an animation or a camera's preview."""
_TYPICAL_PAGE_PIXELS = 8_700_000
"""A4 at 300 dots an inch."""
_MAX_PAGES_OF_WORK = 4
"""A larger frame takes no longer than this many typical pages, since it is scaled down for OCR."""
_FAST_PAGE_SECONDS = 0.2
"""The fast strategy only decodes and stores a frame."""
_MIN_SIDE_PX = 1400
"""A smaller picture is often a screenshot, which Tesseract reads better at twice the size."""
_SIDEWAYS_ORIENTATIONS = (5, 6, 7, 8)
"""The EXIF orientations that swap width and height."""

_ANIMATION_WARNING = ReadWarning("frames-skipped", "Only the first frame of an animation is read.")


def read(source: Source) -> Iterator[Item]:
    """Yield a page for each frame, with its text or else its picture."""
    with _open(source) as file:
        count = len(_count_pixels(file, source))
        numbers = [n for n in range(1, count + 1) if source.pages is None or n in source.pages]
        if source.options.strategy == "hi_res":
            for number in numbers:
                image, size = load_page(file, number)
                yield from hi_res.read_image_page(source, number, image, size)
        else:
            pages = (_pending_page(source, file, number, count) for number in numbers)
            yield from ocr.run_ocr(pages, source, has_other_text=lambda: False)


def page_seconds(source: Source) -> list[float]:
    """Estimate the seconds that each frame will take on one core, from its size alone."""
    by_strategy = {"fast": _FAST_PAGE_SECONDS, "hi_res": hi_res.PAGE_SECONDS}
    seconds = by_strategy.get(source.options.strategy, ocr.PAGE_SECONDS)
    with _open(source) as file:
        sizes = [pixels / _TYPICAL_PAGE_PIXELS for pixels in _count_pixels(file, source)]
    return [seconds * min(_MAX_PAGES_OF_WORK, max(1, size)) for size in sizes]


@contextmanager
def _open(source: Source) -> Iterator[Image.Image]:
    # Given a path, Pillow maps the file, and then scrambles a TIFF that has an orientation.
    with source.path.open("rb") as stream:
        with corrupt_on_error("it does not open as a picture"):
            file = Image.open(stream)
        yield file


def _count_pixels(file: Image.Image, source: Source) -> list[int]:
    """Return each frame's pixel count, and enforce the limits before any frame is decoded."""
    with corrupt_on_error("its frames cannot be counted"):
        count = getattr(file, "n_frames", 1) if file.format in _PAGED_FORMATS else 1
    source.limits.enforce(max_pages=count)
    counts = []
    for index in range(count):
        with corrupt_on_error(f"frame {index + 1} has no readable header"):
            file.seek(index)
        counts.append(file.width * file.height)
    source.limits.enforce(max_pixels=max(counts))
    return counts


def _pending_page(source: Source, file: Image.Image, number: int, count: int) -> ocr.PendingPage:
    image, size = load_page(file, number)
    grey = image.convert("L")
    is_animation = file.format in ("PNG", "WEBP") and getattr(file, "is_animated", False)
    warnings = [_ANIMATION_WARNING] if is_animation else []
    bbox = geometry.rounded((0, 0, *size))
    if count > 1:
        pictures = partial(_frame_as_png, file, number, bbox)
    else:
        pictures = partial(_whole_upload, source, bbox)
        file.close()  # OCR may need the memory of its pixels.
    if ocr.is_blank(grey):
        return ocr.PendingPage(number, [*warnings, *pictures()], size=size)
    if source.options.describe_images and count == 1:  # It may be a chart, whatever OCR reads.
        task = ocr.OcrTask(lambda: grey, size[0], pictures=list)
        return ocr.PendingPage(number, [*warnings, *pictures()], task, size)
    # Several frames wait for OCR at once, so theirs are decoded again if they are needed.
    in_colour = image.copy if count == 1 else lambda: load_page(file, number)[0]
    task = ocr.OcrTask(lambda: grey, size[0], pictures, render_in_colour=in_colour)
    return ocr.PendingPage(number, warnings, task, size)


def load_page(file: Image.Image, number: int) -> tuple[Image.Image, Size]:
    """Return frame `number`, counted from 1, scaled for OCR, and its size in points."""
    with corrupt_on_error(f"frame {number} cannot be decoded"):
        file.seek(number - 1)
        x_dpi, y_dpi = _upright_resolution(file)  # Decoding a TIFF removes its orientation.
        image = bitmaps.upright(file)
    size = image.width * 72 / x_dpi, image.height * 72 / y_dpi
    wanted = max(x_dpi, y_dpi) / 72 * (2 if max(image.size) < _MIN_SIDE_PX else 1)
    scale = ocr.fitting_scale(size, wanted)
    pixels = max(1, round(size[0] * scale)), max(1, round(size[1] * scale))
    return bitmaps.to_8_bit(image, pixels), size


def _upright_resolution(file: Image.Image) -> Size:
    """Return the horizontal and vertical dots an inch of the frame once it is upright."""
    x_dpi, y_dpi = stored_resolution(file)
    is_sideways = file.getexif().get(ExifTags.Base.Orientation) in _SIDEWAYS_ORIENTATIONS
    return (y_dpi, x_dpi) if is_sideways else (x_dpi, y_dpi)


def normalize_frame(file: Image.Image) -> Image.Image:
    """Return the current frame as a viewer shows it, in 8-bit greyscale or RGB."""
    return bitmaps.to_8_bit(bitmaps.upright(file))


def _whole_upload(source: Source, bbox: Box) -> list[Element | ReadWarning]:
    return [picture_element(source.path.read_bytes(), bbox)]


def _frame_as_png(file: Image.Image, number: int, bbox: Box) -> list[Element | ReadWarning]:
    file.seek(number - 1)
    normalize_frame(file).save(png := BytesIO(), "PNG")
    return [picture_element(png.getvalue(), bbox)]
