#!/usr/bin/python3
"""Optimised Rust builds from an empty cache, and a slowdown planted in merge.

Lays out a git repository like delta-rs from its published crates, slows merge down on a branch,
and compares the two. Then it repeats the comparison, and compares the release with main.
"""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from measuring import ROOT, Targets, compare, compared_cases, git

VERSION = "1.1.2"
MERGE_STARTS = "    let exec_start = Instant::now();\n"
SLOWDOWN = "    std::thread::sleep(std::time::Duration::from_millis(10));\n"


def published_crates(folder: Path) -> dict[str, Path]:
    """Has Cargo unpack the two crates, and gives their folders."""
    (folder / "src").mkdir(parents=True)
    (folder / "src/lib.rs").touch()
    (folder / "Cargo.toml").write_text(
        '[package]\nname = "download"\nedition = "2021"\n[dependencies]\n'
        f'deltalake = "={VERSION}"\ndeltalake-core = "={VERSION}"\n'
    )
    toolchain = subprocess.check_output(ROOT / "harness/rust/toolchain", text=True).strip()
    environment = {**os.environ, "PATH": f"{toolchain}/bin:{os.environ['PATH']}"}
    command = ["cargo", "metadata", "--quiet", "--format-version=1"]
    packages = json.loads(subprocess.check_output(command, cwd=folder, env=environment))["packages"]
    return {package["name"]: Path(package["manifest_path"]).parent for package in packages}


def make_repository(repository: Path) -> None:
    with tempfile.TemporaryDirectory() as download:
        crates = published_crates(Path(download))
    shutil.copytree(crates["deltalake"], repository / "crates/deltalake")
    shutil.copytree(crates["deltalake-core"], repository / "crates/core")
    (repository / "Cargo.toml").write_text('[workspace]\nmembers = ["crates/*"]\nresolver = "3"\n')
    facade = repository / "crates/deltalake/Cargo.toml"
    core = "[dependencies.deltalake-core]\n"
    facade.write_text(facade.read_text().replace(core, core + 'path = "../core"\n'))
    git(repository, "init", "--quiet", "--initial-branch=main")
    git(repository, "add", "--all")
    git(repository, "commit", "--quiet", f"--message=delta-rs {VERSION}")

    git(repository, "switch", "--quiet", "--create", "feature/x")
    merge = repository / "crates/core/src/operations/merge/mod.rs"
    before, after = merge.read_text().split(MERGE_STARTS)
    merge.write_text(before + MERGE_STARTS + SLOWDOWN + after)
    git(repository, "commit", "--quiet", "--all", "--message=Slow merge down")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder for the repository and the caches")
    folder = parser.parse_args().folder.resolve()
    folder.mkdir()
    home, repository = folder / "home", folder / "delta-rs"
    make_repository(repository)
    targets = Targets()

    first = compare(home, "main", "feature/x", "--repo", repository)
    print(first.report["summary"])
    base, candidate = (first.report[side]["build"]["seconds"] for side in ("base", "candidate"))
    print(f"The base took {base:.0f} s to build, and the candidate {candidate:.0f} s.")
    targets.at_most("second build", 100 * candidate / base, 33.3, "% of the first")
    cases = first.report["cases"]
    merges = {case["case"] for case in cases if case["suite"] == "merge_dml"}
    regressed = {case["case"] for case in cases if case["regression"]}
    targets.holds(
        "the merge cases are worse, and no other is", bool(merges) and regressed == merges
    )
    targets.agent_memory(first)

    one_pair = ["--repo", repository, "--case=read_full_scan_narrow", "--max-pairs=1"]
    again = compare(home, "main", "feature/x", *one_pair)
    compared_cases(again.report)
    cached = all(again.report[side]["build"]["cached"] for side in ("base", "candidate"))
    targets.holds("a repeated comparison builds nothing", cached)
    targets.at_most("that whole command, with one pair", again.seconds, 3, "s")

    crates = compare(home, f"crate:{VERSION}", "main", "metadata", "--repo", repository)
    print(crates.report["summary"])
    statuses = {case["status"] for case in crates.report["cases"]}
    targets.holds("crate: refs are compared", statuses == {"compared"})
    targets.exit()


if __name__ == "__main__":
    main()
