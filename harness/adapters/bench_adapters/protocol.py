"""The harness's end of the protocol (docs/projects.md)."""

import json
import os
import sys
import zlib
from collections.abc import Callable, Iterator

MAX_NAME_BYTES = 200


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

    def answer_time(
        self, request: str, nanoseconds: float, digest: str | None = None, **metrics: float
    ) -> None:
        if request == "check":
            self.answer({"result_hash": digest})
        else:
            self.answer({"elapsed_ms": max(nanoseconds, 0.01) / 1e6, "metrics": metrics})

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
