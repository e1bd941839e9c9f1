"""Play the records of an Enhanced Metafile (MS-EMF) that bear on its text."""

import struct
from collections.abc import Iterator
from struct import unpack_from

from docflow.reading.metafiles.drawing import Device, Drawing, Font, Matrix
from docflow.reading.metafiles.emf_plus import PlusPlayer

_POINT_SETTINGS = {9: "window_extent", 10: "window_origin", 11: "viewport_extent"}
_POINT_SETTINGS |= {12: "viewport_origin", 27: "position"}
_NUMBER_SETTINGS = {17: "map_mode", 22: "align"}
_GLYPH_INDEX, _NO_RECTANGLE, _SMALL_CHARACTERS, _VERTICAL_ADVANCES = 0x10, 0x100, 0x200, 0x2000
_END_OF_FILE, _STOCK_FONTS = 14, range(0x8000000A, 0x80000012)


def play(data: bytes) -> Drawing:
    """Return what the file draws. A dual file draws everything twice, and is read once."""
    player, plus = _Player(), PlusPlayer()
    drawing = player.device.drawing
    try:
        player.start(data)
        for kind, record in _records(data):
            if kind == 70 and record[12:16] == b"EMF+":
                plus.play(record[16:])
            else:
                player.play(kind, record)
    except (struct.error, OverflowError):
        drawing.is_incomplete = True
    if not plus.is_dual:
        drawing.words += plus.drawing.words
        drawing.is_incomplete |= plus.drawing.is_incomplete
    elif _letter_count(plus.drawing) > _letter_count(drawing):
        drawing.words, drawing.is_incomplete = plus.drawing.words, plus.drawing.is_incomplete
    return drawing


def _letter_count(drawing: Drawing) -> int:
    return sum(len(word.text) for word in drawing.words)


def _records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Yield each record's type and its bytes, from which its own offsets count."""
    start, kind = 0, 0
    while start < len(data) and kind != _END_OF_FILE:
        kind, size = unpack_from("<II", data, start)
        if not 8 <= size <= len(data) - start:
            raise struct.error
        yield kind, data[start : start + size]
        start += size


class _Player:
    def __init__(self) -> None:
        self.device = Device(Drawing())
        self._fonts = dict.fromkeys(_STOCK_FONTS, Font())

    def start(self, header: bytes) -> None:
        left, top, right, bottom = unpack_from("<4i", header, 24)  # In hundredths of a millimetre
        pixels, millimetres = _point(header, 72), _point(header, 80)
        x, y = pixels.real / (millimetres.real or 1), pixels.imag / (millimetres.imag or 1)
        self.device.pixels_per_millimetre = complex(x, y)
        self.device.drawing.frame = left * x / 100, top * y / 100, right * x / 100, bottom * y / 100

    def play(self, kind: int, record: bytes) -> None:
        device, state = self.device, self.device.state
        match kind:
            case _ if kind in _POINT_SETTINGS:
                setattr(state, _POINT_SETTINGS[kind], _point(record, 8))
            case _ if kind in _NUMBER_SETTINGS:
                setattr(state, _NUMBER_SETTINGS[kind], _number(record, 8))
            case 33:  # SAVEDC
                device.save()
            case 34:  # RESTOREDC
                device.restore(*unpack_from("<i", record, 8))
            case 35:  # SETWORLDTRANSFORM
                state.world = Matrix.of(unpack_from("<6f", record, 8))
            case 36:  # MODIFYWORLDTRANSFORM: reset, multiply from the left or the right, or set
                change = Matrix.of(unpack_from("<6f", record, 8))
                results = {1: Matrix(), 2: change.then(state.world), 3: state.world.then(change)}
                state.world = results.get(_number(record, 32), change)
            case 3 | 4 | 43 | 54 | 76 | 86 | 87:
                self._play_rule(kind, record)
            case _:
                self._play_text(kind, record)

    def _play_rule(self, kind: int, record: bytes) -> None:
        match kind:
            case 3 | 86:  # POLYGON, with numbers of 32 or 16 bits
                self.device.fill(_points(record, "i" if kind == 3 else "h"))
            case 4 | 87:  # POLYLINE
                self.device.stroke(_points(record, "i" if kind == 4 else "h"))
            case 43:  # RECTANGLE
                self.device.stroke_rectangle(_point(record, 8), _point(record, 16))
            case 54:  # LINETO
                self.device.line_to(_point(record, 8))
            case 76:  # BITBLT
                self.device.fill([_point(record, 24), _point(record, 24) + _point(record, 32)])

    def _play_text(self, kind: int, record: bytes) -> None:
        state = self.device.state
        match kind:
            case 37:  # SELECTOBJECT
                state.font = self._fonts.get(_number(record, 8), state.font)
            case 40:  # DELETEOBJECT
                self._fonts.pop(_number(record, 8), None)
            case 82:  # EXTCREATEFONTINDIRECTW
                index, height, escapement, *rest = unpack_from("<Ii4xi10x?B", record, 8)
                name = record[40:104].decode("utf-16le", "replace").partition("\0")[0]
                self._fonts[index] = Font(name, height, escapement, *rest)
            case 83 | 84:  # EXTTEXTOUTA and W
                self._write(record, 36, is_unicode=kind == 84)
            case 96 | 97:  # POLYTEXTOUTA and W
                starts = range(40, len(record), 40)[: _number(record, 36)]
                if sum(_number(record, start + 8) for start in starts) > len(record):
                    raise struct.error
                for start in starts:
                    self._write(record, start, is_unicode=kind == 97)
            case 108:  # SMALLTEXTOUT
                self._write_small(record)

    def _write(self, record: bytes, start: int, is_unicode: bool) -> None:
        """Play the EmrText object at `start`."""
        count, text_start, options = unpack_from("<3I", record, start + 8)
        # Its rectangle is optional by the specification, but Windows always writes one.
        advances_start = _number(record, start + 36) if text_start >= start + 40 else 0
        step = 2 if options & _VERTICAL_ADVANCES else 1
        advances: tuple[int, ...] = ()
        if 0 < advances_start <= len(record) - 4 * count * step:
            advances = unpack_from(f"<{count * step}i", record, advances_start)[::step]
        data = record[text_start : text_start + count * (1 + is_unicode)]
        if options & _GLYPH_INDEX:
            self.device.drawing.add_glyphs(data)
        elif is_unicode:
            self.device.write(data.decode("utf-16le", "replace"), _point(record, start), advances)
        else:
            self.device.write_ansi(data, _point(record, start), advances)

    def _write_small(self, record: bytes) -> None:
        count, options = unpack_from("<2I", record, 16)
        width, codec = (1, "latin-1") if options & _SMALL_CHARACTERS else (2, "utf-16le")
        data = record[36 if options & _NO_RECTANGLE else 52 :][: count * width]
        if options & _GLYPH_INDEX:
            self.device.drawing.add_glyphs(data)
        else:
            self.device.write(data.decode(codec, "replace"), _point(record, 8))


def _point(record: bytes, offset: int) -> complex:
    return complex(*unpack_from("<2i", record, offset))


def _points(record: bytes, code: str) -> list[complex]:
    numbers = unpack_from(f"<{2 * _number(record, 24)}{code}", record, 28)
    return list(map(complex, numbers[::2], numbers[1::2]))


def _number(record: bytes, offset: int) -> int:
    return int(unpack_from("<I", record, offset)[0])
