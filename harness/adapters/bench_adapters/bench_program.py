"""The program that Cargo has built for a benchmark target."""

import os
import re
import socket
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

from .printed import unnamed_file

NANOSECONDS = {"ps": 1e-3, "ns": 1, "µs": 1e3, "us": 1e3, "ms": 1e6, "s": 1e9}


class ProgramError(Exception):
    """It has ended with an error."""


def literal(text: str) -> str:
    """For Rust's regular expressions, which reject some of the escapes of `re.escape`."""
    return re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", text)


class Program:
    def __init__(self, file: Path, package: Path) -> None:
        self._file = file
        self._package = package

    def run(self, *arguments: str, **variables: str) -> str:
        """Gives what it has printed."""
        with tempfile.TemporaryFile() as output:
            self._start(output.fileno(), arguments, variables)()
            output.seek(0)
            return output.read().decode(errors="replace")

    def writes(self, *arguments: str) -> list[str]:
        """Gives what it has printed, with each write by itself."""
        ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with ours:
            with theirs:
                wait = self._start(theirs.fileno(), arguments, {})
            writes = [one.decode(errors="replace") for one in iter(lambda: ours.recv(65536), b"")]
        wait()
        return writes

    def _start(
        self, output: int, arguments: tuple[str, ...], variables: dict[str, str]
    ) -> Callable[[], None]:
        """As `cargo bench` would. Gives the function that waits for it to end well."""
        errors = unnamed_file()
        process = subprocess.Popen(
            [self._file, "--bench", *arguments],
            cwd=self._package,
            env={**os.environ, "CARGO_MANIFEST_DIR": str(self._package), **variables},
            stdout=output,
            stderr=errors,
        )

        def wait() -> None:
            status = process.wait()
            said = os.pread(errors, 3000, max(0, os.fstat(errors).st_size - 3000))
            os.close(errors)
            if status != 0:
                raise ProgramError(
                    f"{said.decode(errors='replace')}It exited with status {status}."
                )

        return wait
