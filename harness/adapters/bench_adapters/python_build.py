"""Downloads and installs the Python packages of the work, and the project itself."""

import os
import re
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cargo_cache
import wheel_files
from cargo_cache import deps, read_toml

from .own_code import OWN, SITE, names_under_test
from .pytest_files import files_in, pytest_files
from .requirements import Project, first_of_each, name_in

Needs = dict[str, Any]
FRAMEWORKS = {"pytest_benchmark": "pytest-benchmark>=4,<6", "pytest_codspeed": "pytest-codspeed"}


def is_installed_by_pip(needs: Needs, checkout: Path) -> bool:
    declares_package = {"project", "build-system"} & read_toml(checkout / "pyproject.toml").keys()
    has_package = bool(declares_package) or (checkout / "setup.py").is_file()
    return needs["installs"] and has_package and not needs["build"]


def frameworks(needs: Needs, declared: list[str], candidate: Path | None) -> list[str]:
    """pytest, and the plugin for benchmarks that the project names, or that its tests or CI do."""
    names = set(map(name_in, declared)) & FRAMEWORKS.keys()
    if candidate and "pytest_codspeed" not in names:
        paths = [path for path in needs["pytest"] if not os.path.isabs(path)]
        files = [file for path in paths for file in pytest_files(candidate, path)]
        files += files_in(candidate / ".github/workflows")
        texts = (file.read_bytes() for file in files if file.suffix in (".py", ".yml", ".yaml"))
        if any(re.search(rb"pytest.codspeed|codspeed_benchmark|--codspeed", t) for t in texts):
            names = set(FRAMEWORKS)
    return ["pytest>=7", *(FRAMEWORKS[name] for name in sorted(names or ["pytest_benchmark"]))]


def those_that_fit(have: list[str], more: list[str], fit: Callable[[list[str]], bool]) -> list[str]:
    if not more or fit([*have, *more]):
        return more
    if len(more) == 1:
        print(f"{more[0]} is left out: it has no wheel that fits the rest.", file=sys.stderr)
        return []
    first = those_that_fit(have, more[: len(more) // 2], fit)
    return [*first, *those_that_fit([*have, *first], more[len(more) // 2 :], fit)]


def download(wanted: list[str], optional: list[str], pins: list[dict[str, str]]) -> None:
    def into(folder: Path, requirements: list[str]) -> bool:
        return wheel_files.download_pinned(folder, cargo_cache.CACHE, requirements, pins)

    def fit(requirements: list[str]) -> bool:
        with tempfile.TemporaryDirectory(dir=deps()) as folder:
            return into(Path(folder), requirements)

    if into(deps() / "wheels", [*wanted, *optional]):
        return
    # The benchmarks seldom need all that the other tests do.
    if not optional or not fit(wanted):
        sys.exit(
            f"pip could not download wheels of {', '.join(wanted)}. Check the names and versions."
        )
    download([*wanted, *those_that_fit(wanted, optional, fit)], [], pins)


def fetch_build_tools(checkout: Path) -> None:
    system = read_toml(checkout / "pyproject.toml").get("build-system", {})
    tools = system.get("requires", ["setuptools", "wheel"])
    if tools and not wheel_files.download_pinned(deps() / "tools", cargo_cache.CACHE, tools, [{}]):
        sys.exit("pip could not download the project's build requirements.")


def fetch_wheels(needs: Needs, checkout: Path, library: Path, borrowed: Path) -> dict[str, str]:
    """Makes the folder `borrowed` if the candidate's benchmarks have added a package."""
    named = set(map(name_in, needs["requirements"]))
    installed = wheel_files.versions_in(library, "*.dist-info")
    project = Project(checkout) if needs["installs"] else None
    own = {"deltalake"} & installed.keys() | ({project.name} if project else set())
    if chosen := named & own:
        sys.exit(f"--with can't name {min(chosen)}, which is what the two refs choose.")
    if is_installed_by_pip(needs, checkout):
        fetch_build_tools(checkout)

    candidate = Path(folder).resolve() if (folder := os.environ.get("BENCH_CANDIDATE")) else None
    needed = project.needs() if project else []
    for_tests = project.needs_for_tests() if project and needs["pytest"] else []
    if project and needs["pytest"] and candidate:
        known = set(map(name_in, [*needed, *for_tests]))
        if added := [
            one for one in Project(candidate).needs_for_tests() if name_in(one) not in known
        ]:
            for_tests += added
            borrowed.mkdir(exist_ok=True)
    # What the user has named replaces what the project has.
    wanted = [*needs["requirements"], *(one for one in needed if name_in(one) not in named)]
    if needs["pytest"]:
        wanted += frameworks(needs, [*wanted, *for_tests], candidate)
    if not wanted:
        return {}

    wheels = deps() / "wheels"
    # The project's build keeps its own packages, unless the user has named one.
    kept = {name: version for name, version in installed.items() if name not in named}
    held = {name: version for name, version in kept.items() if name not in own}
    base = wheel_files.versions_in(Path(os.environ.get("BENCH_BASE_DEPS", wheels)) / "wheels")
    for apart in map(name_in, [*needs["own_requirements"], *needs["others_requirements"]]):
        base.pop(apart, None)
    pins = [{**base, **held}, {**{name: base[name] for name in named & base.keys()}, **held}]
    optional = first_of_each(one for one in for_tests if name_in(one) not in named)
    download(wanted, optional, pins if pins[0] != pins[1] else pins[:1])
    for wheel in wheels.glob("*.whl"):
        if wheel_files.plain_name(wheel.name.split("-")[0]) in kept.keys() | own:
            wheel.unlink()
    return wheel_files.versions_in(wheels)


def has_module(wheel: Path, names: set[str]) -> bool:
    with zipfile.ZipFile(wheel) as archive:
        files = set(archive.namelist())
    return any({f"{name}.py", f"{name}/__init__.py"} & files for name in names)


def install(needs: Needs, checkout: Path, library: Path, out: Path) -> None:
    if is_installed_by_pip(needs, checkout):
        if (deps() / "Cargo.lock").is_file():
            cargo_cache.prepare_offline(checkout / "Cargo.toml")
        wheel_files.install(out / OWN, f"--find-links={deps() / 'tools'}", checkout)
    names = names_under_test(library, out, checkout)
    wheels = []
    for wheel in sorted(deps().glob("wheels/*.whl")):
        name = wheel_files.plain_name(wheel.name.split("-")[0])
        # Another package may need the project, as pytest needs pluggy. It gets this side's.
        if not has_module(wheel, names):
            wheels.append(wheel)
        elif name in map(name_in, needs["requirements"]):
            sys.exit(f"--with can't name {name}, which would replace code of the repository.")
    if wheels:
        wheel_files.install(out / SITE, *wheels)
