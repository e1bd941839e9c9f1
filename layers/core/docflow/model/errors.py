"""Why a document was not decoded. Each message tells the file's owner what to do."""

from typing import ClassVar, Literal


class DecodeError(Exception):
    """A final answer: trying the same file again at once would end the same way."""

    status: ClassVar[Literal["rejected", "failed"]]

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class Rejected(DecodeError):
    """The file, or an option sent with it, is the cause."""

    status = "rejected"


class Failed(DecodeError):
    """The system is the cause."""

    status = "failed"


def encrypted() -> Rejected:
    return Rejected(
        "encrypted", "The file is encrypted. Save a copy without its password and upload that."
    )


def corrupt(detail: str) -> Rejected:
    return Rejected(
        "corrupt",
        f"The file is damaged or incomplete ({detail}). "
        "Open it in the program that made it, save a new copy and upload that.",
    )


def out_of_memory() -> Failed:
    return Failed(
        "out-of-memory",
        "Reading the file ran out of memory. Split it, or give the decoder more memory.",
    )


def retries_exhausted() -> Failed:
    return Failed(
        "retries-exhausted",
        "Every attempt ended in a fault of the system. Look up the document's id in the decoder's "
        "log, mend the cause, and upload the file again.",
    )
