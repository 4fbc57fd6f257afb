"""Times a step, and tells the agent's proxy which requests to count and slow down."""

import os
import socket
from time import perf_counter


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
        self._start = perf_counter()

    def stop(self) -> float:
        seconds = perf_counter() - self._start
        tell_meter("stop")
        return seconds
