"""Polling, with deadlines that a loaded machine can meet."""

import time
from collections.abc import Callable

DEADLINE = 60.0


def wait_for[T](
    probe: Callable[[], T], what: str = "the condition", timeout: float = DEADLINE
) -> T:
    """Returns the first true result of `probe`."""
    deadline = time.monotonic() + timeout
    while not (result := probe()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout:g} s in vain for {what}")
        time.sleep(0.1)
    return result
