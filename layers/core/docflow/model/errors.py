"""The errors that end a document's decoding. Each message tells the file's owner what to do."""

from typing import ClassVar, Literal


class DecodeError(Exception):
    """An error with a code and a message, which an immediate retry would only repeat."""

    status: ClassVar[Literal["rejected", "failed"]]

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message

    def __str__(self) -> str:
        return self.message


class Rejected(DecodeError):
    """An error caused by the file, or by an option that was sent with it."""

    status = "rejected"


class Failed(DecodeError):
    """An error caused by docflow or its deployment. It raises an alarm."""

    status = "failed"


def encrypted() -> Rejected:
    """Return the error for a file whose encryption is not read, whatever password is given."""
    return Rejected(
        "encrypted",
        "The file is encrypted in a way that is not read. Upload a copy that is not encrypted.",
    )


def password_needed(*, was_given: bool) -> Rejected:
    """Return the error for a file that the right password would open."""
    cause = "no password that was given opens it" if was_given else "no password was given"
    return Rejected(
        "encrypted",
        f"The file is encrypted, and {cause}. Give its password with --password, DOCFLOW_PASSWORD "
        "or password= (in a stack, in the secret that PasswordsSecretArn names), or upload a copy "
        "without its password.",
    )


def corrupt(detail: str) -> Rejected:
    """Return the error for a damaged file. `detail` must not quote the document."""
    return Rejected(
        "corrupt",
        f"The file is damaged or incomplete ({detail}). "
        "Open it in the program that made it, save a new copy and upload that.",
    )


def reader_error(what: str, fault: str, rescue: str) -> Failed:
    """Return the error for a bug in a reader. `rescue` names the other reader."""
    return Failed(
        "reader-error",
        f"A fault in the reader stopped it from reading the file as {what} ({fault}). Please "
        f"report it. To try the other reader, run `docflow reprocess --failed --reader {rescue}`.",
    )


def out_of_memory() -> Failed:
    """Return the error for a reading that used up the decoder's memory."""
    return Failed(
        "out-of-memory",
        "Reading the file ran out of memory. Split it, or give the decoder more memory.",
    )


def retries_exhausted() -> Failed:
    """Return the error for a message that reached the dead-letter queue."""
    return Failed(
        "retries-exhausted",
        "Every attempt ended in a fault of the system. Look up the document's id in the decoder's "
        "log, fix the cause, and upload the file again.",
    )
