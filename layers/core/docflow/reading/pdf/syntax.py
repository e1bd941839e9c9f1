"""Facts about a PDF that PDFium does not expose, read from the file's own objects.

pypdf reads them. It is slow to load, so a quick search of the file's bytes first tells whether
there is anything for it to find. For most files there is not.
"""

import logging
import mmap
import re
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pypdf import PdfReader

_STREAM = re.compile(rb"stream\r?\n?")
_KEYWORD = re.compile(rb"/(?:OCProperties|Collection|Encrypt)\b")
_CONTENTS = re.compile(rb"/Contents\s*\[?((?:\s*\d+ \d+ R)+)")
_ARRAY_OBJECT = re.compile(rb"\b(\d+) \d+ obj\s*\[")
_FONT_CHOICE = re.compile(rb"/([\w.+-]+)\s+[-\d.]+\s+Tf\b")
_ESCAPE_OR_IMAGE = re.compile(rb"\\.|\sID\s.*?\sEI\s", re.DOTALL)
_NOT_CONTENT = re.compile(
    rb"/Subtype\s*/(?!Form)|/Length1|/XRef|/EmbeddedFile|/N\s+[134]\b(?!.*/First)"
)
_ONLY_FLATE = re.compile(rb"/Filter\s*\[?\s*/FlateDecode")
_ENCODING_ENTRY = re.compile(rb"dup (\d+) ?/([\w.]+) put")
_MAX_DICTIONARY_BYTES, _MAX_NUMBERS_BYTES = 4096, 24
_BLOCK_BYTES = 2**20
_MAX_INFLATED_BYTES = 2**28
_MAX_FORMS = 1000


class FileSyntax:
    """One file's layers, portfolio, damaged streams and glyph names."""

    def __init__(self, path: Path, passwords: tuple[str, ...] = ()) -> None:
        self._path, self._passwords = path, passwords
        self._keywords: set[bytes] = set()
        self._may_be_damaged = False
        self._content_numbers: set[bytes] = set()
        with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            self._search(data)

    @cached_property
    def has_layers(self) -> bool:
        """Whether the file has optional content, which may be switched off."""
        return self._catalog_has(b"/OCProperties")

    @cached_property
    def is_portfolio(self) -> bool:
        """Whether the file is a collection of the files that are attached to it."""
        return self._catalog_has(b"/Collection")

    def is_damaged(self, page_number: int, *, is_suspect: bool) -> bool:
        """Whether any content of the page is missing or broken, or is in a font that is missing.

        A page that `is_suspect` is examined even if the search of the file found nothing.
        """
        if is_suspect or self._may_be_damaged or b"/Encrypt" in self._keywords:
            with suppress(Exception):  # pypdf cannot read every file that PDFium can.
                page = self._reader.pages[page_number - 1]
                contents: Any = page.raw_get("/Contents") if "/Contents" in page else None
                streams = contents.get_object() if contents else []
                streams = streams if isinstance(streams, list) else [contents]
                if not all(_is_whole(each.get_object()) for each in [*streams, *_forms(page)]):
                    return True
                content = b"".join(each.get_object().get_data() for each in streams)
                lacks_fonts = _FONT_CHOICE.search(content) and not _resources(page, "/Font")
                return bool(is_suspect and lacks_fonts) or _has_open_string(content)
        return False

    def is_off(self, page_number: int, annotation_index: int) -> bool:
        """Whether all the layers that an annotation belongs to are switched off."""
        with suppress(Exception):
            page: Any = self._reader.pages[page_number - 1]
            own = page["/Annots"][annotation_index].get_object()["/OC"]
            groups = own.get("/OCGs", own).get_object()
            layers = [g.get_object() for g in (groups if isinstance(groups, list) else [groups])]
            states: Any = self._reader.root_object["/OCProperties"]["/D"]  # type: ignore[index]
            is_base_off = states.get("/BaseState") == "/OFF"
            listed = states.get("/ON" if is_base_off else "/OFF")
            others = [each.get_object() for each in (listed.get_object() if listed else ())]
            return all(any(layer is other for other in others) != is_base_off for layer in layers)
        return False

    def glyph_names(self, page_number: int, font_name: str) -> dict[int, tuple[str, float]]:
        """Return each glyph's name and width in ems, by its code, for a font of the page."""
        names = {}
        with suppress(Exception):
            page = self._reader.pages[page_number - 1]
            for holder in (page, *_forms(page)):
                for font in _resources(holder, "/Font"):
                    if font_name and font.get("/BaseFont", "").endswith(font_name):
                        widths = (
                            dict(enumerate(font["/Widths"], font["/FirstChar"]))
                            if "/Widths" in font
                            else {}
                        )
                        for code, name in (_built_in_names(font) | _differences(font)).items():
                            names[code] = name, widths.get(code, 0) / 1000
        return names

    @cached_property
    def _reader(self) -> "PdfReader":
        from pypdf import PdfReader

        logging.getLogger("pypdf").setLevel(logging.ERROR)
        reader = PdfReader(self._path)
        for password in ("", *self._passwords) if reader.is_encrypted else ():
            with suppress(ValueError):  # AES-256 forbids some characters in a password.
                if reader.decrypt(password):
                    break
        return reader

    def _catalog_has(self, key: bytes) -> bool:
        if b"/Encrypt" in self._keywords:  # The search could not see into its object streams.
            with suppress(Exception):
                return key.decode() in self._reader.root_object
        return key in self._keywords

    def _search(self, data: mmap.mmap) -> None:
        position, stream_numbers = 0, set[bytes]()
        while stream := _STREAM.search(data, position):
            before = data[position : stream.start()]
            self._note_keywords(before)
            start, _, dictionary = before[-_MAX_DICTIONARY_BYTES:].rpartition(b" obj")
            stream_numbers.update(start[-_MAX_NUMBERS_BYTES:].split()[-2:-1])
            end = data.find(b"endstream", stream.end())
            position = len(data) if end < 0 else end + len(b"endstream")
            if b"/Form" in dictionary or not _NOT_CONTENT.search(dictionary):
                self._check_stream(dictionary, data[stream.end() : position])
        self._note_keywords(data[position:])
        if absent := self._content_numbers - stream_numbers:  # Contents may be a list of streams.
            self._may_be_damaged |= not absent <= set(_ARRAY_OBJECT.findall(data))

    def _check_stream(self, dictionary: bytes, body: bytes) -> None:
        if b"/FlateDecode" not in dictionary:
            self._may_be_damaged |= b"/Filter" not in dictionary and _has_open_string(body)
            return
        try:
            if not _ONLY_FLATE.search(dictionary):
                body = _decode_ascii85(body)
            for block in _inflate(body):
                if b"/ObjStm" in dictionary:
                    self._note_keywords(block)
                elif len(block) < _BLOCK_BYTES:
                    self._may_be_damaged |= _has_open_string(block)
        except (zlib.error, ValueError):
            self._may_be_damaged = True

    def _note_keywords(self, data: bytes) -> None:
        self._keywords.update(_KEYWORD.findall(data))
        for contents in _CONTENTS.findall(data):
            self._content_numbers.update(contents.split()[::3])


def _decode_ascii85(body: bytes) -> bytes:
    from base64 import a85decode

    return a85decode(body.partition(b"~>")[0])


def _inflate(data: bytes) -> Iterator[bytes]:
    """Yield the decompressed data in blocks, or raise `zlib.error` if it is damaged or cut short.

    A stream that lacks only its checksum is whole. Some programs write all their streams so.
    """
    stream, total = zlib.decompressobj(), 0
    while total < _MAX_INFLATED_BYTES and (block := stream.decompress(data, _BLOCK_BYTES)):
        yield block
        data, total = stream.unconsumed_tail, total + len(block)
    if not stream.eof and total < _MAX_INFLATED_BYTES:
        raise zlib.error("cut short")


def _has_open_string(content: bytes) -> bool:
    """Whether a content stream opens a string that it never closes, and that swallows the rest."""
    if content.count(b"(") == content.count(b")") or b"BT" not in content:
        return False
    plain = _ESCAPE_OR_IMAGE.sub(b"", content)
    return plain.count(b"(") > plain.count(b")") and bool(_FONT_CHOICE.search(content))


def _is_whole(stream: Any) -> bool:
    if not hasattr(stream, "_data"):
        return False
    filters, data = stream.get("/Filter", []), stream._data
    try:
        for name in filters if isinstance(filters, list) else [filters]:
            if name == "/ASCII85Decode":
                data = _decode_ascii85(data)
            elif name == "/FlateDecode" and data.strip():
                return _inflates(data)
    except ValueError:
        return False
    return True


def _inflates(data: bytes) -> bool:
    """Whether the data decompresses to its end. Its checksum may be missing, but not wrong."""
    try:
        for _ in _inflate(data):
            pass
    except zlib.error:
        stream = zlib.decompressobj(-zlib.MAX_WBITS)
        with suppress(zlib.error):
            text = stream.decompress(data[2:], _MAX_INFLATED_BYTES)
            return len(stream.unused_data.strip()) < 4 and (
                stream.eof or text.rstrip().endswith((b"ET", b"Q"))
            )
        return False
    return True


def _resources(holder: Any, kind: str) -> list[Any]:
    found = holder.get("/Resources", {})
    found = (found.get_object() if found else {}).get(kind)
    return [each.get_object() for each in found.get_object().values()] if found else []


def _forms(page: Any) -> list[Any]:
    """Return the form XObjects in the page's resources, and those within them."""
    holders, seen = [page], set[int]()
    for holder in holders:
        for each in _resources(holder, "/XObject"):
            if each.get("/Subtype") == "/Form" and id(each) not in seen and len(seen) < _MAX_FORMS:
                seen.add(id(each))
                holders.append(each)
    return holders[1:]


def _built_in_names(font: Any) -> dict[int, str]:
    """Return the encoding in the clear-text part of an embedded Type 1 font."""
    if "/FontDescriptor" not in font or "/FontFile" not in font["/FontDescriptor"]:
        return {}
    header = font["/FontDescriptor"]["/FontFile"].get_data().partition(b"eexec")[0]
    return {int(code): name.decode() for code, name in _ENCODING_ENTRY.findall(header)}


def _differences(font: Any) -> dict[int, str]:
    encoding = font.get("/Encoding")
    encoding = encoding.get_object() if encoding else None
    names, code = {}, 0
    for entry in (
        encoding["/Differences"]
        if isinstance(encoding, dict) and "/Differences" in encoding
        else ()
    ):
        if isinstance(entry, int):
            code = entry
        else:
            names[code], code = entry[1:], code + 1
    return names
