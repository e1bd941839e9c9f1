"""The MAPI properties of a message, a recipient or an attachment, numbered as in [MS-OXPROPS]."""

import re
import struct
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from locale import windows_locale
from uuid import UUID

from docflow.reading import charsets

STRING8, UNICODE, BINARY, OBJECT, MULTIPLE = 0x1E, 0x1F, 0x102, 0xD, 0x1000
FIRST_NAMED = 0x8000
MESSAGE_CODE_PAGE, INTERNET_CODE_PAGE, _LOCALE = 0x3FFD, 0x3FDE, 0x3FF1

_NUMBER_FORMATS = {0x2: "<h", 0x3: "<i", 0x5: "<d", 0xB: "<?"}
_TIME = 0x40
_EPOCH, _NO_DATE = datetime(1601, 1, 1, tzinfo=UTC), datetime(4500, 1, 1, tzinfo=UTC)
_OUTLOOK_SETS = UUID("00062000-0000-0000-c000-000000000046").bytes_le[1:]
"""The sets for appointments, tasks and contacts differ in one byte, and share no number."""
_CHARSETS = {
    1200: "utf-16le", 10000: "macintosh", 20127: "ascii", 20866: "koi8-r", 21866: "koi8-u",
    20932: "euc-jp", 38598: "iso-8859-8", 50220: "iso-2022-jp", 50221: "iso-2022-jp",
    50222: "iso-2022-jp", 50225: "iso2022_kr", 51932: "euc-jp", 51936: "gbk", 51949: "euc-kr",
    52936: "hz", 54936: "gb18030", 65000: "utf-7", 65001: "utf-8",
    **{28590 + part: f"iso-8859-{part}" for part in range(1, 17)},
}  # fmt: skip
_INTERNET_TWINS = {
    932: (20932, 50220, 50221, 50222, 51932), 936: (52936,), 949: (50225,), 1250: (28592,),
    1251: (20866, 21866, 28595), 1252: (20127, 28591, 28605), 1253: (28597,), 1254: (28599,),
    1255: (28598, 38598), 1256: (28596,), 1257: (28594, 28603),
}  # fmt: skip
"""For each code page of Windows, the Internet's code pages for the same languages."""
_C1_CONTROL = re.compile("[\x80-\x9f]")
_LANGUAGES = {
    874: "th", 932: "ja", 936: "zh", 949: "ko", 950: "zh_TW zh_HK zh_MO zh_CHT",
    1250: "bs cs hr hu pl ro sk sl sq", 1251: "be bg kk ky mk mn ru tt uk", 1253: "el",
    1254: "az tr", 1255: "he", 1256: "ar fa ur", 1257: "et lt lv", 1258: "vi",
}  # fmt: skip
_CODE_PAGES = {language: page for page, names in _LANGUAGES.items() for language in names.split()}
_CYRILLIC_LOCALES = (0x0C1A, 0x1C1A, 0x201A, 0x281A, 0x301A, 0x082C, 0x0843)
"""Those of Serbian, Bosnian, Azerbaijani and Uzbek, which are written in two scripts."""

Key = int | str
"""A property's number, or for a named one the number or the name that its set gives it."""


class AnsiString(bytes):
    """Text in the code page of its message."""


@dataclass
class Properties:
    """An object's properties, and the objects inside it."""

    values: dict[Key, list[object]] = field(default_factory=dict)
    recipients: "list[Properties]" = field(default_factory=list)
    attachments: "list[Properties]" = field(default_factory=list)
    message: "Properties | None" = None
    """The message that an attachment is."""
    ole_object: bytes = b""
    """The compound file that an attachment is."""
    charset: str | None = None

    def add(self, key: Key | None, kind: int, stored: list[bytes]) -> None:
        """Set a property from the bytes of each of its values."""
        if key is not None:
            self.values[key] = [_value(kind & ~MULTIPLE, data) for data in stored]

    def text(self, *keys: Key) -> str:
        """Return the first of these properties that is set, with commas between its values."""
        texts = (", ".join(map(self._string, self.values.get(key, []))) for key in keys)
        return next(filter(None, texts), "")

    def binaries(self, key: Key) -> list[bytes]:
        return [value for value in self.values.get(key, []) if isinstance(value, bytes)]

    def binary(self, key: Key) -> bytes:
        return next(iter(self.binaries(key)), b"")

    def number(self, key: Key) -> float | None:
        return next((v for v in self.values.get(key, []) if isinstance(v, int | float)), None)

    def integer(self, key: Key) -> int:
        return value if isinstance(value := self.number(key), int) else 0

    def time(self, *keys: Key) -> datetime | None:
        values = (value for key in keys for value in self.values.get(key, []))
        return next((value for value in values if isinstance(value, datetime)), None)

    def choose_charset(self, inherited: str | None = None) -> None:
        """Set the charset of the 8-bit strings of a message and of all that is inside it."""
        members = [self, *self.recipients, *self.attachments]
        values = (value for each in members for stored in each.values.values() for value in stored)
        sample = b" ".join(v.rstrip(b"\0") for v in values if isinstance(v, AnsiString))
        # Outlook writes Windows' code pages, even for a message that arrived in ISO 8859 or KOI8.
        internet = self.integer(INTERNET_CODE_PAGE)
        windows = next((page for page, twins in _INTERNET_TWINS.items() if internet in twins), 0)
        own, locale = self.integer(MESSAGE_CODE_PAGE), _ansi_page(self.integer(_LOCALE))
        pages = (own, locale, internet, windows) if windows else (own, internet, locale)
        charset = first_fitting(sample, [*map(charset_of, pages), inherited])
        if not (charset or sample.isascii()):  # One string is too short for chardet.
            charset = charsets.decode(sample)[1].name
        for each in members:
            each.charset = charset
            if each.message:
                each.message.choose_charset(charset)

    def _string(self, value: object) -> str:
        if isinstance(value, AnsiString):
            value = charsets.decode(value.rstrip(b"\0"), self.charset)[0]
        return value.strip("\0 \r\n") if isinstance(value, str) else ""


def named_key(property_set: bytes, name: Key) -> Key | None:
    """Return the key of a named property, or None if its number means something else here."""
    is_outlooks = isinstance(name, str) or (
        property_set[1:] == _OUTLOOK_SETS and name >= FIRST_NAMED
    )
    return name if is_outlooks else None


def charset_of(code_page: int) -> str | None:
    """Return the charset that Windows knows by this number."""
    return _CHARSETS.get(code_page, f"cp{code_page}") if code_page else None


def first_fitting(data: bytes, names: list[str | None]) -> str | None:
    """Return the first of these charsets in which the bytes are text."""
    for name in filter(None, names):
        text, encoding = charsets.decode(data, name)
        if not data or (encoding.name == name and not _C1_CONTROL.search(text)):
            return name
    return None


def _ansi_page(locale: int) -> int:
    if locale in _CYRILLIC_LOCALES:
        return 1251
    if locale & 0x3FF == 0x1A:  # Croatian, and the Latin forms of Serbian and Bosnian.
        return 1250
    if not (name := windows_locale.get(locale)):
        return 0
    return _CODE_PAGES.get(name) or _CODE_PAGES.get(name.partition("_")[0], 1252)


def _value(kind: int, data: bytes) -> object:
    with suppress(struct.error, OverflowError):
        if kind in _NUMBER_FORMATS:
            return struct.unpack_from(_NUMBER_FORMATS[kind], data)[0]
        if kind == _TIME:
            time = _EPOCH + timedelta(seconds=struct.unpack_from("<Q", data)[0] // 10**7)
            return time if _EPOCH < time < _NO_DATE else None
    if kind == UNICODE:
        return data.decode("utf-16le", "replace")
    return AnsiString(data) if kind == STRING8 else data if kind == BINARY else None
