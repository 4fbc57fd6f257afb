"""Finds a Cargo benchmark's package, and tells its own files from the code under test."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import git_sources

Manifest = dict[str, Any]
BENCHMARKS_FOLDER = re.compile(r"(.*[_-])?bench(es|marks?|marking)?([_-].*)?|perf|tests?")


def packages_in(root: Path) -> list[tuple[Path, Manifest]]:
    """Each one's manifest and what that says, with the outermost first."""
    found = [
        (file, settings)
        for file, settings in git_sources.manifests(root)
        if "package" in settings and not file.is_relative_to(root / git_sources.SENT)
    ]
    return sorted(found, key=lambda package: len(package[0].parts))


def find_benches(root: Path, target: str) -> list[Path]:
    """The manifests of the packages that have a target of that name."""
    found = []
    for manifest, settings in packages_in(root):
        usual = [f"benches/{target}.rs", f"benches/{target}/main.rs"]
        is_named = any(bench.get("name") == target for bench in settings.get("bench", []))
        if is_named or any((manifest.parent / path).is_file() for path in usual):
            found.append(manifest)
    return found


def dependencies(settings: Manifest, kinds: tuple[str, ...]) -> Iterator[str]:
    for table in [settings, *settings.get("target", {}).values()]:
        for kind in kinds:
            for key, wanted in table.get(kind, {}).items():
                yield wanted.get("package", key) if isinstance(wanted, dict) else key


def holds_only_benchmarks(root: Path, manifest: Path) -> bool:
    """Its folder says so, it uses another package of the repository, and none is built on it."""
    if manifest.parent == root or not BENCHMARKS_FOLDER.fullmatch(manifest.parent.name.lower()):
        return False
    others = dict(packages_in(root))
    own = others.pop(manifest)
    names = {other["package"].get("name") for other in others.values()}
    used = {name for other in others.values() for name in dependencies(other, ("dependencies",))}
    uses_another = not names.isdisjoint(dependencies(own, ("dependencies", "dev-dependencies")))
    return uses_another and own["package"].get("name") not in used
