"""Finds the benchmarks' own files in the candidate, and lays them over a side's checkout.

None of the code under test may come along, or the sides would differ in less than the change.
"""

import hashlib
import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cargo_cache import read_toml, toml_lines

from .cargo_targets import find_benches, holds_only_benchmarks
from .pytest_files import files_in, pytest_files


def bench_files(root: Path, manifest: Path, target: str) -> list[Path]:
    package = manifest.parent
    if holds_only_benchmarks(root, manifest):
        return [file for file in files_in(package) if file.name != "Cargo.lock"]
    named = [bench for bench in read_toml(manifest).get("bench", []) if bench.get("name") == target]
    own = [(package / bench["path"]).resolve() for bench in named if "path" in bench]
    return [*files_in(package / "benches"), *(file for file in own if file.is_relative_to(root))]


class BenchmarkCode:
    def __init__(self) -> None:
        self.files: dict[str, bytes] = {}
        # By a manifest's path, the tables that the benchmarks need in it.
        self.additions: dict[str, dict[str, Any]] = {}

    @staticmethod
    def of(root: Path, pytest_paths: list[str], targets: list[str], whole: bool) -> "BenchmarkCode":
        """`whole` takes all files, for a side that has no checkout of its own."""
        code = BenchmarkCode()
        files = files_in(root) if whole else []
        for path in pytest_paths:
            files += pytest_files(root, path)
        for target in targets:
            if not (manifests := find_benches(root, target)):
                raise SystemExit(f"the candidate has no Cargo benchmark named {target}.")
            for manifest in manifests:
                files += bench_files(root, manifest, target)
                if manifest not in files:
                    settings = read_toml(manifest)
                    keys = [key for key in ("bench", "dev-dependencies") if key in settings]
                    code.additions[str(manifest.relative_to(root))] = {k: settings[k] for k in keys}
        code.files = {str(file.relative_to(root)): file.read_bytes() for file in files}
        return code

    def digest(self) -> str:
        files = {name: hashlib.sha256(content).hexdigest() for name, content in self.files.items()}
        return hashlib.sha256(
            json.dumps([files, self.additions], sort_keys=True).encode()
        ).hexdigest()

    def changes_to(self, checkout: Path) -> dict[str, bytes]:
        """The files that must be written there."""
        wanted = dict(self.files)
        for name, tables in self.additions.items():
            settings = read_toml(checkout / name)
            merged = {**settings, **tables}
            # A dependency that the side has stays at its version, which may be the change.
            if added := tables.get("dev-dependencies"):
                merged["dev-dependencies"] = {**added, **settings.get("dev-dependencies", {})}
            if settings and merged != settings:
                wanted[name] = "".join(toml_lines(merged)).encode()
        return {
            name: content
            for name, content in wanted.items()
            if not (checkout / name).is_file() or (checkout / name).read_bytes() != content
        }


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)


@contextmanager
def laid_over(checkout: Path, overlay: Path) -> Iterator[None]:
    """The checkout has the overlay's files, and keeps them unless the block fails."""
    names = [file.relative_to(overlay) for file in files_in(overlay)]
    own = {
        str(name): (checkout / name).read_bytes() for name in names if (checkout / name).is_file()
    }
    new_folders = {f for name in names for f in name.parents if not (checkout / f).exists()}
    write_files(checkout, {str(name): (overlay / name).read_bytes() for name in names})
    try:
        yield
    except SystemExit:
        for name in names:
            if str(name) not in own:
                (checkout / name).unlink()
        for folder in new_folders:
            shutil.rmtree(checkout / folder, ignore_errors=True)
        write_files(checkout, own)
        raise
