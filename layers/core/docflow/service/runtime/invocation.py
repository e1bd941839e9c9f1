"""A Lambda invocation: its deadline, its memory, and the SQS message that it is handling."""

import math
import shutil
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from docflow.model.record import Lease

_RANGE_SHARE = 0.2
"""The share of an invocation that a page range should take. An estimate may be 4 times too low."""


def clean_workspace() -> Path:
    """Return an empty folder in /tmp, where a killed invocation may have left files."""
    workspace = Path(tempfile.gettempdir(), "docflow")
    shutil.rmtree(workspace, ignore_errors=True)
    workspace.mkdir()
    return workspace


class Context(Protocol):
    """The part of Lambda's context that is used."""

    @property
    def memory_limit_in_mb(self) -> int | str: ...

    def get_remaining_time_in_millis(self) -> int: ...


@dataclass(frozen=True)
class Invocation:
    """The time and memory of an invocation, and the delivery of its current message."""

    seconds: float
    """The time that it had at its start."""
    deadline: float
    """In seconds since the epoch."""
    memory: int
    message_id: str | None = None
    """None for an event that did not come through a queue."""
    sent_at: int = 0
    """In milliseconds since the epoch."""
    deliveries: int = 1
    is_dead_letter: bool = False

    @classmethod
    def from_context(cls, context: Context) -> Self:
        seconds, now = context.get_remaining_time_in_millis() / 1000, time.time()
        memory = int(context.memory_limit_in_mb) * 2**20
        return cls(seconds, now + seconds, memory, sent_at=int(now * 1000))

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.time(), 0)

    @property
    def is_late(self) -> bool:
        """Whether earlier messages of the batch have used more than half of the time."""
        return self.seconds_left < self.seconds / 2

    @property
    def range_seconds(self) -> float:
        """The estimated work above which a document is split into page ranges."""
        return self.seconds * _RANGE_SHARE

    @property
    def lease(self) -> Lease | None:
        """The lease that this message would hold. An event from no queue holds none."""
        if self.message_id is None:
            return None
        return Lease(message_id=self.message_id, until=math.ceil(self.deadline))
