"""Decrypt an Office file with one of the user's passwords, or with a key that Office knows."""

from typing import BinaryIO

import msoffcrypto
from msoffcrypto.exceptions import InvalidKeyError

from docflow.model.errors import Rejected, encrypted, password_needed
from docflow.reading.source import corrupt_on_error
from docflow.reading.unwrapping import ppt

_DEFAULT_KEYS = ("VelvetSweatshop", "/01Hannes Ruescher/01")
"""Excel and PowerPoint encrypt with these a file that is only protected from changes."""


def decrypt(passwords: tuple[str, ...], wrapped: BinaryIO, unwrapped: BinaryIO) -> None:
    """Write the decrypted file, or raise `encrypted`."""
    for password in filter(None, (*passwords, *_DEFAULT_KEYS)):
        try:
            with corrupt_on_error("it cannot be decrypted"):
                if _try_password(password, wrapped, unwrapped):
                    return
        except Rejected:  # The library raises almost anything for a scheme that it does not know.
            raise encrypted() from None
    raise password_needed(was_given=bool(passwords))


def _try_password(password: str, wrapped: BinaryIO, unwrapped: BinaryIO) -> bool:
    unwrapped.seek(0)
    unwrapped.truncate()
    file = msoffcrypto.OfficeFile(wrapped)
    try:
        # `verify_password` would refuse the right password of a file from Office 2010.
        # Without it, the library checks that the result is a zip archive.
        file.load_key(password=password)
        if file.format == "ppt97":
            ppt.decrypt(file, unwrapped)
        else:
            file.decrypt(unwrapped)
    except InvalidKeyError:
        return False
    return True
