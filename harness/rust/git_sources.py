"""Cargo's git dependencies, which the controller sends with the sources (docs/projects.md).

As a program, it lists those of the manifests under the working folder.
"""

import re
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

SENT = ".git-dependencies"
KINDS = ("branch", "tag", "rev")
Table = dict[str, Any]


def manifests(folder: Path) -> Iterator[tuple[Path, Table]]:
    """Cargo will tell of one that is broken, if it needs that one."""
    for file in sorted(folder.rglob("Cargo.toml")):
        try:
            yield file, tomllib.loads(file.read_text("utf-8-sig"))
        except (OSError, ValueError):
            continue


def git_dependencies(table: Table) -> Iterator[tuple[str, Table, str]]:
    """Each one's key, its table, and its source as "URL KIND NAME"."""
    for key, value in table.items():
        if isinstance(value, dict) and isinstance(value.get("git"), str):
            kind = next((kind for kind in KINDS if kind in value), "branch")
            yield key, value, f"{value['git']} {kind} {value.get(kind, 'HEAD')}"
        elif isinstance(value, dict):
            yield from git_dependencies(value)


def sent_commits(checkout: Path) -> dict[str, str]:
    """By their sources."""
    index = checkout / SENT / "list"
    text = index.read_text() if index.is_file() else ""
    return dict(re.findall(r"^(.+) ([0-9a-f]{40})$", text, re.MULTILINE))


def move_out(checkout: Path, target: Path) -> dict[tuple[str, str], Path]:
    """Gives each package's folder, by its source and its name.

    Within the checkout, Cargo would take them for members of its workspace.
    """
    shutil.rmtree(target, ignore_errors=True)
    packages = {}
    for source, commit in sent_commits(checkout).items():
        if not (target / commit).exists():
            shutil.copytree(checkout / SENT / commit, target / commit, symlinks=True)
        for file, table in manifests(target / commit):
            packages[source, table.get("package", {}).get("name")] = file.parent
    return packages


def point_at(
    packages: dict[tuple[str, str], Path], patched: dict[str, Path], manifest: Table
) -> bool:
    """Turns the manifest's git dependencies into paths. Gives whether it had any of those."""
    has_changed = False
    for key, dependency, source in git_dependencies(manifest):
        name = dependency.get("package", key)
        if folder := patched.get(name) or packages.get((source, name)):
            for word in ("git", *KINDS):
                dependency.pop(word, None)
            dependency["path"] = str(folder)
            has_changed = True
    return has_changed


if __name__ == "__main__":
    for _, document in manifests(Path()):
        print(*(source for _, _, source in git_dependencies(document)), sep="\n")
