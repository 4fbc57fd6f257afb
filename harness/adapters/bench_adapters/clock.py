"""Times the work of a step, and marks it for the agent's counters and its sampler."""

import _socket  # `socket` itself takes several milliseconds to import, in every process.
import os
import time
from collections import Counter
from functools import partial

# freezegun and its like replace the clock wherever a module has it, but not within a partial.
now = partial(time.perf_counter_ns)


def take_marks() -> _socket.socket | None:
    """Keeps the socket from the code under test, which may be a harness itself."""
    if not (descriptor := os.environ.pop("BENCH_MARKS_FD", None)):
        return None
    os.set_inheritable(int(descriptor), False)
    return _socket.socket(fileno=int(descriptor))


MARKS = take_marks()
MARKS_SENT: Counter[str] = Counter()


def mark(text: str) -> None:
    # With send and recv, a mark is not among the reads and writes that are counted.
    if MARKS:
        MARKS.send(text.encode())
        MARKS.recv(1)
        MARKS_SENT[text.partition(" ")[0]] += 1


class Clock:
    """Starts when it is made."""

    def __init__(self, is_marked: bool = True) -> None:
        self._is_marked = is_marked
        if is_marked:
            mark("start")
        self._start = now()

    def nanoseconds(self) -> int:
        return now() - self._start

    def stop(self, calls: float = 1) -> float:
        """Gives the nanoseconds for each call."""
        elapsed = self.nanoseconds()
        if self._is_marked:
            mark(f"stop {calls}")
        return elapsed / calls
