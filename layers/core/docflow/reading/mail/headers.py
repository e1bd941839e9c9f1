"""Decode the text of MIME headers.

The `email` package's own parser drops the addresses that it finds wrong, and its time and memory
grow with the square of a header's length.
"""

import re
from binascii import a2b_base64, a2b_qp
from email.message import Message
from itertools import groupby

from docflow.reading import charsets

_ENCODED_WORD = re.compile(r"=\?([\w.:-]+)(?:\*[\w-]*)?\?([BbQq])\?([ ->@-~]*)\?=")
_ENCODED_WORDS = re.compile(rf"{_ENCODED_WORD.pattern}(?:\s*{_ENCODED_WORD.pattern})*+")


def header(message: Message, name: str, charset: str | None = None) -> str:
    """Return a header's values on one line. `charset` is that of the message's body."""
    return ", ".join(_decode(value, charset) for value in message.get_all(name, []))


def file_name(part: Message, charset: str | None) -> str:
    """Return the name of a part, which programs encode by RFC 2231, by RFC 2047 or not at all."""
    name = part.get_param("filename", "", "content-disposition") or part.get_param("name", "")
    if isinstance(name, str):
        return _decode(name, charset)
    declared, _, octets = name
    return _text(octets.encode("latin-1", "surrogateescape"), declared).strip()


def _decode(value: str, charset: str | None) -> str:
    if not value.isascii() or "\x1b" in value:  # Old programs write the body's charset here.
        data = value.encode("utf-8", "surrogateescape")
        is_utf8 = not value.isascii() and data.decode(errors="ignore").encode() == data
        value = _text(data, "utf-8" if is_utf8 else charset)
    return " ".join(_ENCODED_WORDS.sub(_decode_words, value).split())


def _decode_words(run: re.Match[str]) -> str:
    """Decode neighbouring words together, since senders cut a character in two between them."""
    groups = groupby(_ENCODED_WORD.finditer(run[0]), lambda word: word[1].lower())
    return "".join(_text(b"".join(map(_word_bytes, words)), charset) for charset, words in groups)


def _word_bytes(word: re.Match[str]) -> bytes:
    try:
        return a2b_qp(word[3], header=True) if word[2] in "Qq" else a2b_base64(word[3] + "==")
    except ValueError:
        return word[0].encode()


def _text(data: bytes, charset: str | None) -> str:
    text, encoding = charsets.decode(data, charset)
    # A header is too short for chardet, which may take a Western name for Cyrillic.
    return data.decode("cp1252", "replace") if encoding.is_guess else text
