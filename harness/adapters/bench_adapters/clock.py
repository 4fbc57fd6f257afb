"""Times the work of a step, and marks it for the agent's counters and its sampler."""

import _socket  # `socket` itself takes several milliseconds to import, in every process.
import os
import time
from collections.abc import Callable

# A shorter step is mostly the cost of waking the process.
SHORTEST_STEP_NS = 2_000_000
MOST_CALLS_IN_STEP = 10_000


def take_marks() -> _socket.socket | None:
    """Keeps the socket from the code under test, which may be a harness itself."""
    if not (descriptor := os.environ.pop("BENCH_MARKS_FD", None)):
        return None
    os.set_inheritable(int(descriptor), False)
    return _socket.socket(fileno=int(descriptor))


MARKS = take_marks()


def mark(text: str) -> None:
    # With send and recv, a mark is not among the reads and writes that are counted.
    if MARKS:
        MARKS.send(text.encode())
        MARKS.recv(1)


class Clock:
    """Starts when it is made."""

    def __init__(self) -> None:
        mark("start")
        self._start = time.perf_counter_ns()

    def nanoseconds(self) -> int:
        return time.perf_counter_ns() - self._start

    def stop(self, calls: float = 1) -> float:
        """Gives the nanoseconds for each call."""
        elapsed = self.nanoseconds()
        mark(f"stop {calls}")
        return elapsed / calls


class Repeater:
    """Times one call. A very quick one is repeated, and gives its mean."""

    def __init__(self) -> None:
        self._calls = 1

    def time(self, call: Callable[[], object]) -> tuple[float, object]:
        clock = Clock()
        for _ in range(self._calls):
            result = call()
        each = clock.stop(self._calls)
        self._calls = max(1, min(int(SHORTEST_STEP_NS / (each + 1)), MOST_CALLS_IN_STEP))
        return each, result
