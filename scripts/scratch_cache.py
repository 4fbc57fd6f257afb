"""The cache of the tests and linters, outside the checkout. Several processes use it at once."""

import fcntl
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "delta-bench-dev"


@contextmanager
def locked(name: str) -> Iterator[Path]:
    """Gives the folder of that name to one process at a time."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield CACHE / name


def installed(name: str, install: Callable[[Path], object]) -> Path:
    """Gives the folder of that name, which `install` fills on first use."""
    with locked(name) as folder:
        if not (folder / "complete").exists():
            install(folder)
            (folder / "complete").touch()
    return folder
