"""Play the records of a Windows Metafile (MS-WMF) that bear on its text."""

import struct
from collections.abc import Iterator
from heapq import heappop, heappush
from struct import unpack_from

from docflow.reading.metafiles import emf
from docflow.reading.metafiles.drawing import ANISOTROPIC, Device, Drawing, Font

PLACEABLE = bytes.fromhex("d7cdc69a")
"""The start of an optional header, which gives the picture's edges."""

_CREATE_FONT = 0x2FB
_CREATE_OTHERS = (0xF7, 0x142, 0x1F9, 0x2FA, 0x2FC, 0x6FF)
"""Palettes, brushes, pens and regions, which take their places in the same table as fonts."""
_HAS_RECTANGLE, _GLYPH_INDEX = 0x6, 0x10


def play(data: bytes) -> Drawing:
    """Return what the file draws. If it holds a copy in EMF, which has Unicode, that is read."""
    player, enhanced = _Player(), bytearray()
    try:
        if data.startswith(PLACEABLE):
            left, top, right, bottom = unpack_from("<4h", data, 6)
            player.device.state.window_origin = complex(left, top)
            player.set_window_extent(complex(right - left, bottom - top))
        for kind, record in _records(data, 40 if data.startswith(PLACEABLE) else 18):
            if kind == 0x626 and record[4:8] == b"WMFC":  # ESCAPE
                enhanced += record[38:][: unpack_from("<I", record, 26)[0]]
            else:
                player.play(kind, record)
    except struct.error:
        player.device.drawing.is_incomplete = True
    if enhanced and not (copy := emf.play(bytes(enhanced))).is_incomplete and copy.words:
        return copy
    return player.device.drawing


def _records(data: bytes, start: int) -> Iterator[tuple[int, bytes]]:
    """Yield each record's function and parameters."""
    while start < len(data):
        words, kind = unpack_from("<IH", data, start)
        if kind == 0:
            return
        if not 6 <= 2 * words <= len(data) - start:
            raise struct.error
        yield kind, data[start + 6 : start + 2 * words]
        start += 2 * words


class _Player:
    def __init__(self) -> None:
        self.device = Device(Drawing())
        self.device.state.map_mode = ANISOTROPIC
        self._objects: dict[int, Font | None] = {}
        self._freed: list[int] = []

    def set_window_extent(self, extent: complex) -> None:
        """Set the window. The program that shows the file maps it onto the picture's frame."""
        state, drawing = self.device.state, self.device.drawing
        state.window_extent = extent
        if not drawing.words:
            state.viewport_extent = complex(abs(extent.real), abs(extent.imag))
            drawing.frame = 0, 0, abs(extent.real), abs(extent.imag)

    def play(self, kind: int, record: bytes) -> None:
        device, state = self.device, self.device.state
        match kind:
            case 0x1E:  # SAVEDC
                device.save()
            case 0x127:  # RESTOREDC
                device.restore(_number(record))
            case 0x20B:  # SETWINDOWORG
                state.window_origin = _point(record)
            case 0x20C:  # SETWINDOWEXT
                self.set_window_extent(_point(record))
            case 0x20F:  # OFFSETWINDOWORG
                state.window_origin += _point(record)
            case 0x214:  # MOVETO
                state.position = _point(record)
            case 0x213 | 0x324 | 0x325 | 0x41B | 0x61D:
                self._play_rule(kind, record)
            case _:
                self._play_text(kind, record)

    def _play_rule(self, kind: int, record: bytes) -> None:
        match kind:
            case 0x213:  # LINETO
                self.device.line_to(_point(record))
            case 0x324 | 0x325:  # POLYGON, POLYLINE
                numbers = unpack_from(f"<{2 * abs(_number(record))}h", record, 2)
                draw = self.device.fill if kind == 0x324 else self.device.stroke
                draw(list(map(complex, numbers[::2], numbers[1::2])))
            case 0x41B:  # RECTANGLE
                self.device.stroke_rectangle(_point(record), _point(record[4:]))
            case 0x61D:  # PATBLT
                self.device.fill([_point(record[8:]), _point(record[8:]) + _point(record[4:])])

    def _play_text(self, kind: int, record: bytes) -> None:
        device, state = self.device, self.device.state
        match kind:
            case 0x12D:  # SELECTOBJECT
                state.font = self._objects.get(_number(record)) or state.font
            case 0x12E:  # SETTEXTALIGN
                state.align = _number(record)
            case 0x1F0 if _number(record) in self._objects:  # DELETEOBJECT
                del self._objects[_number(record)]
                heappush(self._freed, _number(record))
            case 0x521:  # TEXTOUT
                count = _number(record)
                device.write_ansi(record[2:][:count], _point(record[2 + count + count % 2 :]))
            case 0xA32:  # EXTTEXTOUT
                self._write(record)
            case _ if kind == _CREATE_FONT or kind in _CREATE_OTHERS:
                index = heappop(self._freed) if self._freed else len(self._objects)
                self._objects[index] = _font(record) if kind == _CREATE_FONT else None

    def _write(self, record: bytes) -> None:
        count, options = unpack_from("<HH", record, 4)
        # Some programs set the flags of a rectangle, and store none.
        rest = record[16 if options & _HAS_RECTANGLE and len(record) >= 16 + count else 8 :]
        text, spacing = rest[:count], rest[count + count % 2 :]
        advances = unpack_from(f"<{count}h", spacing) if len(spacing) >= 2 * count else ()
        if options & _GLYPH_INDEX:
            self.device.drawing.add_glyphs(text)
        else:
            self.device.write_ansi(text, _point(record), advances)


def _font(record: bytes) -> Font:
    height, escapement, is_struck, charset = unpack_from("<h2xh6x?B", record)
    name = record[18:].partition(b"\0")[0].decode("latin-1")
    return Font(name, height, escapement, is_struck, charset)


def _point(record: bytes) -> complex:
    y, x = unpack_from("<2h", record)
    return complex(x, y)


def _number(record: bytes) -> int:
    return int(unpack_from("<h", record)[0])
