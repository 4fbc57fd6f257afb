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


def tell_meter(word: str) -> None:
    if address := os.environ.get("BENCH_METER"):
        host, port = address.split(":")
        with socket.create_connection((host, int(port))) as meter:
            meter.sendall(f"GET /{word} HTTP/1.0\r\n\r\n".encode())
            meter.recv(1)


class Clock:
    """Starts when it is made."""

    def __init__(self) -> None:
        tell_meter("start")
        mark(b"start")
        self._start = perf_counter()

    def stop(self) -> float:
        seconds = perf_counter() - self._start
        mark(b"stop")
        tell_meter("stop")
        return seconds
