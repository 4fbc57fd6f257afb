"""The program that Cargo has built for a benchmark target."""

import os
import re
import subprocess
from pathlib import Path

NANOSECONDS = {"ps": 1e-3, "ns": 1, "µs": 1e3, "us": 1e3, "ms": 1e6, "s": 1e9}


class ProgramError(Exception):
    """It has ended with an error."""


class UnsupportedError(Exception):
    """It works, but gives no time that could be compared."""


def literal(text: str) -> str:
    """For Rust's regular expressions, which reject some of the escapes of `re.escape`."""
    return re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", text)


class Program:
    def __init__(self, file: Path, package: Path) -> None:
        self._file = file
        self._package = package

    def run(self, *arguments: str, **variables: str) -> str:
        """As `cargo bench` would. Gives what it has printed."""
        done = subprocess.run(
            [self._file, "--bench", *arguments],
            cwd=self._package,
            env={**os.environ, "CARGO_MANIFEST_DIR": str(self._package), **variables},
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            check=False,
        )
        if done.returncode != 0:
            raise ProgramError(done.stderr[-3000:] or f"it exited with status {done.returncode}")
        return done.stdout
