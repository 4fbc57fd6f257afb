"""Wheels in two phases: a download with the network, and an install without it."""

import subprocess
import sys
import tempfile
from collections.abc import Iterable
from pathlib import Path

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-input"]
# A source distribution would run its own code while the network is up.
WHEELS_ONLY = "--only-binary=:all:"

Versions = dict[str, str]


def plain_name(name: str) -> str:
    return name.lower().replace("-", "_").replace(".", "_")


def versions_in(folder: Path, pattern: str = "*.whl") -> Versions:
    """Of the wheels there, or with "*.dist-info", of the installed packages."""
    names = (path.stem.split("-") for path in sorted(folder.glob(pattern)))
    return {plain_name(parts[0]): parts[1] for parts in names}


def download(target: Path, *arguments: str, python: str = sys.executable) -> bool:
    command = [
        python,
        *PIP[1:],
        "download",
        WHEELS_ONLY,
        "--progress-bar=off",
        f"--dest={target}",
        *arguments,
    ]
    return subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0


def download_pinned(target: Path, cache: Path, wanted: list[str], pins: Iterable[Versions]) -> bool:
    """Holds to the first set of versions that allows it."""
    for requirement in wanted:
        # pip would take these for an option, or build what they point to.
        if requirement.lstrip().startswith(("-", ".")) or {"/", "@"} & set(requirement):
            sys.exit(f"only packages of the index can be installed, and not {requirement!r}")
    for pinned in pins:
        with tempfile.NamedTemporaryFile("w") as constraints:
            constraints.writelines(f"{name}=={number}\n" for name, number in pinned.items())
            constraints.flush()
            if download(target, f"--cache-dir={cache / 'pip'}", f"-c{constraints.name}", *wanted):
                return True
    return False


def install(target: Path, *arguments: str | Path) -> None:
    options = ["--no-index", "--no-deps", "--root-user-action=ignore", f"--target={target}"]
    if subprocess.run([*PIP, "install", *options, *arguments], check=False).returncode != 0:
        sys.exit("pip could not install the packages")
