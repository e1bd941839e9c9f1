"""The cores and the memory that this process can use."""

import os

_USABLE_MEMORY_SHARE = 0.8


def core_count() -> int:
    """Return the number of cores that the process may run on."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def usable_memory() -> int:
    """Return the bytes that decoding may take, leaving some for the rest of the system."""
    return int(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") * _USABLE_MEMORY_SHARE)
