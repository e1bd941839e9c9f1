"""Decrypt the streams of a PPT file whose key is known, as [MS-PPT] 2.3.7 describes.

msoffcrypto's own `decrypt` leaves the pictures encrypted, and LibreOffice cannot open its result.
"""

import struct
from collections.abc import Callable
from io import BytesIO
from typing import BinaryIO

from msoffcrypto.format.ppt97 import Ppt97File, construct_persistobjectdirectory
from msoffcrypto.method.rc4_cryptoapi import DocumentRC4CryptoAPI

from docflow.reading.office.compound_file import PPT_STREAM
from docflow.reading.office.storage_writer import write_compound_file

_USER, _PICTURES, _SUMMARY = "Current User", "Pictures", "EncryptedSummary"
_HEADER = struct.Struct("<HHI")
"""A record's version and instance, its type, and its size."""
_NOT_ENCRYPTED = b"\x5f\xc0\x91\xe3"
_KEY_RECORD = b"\x0f\0\x14\x2f"
_PICTURE_ENTRY, _METAFILES = 0xF007, (0xF01A, 0xF01B, 0xF01C)
_ENTRY_FIELD_SIZES = (1, 1, 16, 2, 4, 4, 4, 1, 1, 1, 1)
_ID_SIZE, _METAFILE_HEADER_SIZE = 16, 34

_Cipher = Callable[[bytes, int], bytes]
"""Decrypts bytes with the key of a block number."""


def decrypt(file: Ppt97File, unwrapped: BinaryIO) -> None:
    """Write a copy of the file with its records and pictures decrypted."""

    def cipher(data: bytes, block: int) -> bytes:
        key = file.key, file.salt, file.keySize
        plain = DocumentRC4CryptoAPI.decrypt(*key, BytesIO(data), blocksize=len(data), block=block)
        return bytes(plain.read())

    offsets = construct_persistobjectdirectory(file.data)
    # LibreOffice refuses a file that has the stream EncryptedSummary.
    names = [path[0] for path in file.ole.listdir() if len(path) == 1 and path != [_SUMMARY]]
    streams = {name: file.ole.openstream(name).read() for name in names}
    streams[_USER] = streams[_USER][:12] + _NOT_ENCRYPTED + streams[_USER][16:]
    streams[PPT_STREAM] = _decrypt_records(streams[PPT_STREAM], offsets, cipher)
    streams[_PICTURES] = _decrypt_pictures(streams.get(_PICTURES, b""), cipher)
    unwrapped.write(write_compound_file(streams))


def _decrypt_records(stream: bytes, offsets: dict[int, int], cipher: _Cipher) -> bytes:
    """Decrypt each top-level record, whose block number is its id."""
    plain = bytearray(stream)
    for number, start in offsets.items():
        if not stream.startswith(_KEY_RECORD, start):
            *_, size = _HEADER.unpack(cipher(stream[start : start + _HEADER.size], number))
            end = start + _HEADER.size + size
            plain[start:end] = cipher(stream[start:end], number)
    return bytes(plain)


def _decrypt_pictures(stream: bytes, cipher: _Cipher) -> bytes:
    """Decrypt the pictures' records, in which the cipher starts again at each field."""
    plain = bytearray()

    def take(*sizes: int) -> bytes:
        start = len(plain)
        for size in sizes:
            plain.extend(cipher(stream[len(plain) : len(plain) + max(size, 0)], 0))
        return bytes(plain[start:])

    while len(stream) - len(plain) >= _HEADER.size:
        flags, kind, size = _HEADER.unpack(take(_HEADER.size))
        end = len(plain) + size
        if kind == _PICTURE_ENTRY:  # It ends with a name, and its picture's record may follow.
            take(take(*_ENTRY_FIELD_SIZES)[-3])
        else:
            ids = [_ID_SIZE] * (2 if flags & 0x10 else 1)
            take(*ids, _METAFILE_HEADER_SIZE if kind in _METAFILES else 1)
            take(end - len(plain))
    return bytes(plain) + stream[len(plain) :]
