"""The passwords that a stack tries on encrypted files, which a Secrets Manager secret holds."""

import json
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from docflow.aws.batches import RetryLater
from docflow.aws.clients import SecretUnreadable, read_secret
from docflow.decoding.tasks import Answer
from docflow.model.errors import encrypted
from docflow.model.outcome import Outcome, Problem
from docflow.service.runtime import observability

ENCRYPTED = encrypted().code

_CACHE_SECONDS = 60


def parse_passwords(secret: str) -> tuple[str, ...]:
    """Return the entries of a JSON list, the values of a JSON object, or else the lines."""
    found: list[object] = [line.removesuffix("\r") for line in secret.split("\n")]
    with suppress(ValueError, RecursionError):
        parsed = json.loads(secret, parse_int=str, parse_float=str)
        if isinstance(parsed, list | dict):
            found = list(parsed.values() if isinstance(parsed, dict) else parsed)
    return tuple(dict.fromkeys(each for each in found if each and isinstance(each, str)))


@dataclass
class Passwords:
    """A cache of the secret's passwords. No file is refused on the strength of the cache."""

    secret: str | None
    """The secret's ARN, or None if the stack has none."""
    _known: tuple[str, ...] = field(default=(), repr=False)
    _fault: SecretUnreadable | None = None
    _expires_at: float = 0

    def try_on(self, read: Callable[[tuple[str, ...]], Answer]) -> Answer:
        """Read a file with the passwords, and again if it stays locked and they have changed."""
        if self.secret is None:
            return read(self._known)
        if not (is_cached := time.monotonic() < self._expires_at):
            self._refresh(self.secret)
        answer = read(tried := self._known)
        if is_cached and _is_locked(answer):
            self._refresh(self.secret)
            answer = answer if self._known == tried else read(self._known)
        if self._fault and isinstance(answer, Outcome) and _is_locked(answer):
            return _without_passwords(answer, self._fault)
        return answer

    def _refresh(self, secret: str) -> None:
        try:
            self._known, self._fault = parse_passwords(read_secret(secret)), None
        except SecretUnreadable as fault:
            observability.logger.warning("The passwords cannot be read", code=fault.code)
            self._known, self._fault = (), fault
        self._expires_at = time.monotonic() + _CACHE_SECONDS


def _is_locked(answer: Answer) -> bool:
    """Whether the file, or one inside it, was left unread for being encrypted."""
    if not isinstance(answer, Outcome):
        return False
    if answer.error:
        return answer.error.code == ENCRYPTED
    return any(f"({ENCRYPTED})" in warning.message for warning in answer.warnings)


def _without_passwords(locked: Outcome, fault: SecretUnreadable) -> Outcome:
    """Return the outcome of an encrypted file whose passwords cannot be read, or retry it."""
    if not fault.is_permanent:
        raise RetryLater(f"the passwords cannot be read ({fault.code})")
    message = (
        "The file, or one inside it, is encrypted, and the stack's passwords cannot be read "
        f"({fault.code}). Check PasswordsSecretArn, the secret's policy and its KMS key, and "
        "run `docflow reprocess --failed`."
    )
    error = Problem(code="passwords-unreadable", message=message)
    return Outcome(status="failed", kind=locked.kind, options=locked.options, error=error)
