"""The `fetch` and `build` of what the work needs besides the project's own build.

$BENCH_NEEDS says what that is. The project's build is at $BENCH_LIBRARY, and the candidate's files
are at $BENCH_CANDIDATE, for `fetch` alone.
"""

import json
import os
import platform
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import cargo_cache
import wheel_files
from cargo_cache import deps, read_toml

from .benchmark_code import BenchmarkCode, files_in, laid_over, write_files
from .cargo_build import build_benches
from .cargo_targets import find_benches
from .work import KEPT_CHECKOUT

NEEDS = json.loads(os.environ["BENCH_NEEDS"])
CHECKOUT = Path.cwd()
LIBRARY = Path(os.environ["BENCH_LIBRARY"])
TARGETS: list[str] = NEEDS["cargo_benches"]
# The others are on the user's machine, and are mounted.
PYTEST_PATHS: list[str] = [path for path in NEEDS["pytest"] if not os.path.isabs(path)]
PYTEST = ["pytest>=8", "pytest-benchmark>=4,<6"]
TEST_GROUPS = ["test", "tests", "testing", "bench", "benchmark", "benchmarks"]
# The agent trusts a side that has this file no more than the candidate.
BORROWED = "borrowed"
# With this file in the build, the report says that each side ran its own.
OWN_BENCHMARKS = "own-benchmarks"


def has_python_package() -> bool:
    return "project" in read_toml(CHECKOUT / "pyproject.toml") or (CHECKOUT / "setup.py").is_file()


def workspace() -> Path | None:
    """The manifest that has the lock beside it, if Cargo is needed at all."""
    found = find_benches(CHECKOUT, TARGETS[0]) if TARGETS else []
    if not found:
        is_needed = TARGETS or "cargo" in NEEDS["build"] or NEEDS["installs"]
        return top if is_needed and (top := CHECKOUT / "Cargo.toml").is_file() else None
    # Benchmarks often have a workspace of their own.
    arguments = ["--workspace", "--message-format=plain", f"--manifest-path={found[0]}"]
    return Path(cargo_cache.cargo("locate-project", *arguments).strip())


def project_requirements() -> list[str]:
    settings = read_toml(CHECKOUT / "pyproject.toml")
    project = settings.get("project", {})
    wanted = list(project.get("dependencies", []))
    for groups in (project.get("optional-dependencies", {}), settings.get("dependency-groups", {})):
        wanted += [one for name in TEST_GROUPS for one in groups.get(name, []) if NEEDS["pytest"]]
    if (listed := CHECKOUT / "requirements.txt").is_file():
        wanted += [
            line.partition("#")[0].strip() for line in listed.read_text("utf-8-sig").splitlines()
        ]
    own = wheel_files.plain_name(project.get("name", ""))
    return [
        one for one in wanted if isinstance(one, str) and one[:1].isalnum() and name_in(one) != own
    ]


def name_in(requirement: str) -> str:
    return wheel_files.plain_name(re.split(r"[^\w.-]", requirement.strip())[0])


def fetch_wheels() -> dict[str, str]:
    named = {name_in(requirement) for requirement in NEEDS["requirements"]}
    installed = wheel_files.versions_in(LIBRARY, "*.dist-info")
    if "deltalake" in named & installed.keys():
        sys.exit("--with can't name deltalake, which is what the two refs choose.")
    wanted = [*NEEDS["requirements"], *(PYTEST if NEEDS["pytest"] else [])]
    if NEEDS["installs"]:
        wanted += project_requirements()
        if has_python_package() and not NEEDS["build"]:
            system = read_toml(CHECKOUT / "pyproject.toml").get("build-system", {})
            tools = system.get("requires", ["setuptools", "wheel"])
            if tools and not wheel_files.download_pinned(
                deps() / "tools", cargo_cache.CACHE, tools, [{}]
            ):
                sys.exit("pip could not download the project's build requirements.")
    if not wanted:
        return {}

    wheels = deps() / "wheels"
    # The project's build keeps its own packages, unless the user has named one.
    kept = {name: version for name, version in installed.items() if name not in named}
    held = {name: version for name, version in kept.items() if name != "deltalake"}
    base = wheel_files.versions_in(Path(os.environ.get("BENCH_BASE_DEPS", wheels)) / "wheels")
    pins = [{**base, **held}, {**{name: base[name] for name in named & base.keys()}, **held}]
    if not wheel_files.download_pinned(wheels, cargo_cache.CACHE, wanted, pins):
        sys.exit(
            f"pip could not download wheels of {', '.join(wanted)}. Check the names and versions."
        )
    for wheel in wheels.glob("*.whl"):
        if wheel_files.plain_name(wheel.name.split("-")[0]) in kept:
            wheel.unlink()
    return wheel_files.versions_in(wheels)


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
    lines += [f"{name} {version}" for name, version in fetch_wheels().items()]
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
    if wheels := sorted(deps().glob("wheels/*.whl")):
        wheel_files.install(out / "site", *wheels)
    os.environ["PYTHONPATH"] += f":{out / 'site'}"
    if NEEDS["installs"] and has_python_package() and not NEEDS["build"]:
        if (deps() / "Cargo.lock").is_file():
            cargo_cache.prepare_offline(CHECKOUT / "Cargo.toml")
        wheel_files.install(out / "site", f"--find-links={deps() / 'tools'}", CHECKOUT)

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
