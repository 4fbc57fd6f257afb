"""What a whole script or a command prints is its result, if that is steady."""

import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from json import dumps

# Of more, a step would spend long on copying, so it is left to the check.
MOST_BYTES_OF_TIMED_STEP = 16 << 10
MOST_BYTES_AS_ROWS = 16 << 20

# Bug reports print these, and they are meant to differ.
NUMBER = r"\d[\d.,]*(?:e-?\d+)?"
VERSION_OR_AMOUNT = re.compile(
    rf"\b\d+\.\d+\.\d+\S*|\b{NUMBER} ?(?:[nuµμm]?s|(?:milli)?sec(?:ond)?s?|min|[kKMG]i?B)\b"
)
SPEAKS_OF_TIME = re.compile(r"(?i)\b(time|took|elapsed|duration|seconds|memory|rss)\b")


def masked(line: str) -> str:
    line = VERSION_OR_AMOUNT.sub("#", line)
    return re.sub(NUMBER, "#", line) if SPEAKS_OF_TIME.search(line) else line


def unnamed_file() -> int:
    """Not os.memfd_create, which conda's Python lacks."""
    return os.open("/tmp", os.O_TMPFILE | os.O_RDWR)


class Printed:
    """A file for one step's output."""

    def __init__(self) -> None:
        self._folder = os.environ["BENCH_SCRATCH"]
        self.descriptor = os.open(f"{self._folder}/.printed", os.O_RDWR | os.O_CREAT | os.O_TRUNC)

    @contextmanager
    def in_place_of_output(self) -> Iterator[None]:
        """The log gets it afterwards."""
        output = sys.stdout
        output.flush()
        os.dup2(self.descriptor, 1)
        try:
            yield
        finally:
            if not output.closed:
                output.flush()
            os.dup2(2, 1)
            start = max(0, os.fstat(self.descriptor).st_size - MOST_BYTES_OF_TIMED_STEP)
            os.write(2, os.pread(self.descriptor, MOST_BYTES_OF_TIMED_STEP, start))

    def fields(self, is_check: bool) -> dict[str, object]:
        """Ends its use."""
        with open(self.descriptor, "rb") as file:
            size = file.seek(0, os.SEEK_END)
            file.seek(0)
            if size > MOST_BYTES_OF_TIMED_STEP and not is_check:
                return {}
            if size > MOST_BYTES_AS_ROWS:
                from hashlib import file_digest

                return {"result_hash": file_digest(file, "sha256").hexdigest(), "may_vary": True}
            text = file.read().decode(errors="backslashreplace")
        with open(f"{self._folder}/.result", "w") as rows:
            if lines := [masked(line) for line in text.splitlines()]:
                rows.writelines(f"{row}\n" for row in as_rows(lines))
        return {"result_rows": ".result", "may_vary": True}


def as_rows(lines: list[str]) -> Iterator[str]:
    """Rows have no order, so a checksum stands for that, and for the ends of long lines."""
    yield '["line"]'
    yield dumps(f"checksum of the whole: {zlib.crc32(dumps(lines).encode()):08x}")
    yield from (dumps([line[:4000]]) for line in lines)
