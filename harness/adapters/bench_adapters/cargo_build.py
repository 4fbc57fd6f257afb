"""Builds the `--cargo-bench` targets, and checks that they hold this side's own code."""

import json
import mmap
import re
import shutil
import sys
from collections import Counter
from functools import cache
from pathlib import Path
from typing import Any

from cargo_cache import TARGET, cargo

from .cargo_targets import find_benches, holds_only_benchmarks, packages_in

Record = dict[str, Any]
LIBRARY_KINDS = {"lib", "rlib", "dylib", "cdylib", "staticlib", "proc-macro"}


class Package:
    """As Cargo describes it."""

    def __init__(self, manifest: Path) -> None:
        self.folder = manifest.parent
        described = json.loads(
            cargo("metadata", "--no-deps", "--format-version=1", cwd=self.folder)
        )
        self.workspace = Path(described["workspace_root"])
        self.members = {Path(member["manifest_path"]): member for member in described["packages"]}
        self._own = self.members[manifest]
        self.name: str = self._own["name"]
        self.dependencies = {dependency["name"] for dependency in self._own["dependencies"]}

    def has_feature(self, feature: str) -> bool:
        owner, _, name = feature.rpartition("/")
        if owner and owner != self.name:
            return any(owner == (d["rename"] or d["name"]) for d in self._own["dependencies"])
        return name in self._own["features"]

    def build(self, targets: list[str], features: list[str]) -> list[Record]:
        """Gives Cargo's record of each crate that went into the targets."""
        wanted = [feature for feature in features if self.has_feature(feature)]
        for target in self._own["targets"]:
            if target["name"] in targets and "bench" in target["kind"]:
                wanted += target.get("required-features", [])
        printed = cargo(
            "bench",
            "--no-run",
            "--message-format=json-render-diagnostics",
            f"--package={self._own['id']}",
            *(f"--bench={target}" for target in targets),
            *(f"--features={feature}" for feature in wanted),
            cwd=self.folder,
        )
        messages = (json.loads(line) for line in printed.splitlines() if line.startswith("{"))
        return [message for message in messages if message.get("reason") == "compiler-artifact"]


def name_and_version(crate: Record) -> tuple[str, str]:
    """An id ends in `#NAME@VERSION`, or in `/NAME#VERSION`."""
    place, _, end = crate["package_id"].rpartition("#")
    name, _, version = end.rpartition("@")
    return name or place.partition("?")[0].rpartition("/")[2], version


def published_stand_in(checkout: Path, package: Package, libraries: list[Record]) -> str | None:
    """A library of the repository that the benchmarks take from somewhere else."""
    names = {settings["package"].get("name") for _, settings in packages_in(checkout)}
    own = {
        name_and_version(library)[0]
        for library in libraries
        if Path(library["manifest_path"]).is_relative_to(checkout)
    }
    for name, version in map(name_and_version, libraries):
        # A framework may well use the published copy for itself.
        if name in names - own and (name in package.dependencies or not own):
            return f"{name} {version}"
    return None


def sources_of(library: Record, workspace: Path) -> set[Path]:
    """All that rustc has read for it, which it lists beside what it writes."""
    for file in map(Path, library["filenames"]):
        for stem in (file.stem.removeprefix("lib"), file.stem):
            if (listed := file.with_name(f"{stem}.d")).is_file():
                words = re.findall(r"(?:\\ |\S)+", listed.read_text().partition("\n")[0])
                return {(workspace / word.replace("\\ ", " ")).resolve() for word in words[1:]}
    sys.exit(f"rustc has not listed the sources of {library['target']['name']}.")


def refuse_borrowed_sources(
    checkout: Path, package: Package, libraries: list[Record], borrowed: set[Path]
) -> None:
    for library in libraries:
        manifest = Path(library["manifest_path"])
        if not manifest.is_relative_to(checkout) or holds_only_benchmarks(checkout, manifest):
            continue
        if shared := sources_of(library, package.workspace) & borrowed:
            why = f"{min(shared).relative_to(checkout)} is also part of {library['target']['name']}"
            print(f"The candidate's benchmarks can't be used here: {why}.", file=sys.stderr)
            raise SystemExit(1)


def framework_of(program: Path, crates: list[Record]) -> Record:
    """A package may have both frameworks, so the program's own flags tell which one it runs."""
    versions = dict(map(name_and_version, crates))
    with program.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as content:
        for helper in (crate for crate in crates if "bin" in crate["target"]["kind"]):
            if content.find(helper["executable"].encode()) >= 0:
                variable = f"CARGO_BIN_EXE_{helper['target']['name']}"
                return {"refusal": f"it starts {variable}. Time that with --build and --command."}
        if content.find(bytes(TARGET / "tmp")) >= 0:
            return {"refusal": "it writes in CARGO_TARGET_TMPDIR. Use std::env::temp_dir()."}
        for framework, flag in [("divan", b"DIVAN_SAMPLE_COUNT"), ("criterion", b"save-baseline")]:
            if any(framework in name for name in versions) and content.find(flag) >= 0:
                return {"framework": framework, "version": versions.get(framework)}
    return {
        "refusal": "its main() is not that of criterion or divan, or does not pass them its "
        "arguments. Check that the target has `harness = false`. #[bench] and other frameworks "
        "can be timed with --build and --command."
    }


def targets_by_package(checkout: Path, targets: list[str]) -> dict[Package, list[str]]:
    """As `cargo bench --workspace` does, it takes a target from every member that has it."""
    by_manifest: dict[Path, list[str]] = {}
    describe = cache(Package)
    for target in targets:
        found = find_benches(checkout, target)  # Empty if only the candidate has it.
        for manifest in found:
            if manifest in describe(found[0]).members:
                by_manifest.setdefault(manifest, []).append(target)
    return {describe(manifest): names for manifest, names in by_manifest.items()}


def build_benches(
    checkout: Path, out: Path, targets: list[str], features: list[str], borrowed: set[Path]
) -> None:
    """`borrowed` are the files of the checkout that now are the candidate's."""
    packages = targets_by_package(checkout, targets)
    counts = Counter(name for names in packages.values() for name in names)
    for feature in features:
        if len(counts) == len(targets) and not any(p.has_feature(feature) for p in packages):
            sys.exit(f"the package of {targets[0]} has no feature {feature}. Check --features.")

    built = []
    for package, names in packages.items():
        crates = package.build(names, features)
        libraries = [crate for crate in crates if LIBRARY_KINDS & set(crate["target"]["kind"])]
        if borrowed:
            refuse_borrowed_sources(checkout, package, libraries, borrowed)
        stand_in = published_stand_in(checkout, package, libraries)
        for crate in (crate for crate in crates if "bench" in crate["target"]["kind"]):
            name = crate["target"]["name"]
            owner = f"{package.name}/" if counts[name] > 1 else ""
            program = out / "benches" / owner / name
            program.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(crate["executable"], program)
            folder = str(package.folder.relative_to(checkout))
            facts = {"name": name, "owner": owner, "folder": folder, "stand_in": stand_in}
            built.append({**facts, **framework_of(program, crates)})
    (out / "benches.json").write_text(json.dumps(built))
