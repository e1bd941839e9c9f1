"""AWS's batch calls, which can fail in part and still answer 200."""

import random
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

T = TypeVar("T")

MAX_CONCURRENT_CALLS = 32
_ATTEMPTS = 6
_LONGEST_PAUSE = 2


class RetryLater(Exception):
    """A passing fault: the event is delivered again."""


def back_off(attempt: int) -> None:
    time.sleep(random.uniform(0, min(0.05 * 2**attempt, _LONGEST_PAUSE)))


def retry_failed_entries(call: Callable[[Sequence[T]], Sequence[T]], entries: Sequence[T]) -> None:
    """`call` sends entries and returns those that failed. It may go on while some get through."""
    refusals = 0
    while failed := call(entries):
        refusals = refusals + 1 if len(failed) == len(entries) else 0
        if refusals == _ATTEMPTS:
            raise RetryLater(f"{len(failed)} entries of a batch were refused {_ATTEMPTS} times")
        back_off(refusals)
        entries = failed


def split_batches(
    entries: Iterable[T], count: int, size: int = 0, size_of: Callable[[T], int] = lambda _: 0
) -> Iterator[list[T]]:
    """Runs of at most `count` entries and `size` in total; an oversized entry goes alone."""
    batch: list[T] = []
    total = 0
    for entry in entries:
        entry_size = size_of(entry)
        if batch and (len(batch) == count or total + entry_size > size):
            yield batch
            batch, total = [], 0
        batch.append(entry)
        total += entry_size
    if batch:
        yield batch


def run_concurrently(call: Callable[[T], object], entries: Iterable[T], most: int = 0) -> None:
    """Draws on `entries` only as calls finish, and stops at the first error."""
    threads = min(most or MAX_CONCURRENT_CALLS, MAX_CONCURRENT_CALLS)
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[object]] = deque()
        for entry in entries:
            if len(running) == 2 * threads:
                running.popleft().result()
            running.append(pool.submit(call, entry))
        for future in running:
            future.result()
