"""One delivery of one event, and the time and memory that it has."""

import math
import time
from dataclasses import dataclass

import psutil

from docflow.decoding.supervisor import Allowance
from docflow.model.record import Hold

_READING_SHARE = 0.8
"""Of the time left. The rest is for storing and publishing."""
_RANGE_SHARE = 0.2
"""Of the whole time, for one page range: an estimate may be four times too low."""
_SPARE_MEMORY = 256 * 2**20


@dataclass(frozen=True)
class Invocation:
    seconds: float
    deadline: float
    """In seconds since the epoch."""
    memory: int
    message_id: str | None = None
    """None for an event that did not come through a queue."""
    sent_at: int = 0
    """In milliseconds since the epoch."""
    deliveries: int = 1
    is_dead_letter: bool = False

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.time(), 0)

    @property
    def is_late(self) -> bool:
        """Earlier messages of the batch took so long that a time-out here would be unfair."""
        return self.seconds_left < self.seconds / 2

    @property
    def range_seconds(self) -> float:
        return self.seconds * _RANGE_SHARE

    @property
    def hold(self) -> Hold | None:
        if self.message_id is None:
            return None
        return Hold(message_id=self.message_id, until=math.ceil(self.deadline))

    def allowance(self) -> Allowance:
        free = self.memory - psutil.Process().memory_info().rss - _SPARE_MEMORY
        return Allowance(self.seconds_left * _READING_SHARE, max(free, self.memory // 2))
