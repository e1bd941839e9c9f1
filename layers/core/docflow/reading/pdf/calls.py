"""The PDFium functions that are called for every character or object, bound for speed.

pypdfium2's own bindings check each argument and release the GIL, which takes longer than these
functions do. Here a handle is a plain address, so it can also be a dictionary's key.
"""

import ctypes
from array import array
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from ctypes import c_double, c_int, c_size_t
from itertools import repeat
from struct import Struct
from typing import Any

from pypdfium2 import PdfTextPage, raw

from docflow.model.geometry import Box

Handle = int
"""The address of one of PDFium's objects, or 0 for none."""
Matrix = tuple[float, float, float, float, float, float]
"""An affine transformation, in PDF's order: a, b, c, d, e, f."""
Color = tuple[int, int, int, int]
"""Red, green, blue and alpha, each from 0 to 255."""

_BATCH_CHARS = 2048
_MAX_NAME_BYTES = 256


def _bind(name: str, result: Any, arguments: int | None) -> Callable[..., Any]:
    """Bind a function whose arguments are all handles, pointers or small integers.

    With `arguments` None nothing is converted, which is quicker still, but takes no address.
    """
    address = ctypes.cast(getattr(raw, name), ctypes.c_void_p).value
    assert address
    function = ctypes.PYFUNCTYPE(result, *[c_size_t] * (arguments or 0))(address)
    if arguments is None:
        function.argtypes = None  # type: ignore[assignment]
    return function


page_object = _bind("FPDFPage_GetObject", c_size_t, 2)
form_object = _bind("FPDFFormObj_GetObject", c_size_t, 2)
count_form_objects = _bind("FPDFFormObj_CountObjects", c_int, 1)
object_type = _bind("FPDFPageObj_GetType", c_int, 1)
set_active = _bind("FPDFPageObj_SetIsActive", c_int, 2)
has_transparency = _bind("FPDFPageObj_HasTransparency", c_int, 1)
marked_content_id = _bind("FPDFPageObj_GetMarkedContentID", c_int, 1)
count_marks = _bind("FPDFPageObj_CountMarks", c_int, 1)
mark = _bind("FPDFPageObj_GetMark", c_size_t, 2)
clip_path = _bind("FPDFPageObj_GetClipPath", c_size_t, 1)
count_clip_paths = _bind("FPDFClipPath_CountPaths", c_int, 1)
count_clip_segments = _bind("FPDFClipPath_CountPathSegments", c_int, 2)
clip_segment = _bind("FPDFClipPath_GetPathSegment", c_size_t, 3)
count_path_segments = _bind("FPDFPath_CountSegments", c_int, 1)
path_segment = _bind("FPDFPath_GetPathSegment", c_size_t, 2)
segment_type = _bind("FPDFPathSegment_GetType", c_int, 1)
text_font = _bind("FPDFTextObj_GetFont", c_size_t, 1)
render_mode = _bind("FPDFTextObj_GetTextRenderMode", c_int, 1)
font_weight = _bind("FPDFFont_GetWeight", c_int, 1)
is_embedded = _bind("FPDFFont_GetIsEmbedded", c_int, 1)
font_size = _bind("FPDFText_GetFontSize", c_double, 2)
is_unmapped = _bind("FPDFText_HasUnicodeMapError", c_int, 2)

_font_name = _bind("FPDFFont_GetBaseFontName", c_size_t, 3)
_object_bounds = _bind("FPDFPageObj_GetBounds", c_int, 5)
_object_matrix = _bind("FPDFPageObj_GetMatrix", c_int, 2)
_fill_color = _bind("FPDFPageObj_GetFillColor", c_int, 5)
_stroke_color = _bind("FPDFPageObj_GetStrokeColor", c_int, 5)
_stroke_width = _bind("FPDFPageObj_GetStrokeWidth", c_int, 2)
_draw_mode = _bind("FPDFPath_GetDrawMode", c_int, 3)
_segment_point = _bind("FPDFPathSegment_GetPoint", c_int, 3)
_char_matrix = _bind("FPDFText_GetMatrix", c_int, 3)
_char_origin = _bind("FPDFText_GetCharOrigin", c_int, 4)
_is_generated = _bind("FPDFText_IsGenerated", c_int, None)
_char_code = _bind("FPDFText_GetUnicode", c_int, None)
_char_object = _bind("FPDFText_GetTextObject", c_size_t, None)
_char_box = _bind("FPDFText_GetLooseCharBox", c_int, None)

# Results are written to these buffers. Like PDFium itself, they are for one thread.
_out = ctypes.create_string_buffer(_MAX_NAME_BYTES)
_0, _4, _8, _12 = range(ctypes.addressof(_out), ctypes.addressof(_out) + 16, 4)
_boxes = (ctypes.c_float * (4 * _BATCH_CHARS))()
_box_pointers = [ctypes.byref(_boxes, 16 * place) for place in range(_BATCH_CHARS)]
_two_ints, _four_ints, _two_floats, _four_floats, _six_floats, _two_doubles = (
    Struct(layout).unpack_from for layout in ("2i", "4I", "2f", "4f", "6f", "2d")
)


def handle_of(pointer: Any) -> Handle:
    """Return the address behind one of pypdfium2's raw pointers."""
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0


def font_name(font: Handle) -> str:
    """Return the font's PostScript name."""
    return _out.value.decode("latin-1") if 0 < _font_name(font, _0, len(_out)) <= len(_out) else ""


def advance(font: Handle, character: str) -> float:
    """Return the width in ems that the file gives a character in a font, or 0 if it gives none."""
    pointer, width = ctypes.cast(font, raw.FPDF_FONT), ctypes.c_float()
    return width.value if raw.FPDFFont_GetGlyphWidth(pointer, ord(character), 1, width) else 0


def object_bounds(page_object: Handle) -> Box:
    """Return the object's left, bottom, right and top, in the space of its page or form."""
    _object_bounds(page_object, _0, _4, _8, _12)
    return _four_floats(_out)


def object_matrix(page_object: Handle) -> Matrix:
    """Return the matrix from the object's own space to that of its page or form."""
    _object_matrix(page_object, _0)
    return _six_floats(_out)


def fill_color(page_object: Handle) -> Color:
    """Return the colour that the object is filled with. PDF's initial colour is black."""
    return _four_ints(_out) if _fill_color(page_object, _0, _4, _8, _12) else (0, 0, 0, 255)


def stroke_color(page_object: Handle) -> Color:
    """Return the colour that the object is stroked with."""
    return _four_ints(_out) if _stroke_color(page_object, _0, _4, _8, _12) else (0, 0, 0, 255)


def stroke_width(page_object: Handle) -> float:
    """Return the width of the object's stroke, in its own space."""
    return float(_two_floats(_out)[0]) if _stroke_width(page_object, _0) else 0


def draw_mode(path: Handle) -> tuple[int, int]:
    """Return whether the path is filled, and whether it is stroked."""
    _draw_mode(path, _0, _4)
    return _two_ints(_out)


def segment_point(segment: Handle) -> tuple[float, float]:
    """Return the point at which a path's segment ends."""
    _segment_point(segment, _0, _4)
    return _two_floats(_out)


def char_matrix(text_page: Handle, index: int) -> Matrix:
    """Return the matrix from the text space of a character's object to the page's user space."""
    _char_matrix(text_page, index, _0)
    return _six_floats(_out)


def char_origin(text_page: Handle, index: int) -> tuple[float, float]:
    """Return the point on the baseline at which a character is drawn, in user space."""
    _char_origin(text_page, index, _0, _8)
    return _two_doubles(_out)


def char_codes(text_page: PdfTextPage, count: int) -> list[int]:
    """Return each character's code point, or its code in the font if it has none."""
    return list(map(_char_code, repeat(ctypes.byref(text_page.raw.contents)), range(count)))


def char_objects(text_page: PdfTextPage, indices: Sequence[int]) -> list[Handle]:
    """Return the text object that draws each of these characters."""
    return list(map(_char_object, repeat(ctypes.byref(text_page.raw.contents)), indices))


def are_generated(text_page: PdfTextPage, indices: Sequence[int]) -> Iterator[int]:
    """Yield whether PDFium has inferred each of these characters, which the file does not have."""
    return map(_is_generated, repeat(ctypes.byref(text_page.raw.contents)), indices)


def char_boxes(text_page: PdfTextPage, indices: Sequence[int]) -> "array[float]":
    """Return the left, top, right and bottom of each character in turn, in user space.

    A box spans the character's advance and the font's height, and any ink beyond those.
    """
    page, edges = repeat(ctypes.byref(text_page.raw.contents)), array("f")
    for start in range(0, len(indices), _BATCH_CHARS):
        batch = indices[start : start + _BATCH_CHARS]
        deque(map(_char_box, page, batch, _box_pointers), maxlen=0)
        edges.frombytes(ctypes.string_at(_boxes, 16 * len(batch)))
    return edges
