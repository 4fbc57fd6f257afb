"""One side's other dependencies, which the controller sends with the sources (docs/projects.md)."""

import os
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import git_sources
from git_sources import Table

SENT = ".patches"


def sent(name: str) -> list[list[str]]:
    """The words on each line of that file."""
    file = Path(os.environ["BENCH_SRC"], SENT, name)
    return [line.split() for line in file.read_text().splitlines()] if file.is_file() else []


def listed(kind: str) -> dict[str, str]:
    """The crates that are patched with a `folder` or a `version`, and which one."""
    return {crate: source for crate, its_kind, source in sent("list") if its_kind == kind}


def needs_of(manifest: Table, renamed: dict[str, str]) -> Iterator[str]:
    for table in (manifest, *manifest.get("target", {}).values()):
        for key, need in (
            table.get("dependencies", {}) | table.get("build-dependencies", {})
        ).items():
            is_local = isinstance(need, dict) and ("path" in need or "workspace" in need)
            if is_local:
                yield need.get("package", renamed.get(key, key))


def crates_in(folder: Path, crate: str) -> dict[str, Path]:
    """The crate, and those of its workspace that it needs, which must not exist twice."""
    found: dict[str, tuple[Path, Table]] = {}
    renamed = {}
    for file, table in git_sources.manifests(folder):
        found.setdefault(table.get("package", {}).get("name", ""), (file.parent, table))
        for key, need in table.get("workspace", {}).get("dependencies", {}).items():
            renamed[key] = need.get("package", key) if isinstance(need, dict) else key
    if crate not in found:
        names = ", ".join(sorted(filter(None, found))[:20]) or "none"
        sys.exit(f"the patch of {crate} has no package of that name. Its packages are: {names}.")
    folders, waiting = {}, [crate]
    while waiting:
        if (name := waiting.pop()) in found and name not in folders:
            folders[name] = found[name][0]
            waiting += needs_of(found[name][1], renamed)
    return folders


def move_out(target: Path) -> dict[str, Path]:
    """Gives each patched crate's folder. In the checkout, it would join that workspace."""
    shutil.rmtree(target, ignore_errors=True)
    folders: dict[str, Path] = {}
    for crate, tree in listed("folder").items():
        if not (target / tree).exists():
            shutil.copytree(Path(os.environ["BENCH_SRC"], SENT, tree), target / tree, symlinks=True)
        folders |= crates_in(target / tree, crate)
    return folders


def lock_of_manifest(registry: str) -> Table | None:
    """A lock that has only the versions that an earlier build had. Cargo fills in the rest."""
    lines = (words for words in sent("manifest") if len(words) == 2 and words[1][0].isdigit())
    packages: list[dict[str, Any]] = [
        {"name": name, "version": version, "source": registry} for name, version in lines
    ]
    return {"version": 3, "package": packages} if packages else None


def manifest_lines(packages: list[Table]) -> Iterator[str]:
    """Ends the fetch if a patch has had no effect."""
    for crate, kind, source in sent("list"):
        locked = [package for package in packages if package["name"] == crate]
        if not locked:
            sys.exit(f"the build does not use {crate}, so its patch would have no effect.")
        if kind == "folder":
            used = [package["version"] for package in locked if "source" not in package]
            yield from (f"{crate} {version}" for version in used)
        else:
            used = [source] if any(package["version"] == source for package in locked) else []
        if not used:
            sys.exit(
                f"the patch of {crate} has a version that the build does not accept. "
                f"Start from its version {locked[-1]['version']}."
            )
        yield f"{crate} patched"
