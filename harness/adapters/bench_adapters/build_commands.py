"""The `fetch` and `build` of what the work needs besides the project's own build.

$BENCH_NEEDS says what that is. The project's build is at $BENCH_LIBRARY, and the candidate's files
are at $BENCH_CANDIDATE, for `fetch` alone.
"""

import json
import os
import platform
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import cargo_cache
from cargo_cache import deps

from . import python_build
from .benchmark_code import BenchmarkCode, laid_over, write_files
from .cargo_build import build_benches
from .cargo_targets import find_benches
from .pytest_files import files_in
from .requirements import name_in
from .work import KEPT_CHECKOUT

NEEDS = json.loads(os.environ["BENCH_NEEDS"])
# A side's own version of a package replaces the one that both would have had.
NEEDS["requirements"] = NEEDS["own_requirements"] + [
    one
    for one in NEEDS["requirements"]
    if name_in(one) not in map(name_in, NEEDS["own_requirements"])
]
CHECKOUT = Path.cwd()
LIBRARY = Path(os.environ["BENCH_LIBRARY"])
TARGETS: list[str] = NEEDS["cargo_benches"]
# The others are on the user's machine, and are mounted.
PYTEST_PATHS: list[str] = [path for path in NEEDS["pytest"] if not os.path.isabs(path)]
# The agent trusts a side that has this file no more than the candidate.
BORROWED = "borrowed"
# With this file in the build, the report says that each side ran its own.
OWN_BENCHMARKS = "own-benchmarks"


def workspace() -> Path | None:
    """The manifest that has the lock beside it, if Cargo is needed at all."""
    found = find_benches(CHECKOUT, TARGETS[0]) if TARGETS else []
    if not found:
        is_needed = TARGETS or "cargo" in NEEDS["build"] or NEEDS["installs"]
        return top if is_needed and (top := CHECKOUT / "Cargo.toml").is_file() else None
    # Benchmarks often have a workspace of their own.
    arguments = ["--workspace", "--message-format=plain", f"--manifest-path={found[0]}"]
    return Path(cargo_cache.cargo("locate-project", *arguments).strip())


def fetch_crates() -> list[str]:
    """For the side's own benchmarks and then for the candidate's, since either may be built."""
    packages = []
    if own := workspace():
        packages = cargo_cache.fetch_workspace(own, "-benches")
    if TARGETS and (deps() / BORROWED).is_dir():
        with suppress(SystemExit), laid_over(CHECKOUT, deps() / BORROWED):
            if theirs := workspace():
                packages = cargo_cache.fetch_workspace(theirs, "-benches")
    return [cargo_cache.rustc_version(), *cargo_cache.manifest_lines(packages)] if packages else []


def fetch() -> None:
    lines = []
    if PYTEST_PATHS or TARGETS:
        candidate = Path(os.environ["BENCH_CANDIDATE"]).resolve()
        code = BenchmarkCode.of(candidate, PYTEST_PATHS, TARGETS, whole=False)
        lines.append(f"benchmarks {code.digest()[:32]}")
        if NEEDS["is_release"]:
            code = BenchmarkCode.of(candidate, [], [], whole=True)
        write_files(deps() / BORROWED, code.changes_to(CHECKOUT))
    lines[:0] = [*fetch_crates(), f"python {platform.python_version()}"]
    wheels = python_build.fetch_wheels(NEEDS, CHECKOUT, LIBRARY, deps() / BORROWED)
    lines += [f"{name} {version}" for name, version in wheels.items()]
    if (NEEDS["build"] or NEEDS["installs"]) and shutil.which("cc"):
        lines.append(subprocess.check_output(["cc", "--version"], text=True).splitlines()[0])
    (deps() / "manifest").write_text("\n".join([*dict.fromkeys(lines), ""]))


def run(what: str, *command: str) -> None:
    if status := subprocess.run(command, check=False).returncode:
        sys.exit(f"{what} exited with status {status}.")


def build_work(out: Path, must_collect: bool, borrowed: set[Path]) -> None:
    if (deps() / "Cargo.lock").is_file() and (manifest := workspace()):
        cargo_cache.prepare_offline(manifest)
    if NEEDS["build"]:
        run("the build command", "sh", "-c", NEEDS["build"])
    build_benches(CHECKOUT, out, TARGETS, NEEDS["cargo_features"], borrowed)
    if PYTEST_PATHS and must_collect:
        run("pytest", sys.executable, "-SP", "-m", "bench_adapters", "collect", *PYTEST_PATHS)


def build() -> None:
    out = Path(os.environ["BENCH_OUT"])
    # Debug information would take most of the time and the room, and changes no instruction.
    os.environ["CARGO_PROFILE_BENCH_DEBUG"] = "false"
    if not TARGETS:
        # A command expects what Cargo has built in the checkout's own target/.
        del os.environ["CARGO_TARGET_DIR"]
    if (LIBRARY / KEPT_CHECKOUT).is_dir():
        run("cp", "cp", "-a", "--remove-destination", f"{LIBRARY / KEPT_CHECKOUT}/.", ".")
    python_build.install(NEEDS, CHECKOUT, LIBRARY, out)

    is_borrowed = (deps() / BORROWED).is_dir()
    borrowed = {CHECKOUT / f.relative_to(deps() / BORROWED) for f in files_in(deps() / BORROWED)}
    try:
        with laid_over(CHECKOUT, deps() / BORROWED):
            build_work(out, is_borrowed and not NEEDS["is_release"], borrowed)
    except SystemExit:
        if not is_borrowed:
            raise
        build_work(out, must_collect=False, borrowed=set())
        (out / OWN_BENCHMARKS).touch()
    run("cp", "cp", "-a", ".", str(out / KEPT_CHECKOUT))
