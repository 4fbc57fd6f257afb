"""What the job asks for, and the folders and packages that it runs with."""

import json
import os
import shutil
from pathlib import Path
from typing import Any

from .own_code import OwnCode
from .user_files import UserFiles, remove

# As a folder of a build, it holds the checkout that was built. The harness sees it at $BENCH_SRC.
KEPT_CHECKOUT = ".checkout"
# A larger file of the checkout is linked, and can then only be read.
MOST_BYTES_COPIED = 8_000_000
SYSTEM_PYTHON = "/usr/bin/python3"


class Work:
    """The message Work of proto/job.proto. Making one prepares this process for it."""

    def __init__(self) -> None:
        fields = json.loads(Path(os.environ["BENCH_WORK"], "work.json").read_text())
        self.scripts: list[dict[str, Any]] = fields.get("scripts", [])
        self.script_arguments: list[str] = fields.get("script_arguments", [])
        self.commands: list[str] = fields.get("commands", [])
        self.prepare: str = fields.get("prepare", "")
        self.pytest: list[str] = fields.get("pytest", [])
        self.cargo_benches: list[str] = fields.get("cargo_benches", [])
        self.tables: list[str] = fields.get("tables", [])
        self.suite: str = fields.get("suite", "")
        self.folder: str = fields.get("folder", "")  # In which benchctl ran.
        self.files = UserFiles(fields.get("mounts", []), fields.get("copies", []))
        self.scratch = Path(os.environ["BENCH_SCRATCH"])
        self.built_checkout = Path(source) if (source := os.environ.get("BENCH_SRC")) else None
        self.code = OwnCode(
            Path(os.environ["BENCH_OUT"]), Path(os.environ["BENCH_ADDED"]), self.built_checkout
        )

        self.code.install()
        # The sandbox's /tmp is memory. A process that has started again finds the folder there.
        self.temporary = self.scratch / ".tmp"
        remove(self.temporary)
        self.temporary.mkdir()
        os.environ.setdefault("TMPDIR", str(self.temporary))
        if (python := os.environ["BENCH_PYTHON"]) != SYSTEM_PYTHON:
            self._put_first_in_path(python)
        self.files.refresh_copies()
        # Without the sandbox, the home is the user's own.
        if (home := fields.get("home", "")) != str(Path.home()):
            self.files.link(home, Path.home())

    def _put_first_in_path(self, python: str) -> None:
        """For the commands and child processes that ask for it by name."""
        remove(programs := self.scratch / ".bin")
        programs.mkdir()
        for name in ("python", "python3"):
            (programs / name).symlink_to(python)
        os.environ["PATH"] = f"{programs}:{os.environ['PATH']}"

    def enter_checkout(self) -> Path:
        """A copy of the built checkout for this process to write in. Empty for a release.

        In it, relative paths lead to the mounts as they did where benchctl ran.
        """

        def copy(source: str, target: str) -> None:
            is_large = os.path.getsize(source) > MOST_BYTES_COPIED
            os.symlink(source, target) if is_large else shutil.copy2(source, target)

        checkout = self.scratch / "checkout"
        if self.built_checkout and not checkout.exists():
            shutil.copytree(self.built_checkout, checkout, symlinks=True, copy_function=copy)
        checkout.mkdir(exist_ok=True)
        self.files.link(self.folder, checkout)
        os.chdir(checkout)
        self.code.check_search_path()
        return checkout
