"""The `resolve`, `fetch` and `build` steps for `pypi:X` (configs/projects/delta-rs.yaml)."""

import compileall
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-input"]
# A source distribution would run its own code while the network is up.
WHEELS_ONLY = "--only-binary=:all:"
OLDEST_SUPPORTED = (0, 24)


def folder(variable: str) -> Path:
    return Path(os.environ[variable])


def download(target: Path, *arguments: str) -> bool:
    command = [*PIP, "download", WHEELS_ONLY, "--progress-bar=off", f"--dest={target}", *arguments]
    return subprocess.run(command, stdout=sys.stderr, check=False).returncode == 0


def library_digest(wheels: Path) -> str:
    (wheel,) = wheels.glob("deltalake-*.whl")
    return "sha256:" + hashlib.sha256(wheel.read_bytes()).hexdigest()


def dependencies(wheels: Path) -> dict[str, str]:
    versions = dict(wheel.name.split("-")[:2] for wheel in sorted(wheels.glob("*.whl")))
    del versions["deltalake"]
    return versions


def resolve() -> None:
    """Prints the version with its wheel's digest or, if there is none, the known versions."""
    version = os.environ["BENCH_VERSION"]
    command = [*PIP, "index", "versions", WHEELS_ONLY, "deltalake"]
    listing = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    found = re.search(r"Available versions: (.*)", listing)
    if found is None:
        sys.exit("pip could not list the releases of deltalake")
    with tempfile.TemporaryDirectory() as temporary:
        # The listing lacks yanked releases, which an exact pin still reaches.
        if download(Path(temporary), "--no-deps", f"deltalake==={version}"):
            print(version, library_digest(Path(temporary)))
        elif version in found[1].split(", "):
            sys.exit(f"pip could not download deltalake {version}")
        else:
            print(*found[1].split(", "), sep="\n")


def fetch() -> None:
    version = os.environ["BENCH_VERSION"]
    if tuple(map(int, re.findall(r"\d+", version)[:2])) < OLDEST_SUPPORTED:
        sys.exit(f"the Python harness needs deltalake 0.24 or later, not {version}")
    wheels = folder("BENCH_DEPS") / "wheels"
    wanted = [f"--cache-dir={folder('BENCH_CACHE') / 'pip'}", f"deltalake=={version}", "pyarrow"]

    # Hold all of the base's versions if this release allows it, and else at least pyarrow's.
    pins: list[dict[str, str]] = [{}]
    if "BENCH_BASE_DEPS" in os.environ and (folder("BENCH_BASE_DEPS") / "wheels").is_dir():
        base = dependencies(folder("BENCH_BASE_DEPS") / "wheels")
        pins = [base, {"pyarrow": base["pyarrow"]}]
    for pinned in pins:
        with tempfile.NamedTemporaryFile("w") as constraints:
            constraints.writelines(f"{name}=={number}\n" for name, number in pinned.items())
            constraints.flush()
            if download(wheels, f"--constraint={constraints.name}", *wanted):
                break
    else:
        sys.exit(f"pip could not download deltalake {version} with its dependencies")

    if library_digest(wheels) != os.environ["BENCH_DIGEST"]:
        sys.exit(f"the wheel of deltalake {version} is not the file that the job was pinned to")
    manifest = {"python": platform.python_version(), **dependencies(wheels)}
    lines = (f"{name} {number}\n" for name, number in manifest.items())
    (folder("BENCH_DEPS") / "manifest").write_text("".join(lines))


def build() -> None:
    out = folder("BENCH_OUT")
    wheels = sorted(map(str, (folder("BENCH_DEPS") / "wheels").glob("*.whl")))
    install = ["install", "--no-index", "--no-deps", "--root-user-action=ignore", f"--target={out}"]
    if subprocess.run([*PIP, *install, *wheels], check=False).returncode != 0:
        sys.exit("pip could not install the wheels")
    shutil.copytree(Path(__file__).parent / "delta_harness", out / "delta_harness")
    compileall.compile_dir(out / "delta_harness", quiet=1)


if __name__ == "__main__":
    {"resolve": resolve, "fetch": fetch, "build": build}[sys.argv[1]]()
