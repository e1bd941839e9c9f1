"""XLS files as other programs than Excel 97 write them, built record by record."""

import struct

import pytest

from docflow.model.elements import Element
from docflow.model.errors import Rejected
from docflow.reading.office.storage_writer import write_compound_file
from docflow.reading.source import Source
from docflow.reading.workbooks import read_xls
from docflow.rendering.plain import render

END = b"\x0a\0\0\0"
PLAIN, STRUCK, WHITE = range(3)


def record(code, data):
    return struct.pack("<HH", code, len(data)) + data


def beginning(kind):
    return record(0x809, struct.pack("<4H8x", 0x600, kind, 0, 1997))


def font(flags=0, colour=0x7FFF):
    return record(0x31, struct.pack("<4H6x", 200, flags, colour, 400) + b"\x05\0Arial")


def style(font_index, pattern=0, colour=64):
    return record(0xE0, struct.pack("<3H3xB4xIH", font_index, 0, 1, 0xFC, pattern << 26, colour))


def strings(*texts, count=None):
    entries = b"".join(struct.pack("<HB", len(text), 0) + text.encode() for text in texts)
    return record(0xFC, struct.pack("<II", 1, len(texts) if count is None else count) + entries)


def xls(shared, after_cell=b"", style_index=0):
    """A workbook whose one cell holds the first shared string."""
    head = beginning(5) + font() + font(flags=8) + font(colour=9)
    head += style(PLAIN) + style(WHITE, pattern=1, colour=9) + shared
    entry = record(0x85, struct.pack("<IH", len(head) + 20, 0) + b"\4\0Farm")
    cell = record(0xFD, struct.pack("<3HI", 0, 0, style_index, 0))
    return head + entry + END + beginning(0x10) + cell + after_cell + END


@pytest.fixture
def texts(tmp_path):
    def read_texts(data):
        (path := tmp_path / "a.xls").write_bytes(data)
        items = read_xls(Source(path, path.name, tmp_path))
        return [render(item) for item in items if isinstance(item, Element)]

    return read_texts


RELATIVE_NAME = struct.pack("<H2BH8x", 0, 0, 4, 9) + b"\0Left" + b"\x2d" + bytes(8)
FLAWS = {
    "too many strings": xls(strings("Kale", count=9)),
    "too few strings": xls(strings("Kale", "Leeks", count=1)),
    "a relative name": xls(record(0x18, RELATIVE_NAME) + strings("Kale")),
    "a user's name without its length": xls(record(0x5C, b"\x09\0\1\0\xd8") + strings("Kale")),
    "a padded comment": xls(strings("Kale"), record(0x1C, bytes(13))),
}


@pytest.mark.parametrize("flaw", FLAWS)
def test_a_flaw_that_no_cell_shows_does_not_matter(texts, flaw):
    assert texts(FLAWS[flaw]) == ["Kale"]


def test_a_stream_may_have_more_sectors_than_its_size_needs(texts):
    data = write_compound_file({"Workbook": xls(strings("Kale")).ljust(8192, b"\0")})
    size_at = data.index("Workbook".encode("utf-16le")) + 120
    assert texts(data[:size_at] + struct.pack("<I", 4096) + data[size_at + 4 :]) == ["Kale"]


def test_a_cell_whose_string_is_cut_short_is_damage(texts):
    with pytest.raises(Rejected, match="damaged"):
        texts(xls(record(0xFC, bytes(8) + b"\x09\0\0Kale")))


def test_a_string_may_be_continued_within_an_emoji_and_change_its_width(texts):
    hen = "🐔".encode("utf-16le")
    shared = record(0xFC, struct.pack("<8xHBH", 13, 9, 2) + hen[:2])
    shared += record(0x3C, b"\1" + hen[2:]) + record(0x3C, b"\0 is not wet")
    shared += record(0x3C, struct.pack("<4H", 6, STRUCK, 9, PLAIN))
    assert texts(xls(shared)) == ["🐔 is ~~not~~ wet"]


@pytest.mark.parametrize(("theme_colour", "shown"), [(0, []), (6, ["Kale"])])
def test_text_is_seen_on_a_fill_that_the_palette_only_comes_near(texts, theme_colour, shown):
    true_fill = record(0x87D, struct.pack("<14x3H3HhI8x", 1, 0, 1, 4, 20, 3, 0, theme_colour))
    assert texts(xls(true_fill + strings("Kale"), style_index=1)) == shown


@pytest.mark.parametrize(
    "start", [record(0x409, b"\0\0\x10\0\0\0"), record(0x809, b"\0\0\x10\0\0\0\0\0")]
)
def test_a_bare_sheet_of_excel_4_or_a_simple_exporter_is_read(texts, start):
    label = record(0x204, struct.pack("<4H", 0, 0, 0, 6) + "Kale €".encode("cp1252"))
    assert texts(start + label + END) == ["Kale €"]
