"""Times a step, and tells the agent which part of it to count, sample and slow down."""

import os
import socket
from time import perf_counter

# With send and recv, a mark is not among the reads and writes that are counted.
MARKS = socket.socket(fileno=int(fd)) if (fd := os.environ.get("BENCH_MARKS_FD")) else None


def mark(word: bytes) -> None:
    if MARKS:
        MARKS.send(word)
        MARKS.recv(1)


class Clock:
    """Starts when it is made."""

    def __init__(self) -> None:
        mark(b"wait")
        mark(b"start")
        self._start = perf_counter()

    def stop(self) -> float:
        seconds = perf_counter() - self._start
        mark(b"stop")
        mark(b"wait")
        return seconds
