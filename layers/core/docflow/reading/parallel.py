"""Run a stream's slow jobs on all the cores, and keep the stream's order.

All streams share one pool, so a scan inside a message with screenshots still runs one OCR a core.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from functools import cache
from typing import TypeVar

from docflow.model.machine import core_count

_MAX_JOBS_PER_CORE = 2
"""A spare job for each core keeps the cores busy behind a slow one."""

_Entry = TypeVar("_Entry")
_Result = TypeVar("_Result")

_pool = cache(ThreadPoolExecutor)


def run_in_order(
    entries: Iterable[tuple[_Entry, Callable[[], _Result] | None]], max_waiting: int
) -> Iterator[tuple[_Entry, _Result | None]]:
    """Yield each entry with the result of its job, if it has one.

    The entries are made on the caller's thread, and at most `max_waiting` are held at a time.
    """
    cores, jobs = core_count(), 0
    queue: deque[tuple[_Entry, Future[_Result] | None]] = deque()
    try:
        for entry, job in entries:
            queue.append((entry, _pool(cores).submit(job) if job else None))
            jobs += job is not None
            while queue and (
                not queue[0][1] or jobs > _MAX_JOBS_PER_CORE * cores or len(queue) > max_waiting
            ):
                first, future = queue.popleft()
                jobs -= future is not None
                yield first, future.result() if future else None
        while queue:
            first, future = queue.popleft()
            yield first, future.result() if future else None
    finally:
        wait([future for _, future in queue if future and not future.cancel()])
