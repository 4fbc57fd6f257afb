"""The harness's end of the protocol (docs/projects.md)."""

import os
import sys
import zlib
from collections.abc import Callable, Iterator
from json import dumps
from typing import NoReturn

from .clock import MARKS, MARKS_SENT

MAX_NAME_BYTES = 200
# The request that a process which has started again still has to answer.
PENDING = "BENCH_PENDING_REQUEST"


class UnsupportedError(Exception):
    """The case can't be measured as it is meant. The text says why."""


def connections_so_far() -> int:
    """Of the work. A sandbox has a network of its own, whose one way out is to the store."""
    with open("/proc/net/snmp") as counters:
        names, values = (line.split() for line in counters if line.startswith("Tcp:"))
    # The launcher makes one for each mark, to switch the store's meter.
    return int(values[names.index("ActiveOpens")]) - MARKS_SENT.total()


class Requests:
    """Takes standard input and output away from the code under test."""

    def __init__(self) -> None:
        # Without a buffer, so that nothing is lost when the process starts again.
        self._input = os.fdopen(os.dup(0), "rb", buffering=0)
        self._answers = os.fdopen(os.dup(1), "w")
        self._printed = sys.stdout
        self._pending = os.environ.pop(PENDING, None)
        self._is_owed = False
        self._must_connect = "BENCH_STORAGE_BACKEND" in os.environ
        self._connections_at_start = self._must_connect and connections_so_far()
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def __iter__(self) -> Iterator[str]:
        return iter(self.take, None)

    def peek(self) -> str | None:
        """The request that this process has started again for, if any."""
        return self._pending

    def take(self) -> str | None:
        """None at the end of the input."""
        request, self._pending = self._pending or self._input.readline().decode().strip(), None
        self._is_owed = bool(request)
        return request or None

    def answer(self, fields: dict[str, object]) -> None:
        if not self._printed.closed:
            self._printed.flush()
        self._is_owed = False
        self._answers.write(dumps(fields) + "\n")
        self._answers.flush()

    def answer_time(
        self,
        request: str,
        nanoseconds: float,
        result: dict[str, object] | None = None,
        **metrics: float,
    ) -> None:
        """`result` has the fields of the answer that hold it."""
        if self._must_connect and connections_so_far() <= self._connections_at_start:
            raise UnsupportedError(
                "it sends nothing to the store, so the store's flags would have no effect. Have it "
                "use $BENCH_SCRATCH_URL with $BENCH_STORAGE_OPTIONS, or leave those flags out."
            )
        self._must_connect = False
        if request == "check":
            self.answer(result or {"result_hash": None})
        else:
            elapsed_ms = max(nanoseconds, 0.01) / 1e6
            self.answer({"elapsed_ms": elapsed_ms, "metrics": metrics, **(result or {})})

    def refuse(self, why: str) -> None:
        while self._is_owed or self.take():
            self.answer({"unsupported": why})

    def start_again(self, request: str) -> NoReturn:
        """Replaces this process by one like it was at its start, which takes that request first."""
        with open("/proc/self/environ", "rb") as first:
            pairs = [pair.partition(b"=") for pair in first.read().split(b"\0") if pair]
        variables = {name: value for name, _, value in pairs} | {PENDING.encode(): request.encode()}
        self._printed.flush()
        os.dup2(self._input.fileno(), 0)
        os.dup2(self._answers.fileno(), 1)
        if MARKS:
            os.set_inheritable(MARKS.fileno(), True)
        os.execve(sys.executable, sys.orig_argv, variables)


class Case:
    def __init__(
        self,
        suite: str,
        name: str,
        serve: Callable[[Requests], None],
        version: str | None = None,
        has_memory: bool = True,
    ) -> None:
        self.suite = suite
        self.name = case_name(name)
        self.serve = serve
        self.version = version
        self.has_memory = has_memory


def case_name(text: str) -> str:
    """The text itself, unless it is too long or has more than one line."""
    name = "".join(letter if letter.isprintable() else " " for letter in text)
    if len(name.encode()) <= MAX_NAME_BYTES:
        return name
    start = name.encode()[: MAX_NAME_BYTES - 12].decode(errors="ignore")
    return f"{start}…{zlib.crc32(name.encode()):08x}"
