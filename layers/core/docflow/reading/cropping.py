"""Cut a picture down to the part that a document shows."""

from io import BytesIO

from PIL import ExifTags, Image, JpegImagePlugin

from docflow.model.elements import Element, Picture, ReadWarning
from docflow.model.errors import DecodeError
from docflow.model.geometry import Box
from docflow.reading.hidden import left_out
from docflow.reading.pictures import picture_element
from docflow.reading.source import Source, corrupt_on_error

_PNG_MODES = ("1", "L", "LA", "I;16", "P", "RGB", "RGBA")


def cropped(
    picture: Picture, shown: Box, source: Source, bbox: Box | None
) -> Element | ReadWarning:
    """Return the part that is shown. If it cannot be cut out, nothing of the picture is stored."""
    try:
        data = rasterized(picture.data) if picture.kind.endswith(("emf", "wmf")) else picture.data
        with corrupt_on_error("its pixels cannot be read"):
            return picture_element(_cut(data, shown, source), bbox)
    except DecodeError as error:
        return left_out(f"A cropped picture that cannot be cut ({error.code})", "hidden-content")


def rasterized(metafile: bytes) -> bytes:
    """Draw a metafile as a PNG. With only a smaller frame, it would still hold what is cut away."""
    from metafile_render import render_metafile

    with corrupt_on_error("its records cannot be played"):
        return render_metafile(metafile).data


def _cut(data: bytes, shown: Box, source: Source) -> bytes:
    """Cut a bitmap. A JPEG stays one, of the same quality, and any other becomes a PNG."""
    with Image.open(BytesIO(data)) as image:
        left, right = _pixel_range(shown[0], shown[2], image.width)
        top, bottom = _pixel_range(shown[1], shown[3], image.height)
        if (right - left, bottom - top) == image.size:
            return data
        source.limits.enforce(max_pixels=image.width * image.height)
        part, file = image.crop((left, top, right, bottom)), BytesIO()
        # The rest of the metadata is dropped, since it may hold a thumbnail of the whole picture.
        kept = {k: image.info[k] for k in ("icc_profile", "transparency", "dpi") if k in image.info}
        part.info = {}
        if isinstance(image, JpegImagePlugin.JpegImageFile):
            exif = Image.Exif()
            exif[ExifTags.Base.Orientation] = image.getexif().get(ExifTags.Base.Orientation, 1)
            sampling = JpegImagePlugin.get_sampling(image)
            part.save(
                file, "JPEG", qtables=image.quantization, subsampling=sampling, exif=exif, **kept
            )
        elif part.mode in _PNG_MODES:
            part.save(file, "PNG", compress_level=3, **kept)
        else:
            part.convert("RGBA").save(file, "PNG", compress_level=3)
    return file.getvalue()


def _pixel_range(start: float, end: float, size: int) -> tuple[int, int]:
    first = min(round(start * size), size - 1)
    return first, max(round(end * size), first + 1)
