"""What the job asks for, and the folders and packages that it runs with."""

import importlib.machinery
import json
import os
import site
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

# As a folder of a build, it holds the checkout that was built. The harness sees it at $BENCH_SRC.
KEPT_CHECKOUT = ".checkout"
# A larger file of the checkout is linked, and can then only be read.
MOST_BYTES_COPIED = 8_000_000


class InstalledFirst:
    """pytest puts the tests' parent folder first, where a package may lie that was not built."""

    def __init__(self, folders: list[str]) -> None:
        self._folders = folders

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: object = None
    ) -> importlib.machinery.ModuleSpec | None:
        if path is not None or name in sys.stdlib_module_names:
            return None
        found = importlib.machinery.PathFinder.find_spec(name, self._folders)
        return found if found and found.loader else None


def use_packages(library: str, added: str) -> None:
    """Makes what the two builds have installed importable, here and in child processes."""
    folders = [folder for folder in (f"{added}/site", library) if os.path.isdir(folder)]
    for folder in folders:
        site.addsitedir(folder)
    sys.meta_path.insert(0, InstalledFirst(folders))
    os.environ["PYTHONPATH"] = ":".join(folders)
    os.environ["PATH"] += "".join(f":{folder}/bin" for folder in folders)


class Work:
    """The message Work of proto/job.proto."""

    def __init__(self, fields: dict[str, Any]) -> None:
        self.scripts: list[dict[str, str]] = fields.get("scripts", [])
        self.commands: list[str] = fields.get("commands", [])
        self.prepare: str = fields.get("prepare", "")
        self.pytest: list[str] = fields.get("pytest", [])
        self.cargo_benches: list[str] = fields.get("cargo_benches", [])
        self.tables: list[str] = fields.get("tables", [])
        self.suite: str = fields.get("suite", "")
        self._mounts: list[str] = fields.get("mounts", [])
        self._folder: str = fields.get("folder", "")
        self._home: str = fields.get("home", "")

    @staticmethod
    def enter() -> "Work":
        """Reads the job's work, and prepares this process for it."""
        work = Work(json.loads(Path(os.environ["BENCH_WORK"], "work.json").read_text()))
        use_packages(os.environ["BENCH_OUT"], os.environ["BENCH_ADDED"])
        # The sandbox's /tmp is memory.
        temporary = Path(os.environ["BENCH_SCRATCH"], ".tmp")
        temporary.mkdir()
        os.environ["TMPDIR"] = str(temporary)
        work._link_mounts(work._home, Path.home())
        return work

    def _link_mounts(self, outside: str, inside: Path) -> None:
        for mount in sorted(map(Path, self._mounts)):
            if not outside or not mount.is_relative_to(outside):
                continue
            for target in mount.iterdir() if mount == Path(outside) else [mount]:
                link = inside / target.relative_to(outside)
                if not os.path.lexists(link):
                    link.parent.mkdir(parents=True, exist_ok=True)
                    link.symlink_to(target)

    def enter_folder(self, folder: Path) -> None:
        """In it, relative paths lead to the mounts as they did where benchctl ran."""
        folder.mkdir(exist_ok=True)
        self._link_mounts(self._folder, folder)
        os.chdir(folder)

    def enter_checkout(self) -> Path:
        """A copy of the built checkout for this process to write in. Empty for a release."""
        import shutil

        def copy(source: str, target: str) -> None:
            is_large = os.path.getsize(source) > MOST_BYTES_COPIED
            os.symlink(source, target) if is_large else shutil.copy2(source, target)

        checkout = Path(os.environ["BENCH_SCRATCH"], "checkout")
        if "BENCH_SRC" in os.environ and not checkout.exists():
            shutil.copytree(os.environ["BENCH_SRC"], checkout, symlinks=True, copy_function=copy)
        self.enter_folder(checkout)
        return checkout


def import_from(checkout: Path) -> None:
    """For a project that was not installed."""
    sys.path += [str(checkout), str(checkout / "src")]
