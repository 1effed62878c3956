"""Timing a call in this process."""

import time
from collections.abc import Callable
from statistics import median


def timed[T](job: Callable[[], T], repeats: int = 1) -> tuple[float, T]:
    """The job's median seconds, and its last result."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - start)
    return median(seconds), result
