"""Take out of an RTF file what LibreOffice loses: embedded objects, and the cropping of pictures.

A placeholder word is left after the picture of each, and the reader puts it back there. Unlike a
picture, a word stays hidden or deleted through the conversion.
"""

import binascii
import re
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from docflow.model.geometry import Box
from docflow.reading import embedded
from docflow.reading.office.rtf_repair import group_end, replace_groups
from docflow.reading.office.storage_writer import write_compound_file
from docflow.reading.ooxml.blocks import Block, PictureRef
from docflow.reading.source import Source
from docflow.reading.word.conversion import PLACEHOLDER

_OBJECT = re.compile(rb"\{\s*\\object(?![a-z])")
_OBJECT_DATA = re.compile(rb"\\objdata(?![a-z])\s?(?:\\bin(\d{1,9}) ?|([^{}\\]*))")
_RESULT = re.compile(rb"\{\s*\\result(?![a-z])")
_SHOWS_NO_PROSE = re.compile(rb"\\objicemb|\\objclass (?:Equation|Package)")
_EQUATION, _EQUATION_STREAM = rb"\objclass Equation", embedded.EQUATION_STREAM.encode("utf-16le")
_PICTURE = re.compile(rb"\{\s*\\(?:pict|shp)(?![a-z])")
_PICTURE_SIZE = re.compile(rb"\\pic(crop[ltrb]|[wh]goal)(-?\d{1,9})")
_SHAPE_CROP = re.compile(rb"\\sn cropFrom([LTRB])[a-z]+\}\s*\{\\sv (-?\d{1,9})")
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


@dataclass(frozen=True)
class TakenOut:
    """An embedded object, or the cropping of a picture."""

    data: bytes | None = None
    """The object as a compound file, which is empty for a link."""
    has_picture: bool = True
    shown: Box | None = None
    """The part of the picture that cropping leaves."""
    shows_prose: bool = True
    """Whether the picture is more than an icon or an equation, and so worth reading."""

    def restore(self, blocks: list[Block], source: Source, is_left_out: bool) -> None:
        """Put it back into a paragraph's blocks, which end with its picture."""
        is_last = self.has_picture and blocks and isinstance(blocks[-1], PictureRef)
        picture = blocks.pop() if is_last else None
        if is_left_out:
            return
        content: list[embedded.Content] = [] if self.data is None else [embedded.NOT_DECODED]
        content = embedded.read_object(self.data, source) if self.data else content
        if isinstance(picture, PictureRef):
            with_text = self.shows_prose and not embedded.is_decoded(content)
            blocks.append(replace(picture, shown=self.shown or picture.shown, with_text=with_text))
        blocks += content


def take_out(source: Source) -> tuple[Source, dict[str, TakenOut]]:
    """Return a copy of the file with placeholders, if it is RTF, and what each stands for."""
    data = source.path.read_bytes()
    if not data.startswith(b"{\\rtf"):
        return source, {}
    taken: dict[str, TakenOut] = {}

    def placeholder(thing: TakenOut) -> bytes:
        taken[word := PLACEHOLDER.format(len(taken))] = thing
        return b"{%s}" % word.encode()

    def mark_cropping(picture: bytes, _: bool) -> bytes:
        cuts = _cuts(picture)
        left, top, right, bottom = (min(max(cut, 0), 1) for cut in cuts)
        shown = (left, top, 1 - right, 1 - bottom)
        return picture + placeholder(TakenOut(shown=shown)) if max(cuts) > 0 else picture

    def mark_object(group: bytes, is_in_table: bool) -> bytes:
        found = _RESULT.search(group)
        result = b"{" + group[found.end() : group_end(group, found.start())] if found else b""
        has_picture = rb"\pict" in result
        if (
            _EQUATION_STREAM in (data := _unwrap(group))
            and _EQUATION in group
            and has_picture
            and not is_in_table
        ):
            return group  # LibreOffice makes a formula of it.
        shows_prose = not _SHOWS_NO_PROSE.search(group)
        return result + placeholder(TakenOut(data, has_picture, shows_prose=shows_prose))

    data = replace_groups(_OBJECT, mark_object, data)
    data = replace_groups(_PICTURE, mark_cropping, data)
    path = Path(tempfile.mkdtemp(dir=source.scratch), "document")
    path.write_bytes(data)
    return replace(source, path=path), taken


def _cuts(picture: bytes) -> list[float]:
    """Return the shares that are cut from the left, top, right and bottom of a picture or shape."""
    if b"\\shptxt" in picture:
        return [0, 0, 0, 0]
    if shares := dict(_SHAPE_CROP.findall(picture)):
        return [int(shares.get(side, 0)) / 2**16 for side in (b"L", b"T", b"R", b"B")]
    twips = {name.decode(): int(value) for name, value in _PICTURE_SIZE.findall(picture)[::-1]}
    wholes = (twips.get(f"{way}goal", 0) for way in "whwh")
    return [
        twips.get(f"crop{side}", 0) / whole if whole > 0 else 0
        for side, whole in zip("ltrb", wholes, strict=True)
    ]


def _unwrap(group: bytes) -> bytes:
    """Return an object's data, which RTF stores as an OLE 1 object ([MS-OLEDS] 2.2.5)."""
    if not (found := _OBJECT_DATA.search(group)):
        return b""
    if found[1]:
        data = group[found.end() : found.end() + int(found[1])]
    else:
        digits = re.sub(rb"[^0-9a-fA-F]+", b"", found[2])
        data = binascii.unhexlify(digits[: len(digits) // 2 * 2])
    if data[4:5] != b"\2":  # It is a link.
        return b""
    place = 8
    for _ in ("class", "topic", "item"):
        place += 4 + int.from_bytes(data[place : place + 4], "little")
    sized = data[place : place + 4 + int.from_bytes(data[place : place + 4], "little")]
    is_compound_file = sized.startswith(_COMPOUND_FILE, 4)
    return sized[4:] if is_compound_file else write_compound_file({"\x01Ole10Native": sized})
