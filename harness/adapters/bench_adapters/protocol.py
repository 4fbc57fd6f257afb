"""The harness's end of the protocol (docs/projects.md)."""

import json
import os
import sys
import time
import zlib
from collections.abc import Callable, Iterator

MAX_NAME_BYTES = 200
# A shorter step is mostly the cost of waking the process.
SHORTEST_STEP_NS = 2_000_000
MOST_CALLS_IN_STEP = 10_000


class Requests:
    """Takes standard input and output away from the code under test."""

    def __init__(self) -> None:
        self._input = os.fdopen(os.dup(0))
        self._answers = os.fdopen(os.dup(1), "w")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)

    def __iter__(self) -> Iterator[str]:
        return (line.strip() for line in self._input)

    def answer(self, fields: dict[str, object]) -> None:
        sys.stdout.flush()
        print(json.dumps(fields), file=self._answers, flush=True)

    def answer_time(self, request: str, nanoseconds: float, digest: str | None = None) -> None:
        if request == "check":
            self.answer({"result_hash": digest})
        else:
            self.answer({"elapsed_ms": max(nanoseconds, 0.01) / 1e6})

    def refuse(self, why: str) -> None:
        for _ in self:
            self.answer({"unsupported": why})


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


class Repeater:
    """Times one call. A very quick one is repeated, and gives its mean."""

    def __init__(self) -> None:
        self._calls = 1

    def time(self, call: Callable[[], object]) -> tuple[float, object]:
        start = time.perf_counter_ns()
        for _ in range(self._calls):
            result = call()
        each = (time.perf_counter_ns() - start) / self._calls
        self._calls = max(1, min(int(SHORTEST_STEP_NS / (each + 1)), MOST_CALLS_IN_STEP))
        return each, result
