"""Files at a location, which is a folder or an object store's URL."""

from __future__ import annotations

import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

from deltalake._internal import DeltaFileSystemHandler

from .lazy import pafs

OPTIONS = dict(
    line.split("=", 1) for line in os.environ.get("BENCH_STORAGE_OPTIONS", "").splitlines()
)


def is_url(location: str) -> bool:
    return "://" in location


def _store(url: str) -> pafs.FileSystem:
    from deltalake.fs import DeltaStorageHandler  # Not at the top: it imports pyarrow.

    return pafs.PyFileSystem(DeltaStorageHandler(url, OPTIONS))


def sizes(location: str) -> dict[str, int]:
    """Of all files under it, by name."""
    if not is_url(location):
        paths = (f"{folder}/{name}" for folder, _, files in os.walk(location) for name in files)
        return {path.removeprefix(f"{location}/"): os.path.getsize(path) for path in paths}
    found = _store(location).get_file_info(pafs.FileSelector("", True, recursive=True))
    return {info.path: info.size for info in found if info.is_file}


def names(location: str) -> list[str]:
    return list(sizes(location))


def remove(location: str) -> None:
    if not is_url(location):
        shutil.rmtree(location, ignore_errors=True)
    elif left := names(location):
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(_store(location).delete_file, left))


def copy(folder: Path, location: str) -> None:
    """To a store."""
    # Not through pyarrow, which would hand on a Buffer where delta-rs takes only bytes.
    store = DeltaFileSystemHandler(location, OPTIONS)

    def upload(name: str) -> None:
        stream: Any = store.open_output_stream(name)  # The stubs leave out its methods.
        with closing(stream) as target:
            target.write((folder / name).read_bytes())

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(upload, names(str(folder))))


def download(location: str, folder: Path) -> None:
    """In place of what the folder has."""
    remove(str(folder))
    store = _store(location)

    def fetch(name: str) -> None:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(store.open_input_file(name).read())

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(fetch, names(location)))
