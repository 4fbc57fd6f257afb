"""Lays out the harness as a Cargo project that depends on the delta-rs under test.

Cargo runs in that project, never in the checkout, so the commit's `.cargo/config.toml` and
`rust-toolchain.toml` are not read.
"""

import shutil
import sys
from pathlib import Path
from typing import Any

from cargo_cache import read_toml, toml_lines

HARNESS = Path(__file__).parent


def _lay_out(project: Path, dependencies: dict[str, Any], patches: dict[str, Any]) -> None:
    # Plain copies get new modification times, so Cargo can't take them for built.
    shutil.rmtree(project, ignore_errors=True)
    shutil.copytree(HARNESS / "src", project / "src", copy_function=shutil.copyfile)
    shutil.copyfile(HARNESS / "build.rs", project / "build.rs")
    dependencies["deltalake"]["features"] = ["azure", "datafusion", "gcs", "s3"]
    manifest = [(HARNESS / "Cargo.toml").read_text(), *toml_lines(dependencies)]
    manifest += ["[patch]\n", *toml_lines(patches)]
    (project / "Cargo.toml").write_text("".join(manifest))


def for_checkout(project: Path, checkout: Path) -> None:
    for crate in ("crates/deltalake", "crates/core"):
        if not (checkout / crate / "Cargo.toml").is_file():
            sys.exit(f"this commit has no {crate}/Cargo.toml: is the repository delta-rs?")
    # Cargo reads [patch] from the root project only, so carry the workspace's over.
    patches = read_toml(checkout / "Cargo.toml").get("patch", {})
    for source in patches.values():
        for patch in source.values():
            if "path" in patch:
                patch["path"] = str(checkout / patch["path"])
    # Whatever asks for the published core must get the commit's.
    patches.setdefault("crates-io", {})["deltalake-core"] = {"path": str(checkout / "crates/core")}
    _lay_out(project, {"deltalake": {"path": str(checkout / "crates/deltalake")}}, patches)


def for_release(project: Path, version: str, core_version: str) -> None:
    # The facade alone would accept any later patch release of the core.
    dependencies = {
        "deltalake": {"version": f"={version}"},
        "deltalake-core": {"version": f"={core_version}", "default-features": False},
    }
    _lay_out(project, dependencies, {})


def add_jemalloc(project: Path) -> None:
    """With the features that the wheels have. No other build needs to fetch or compile it."""
    manifest = read_toml(project / "Cargo.toml")
    features = ["disable_initial_exec_tls", "background_threads"]
    manifest["dependencies"]["tikv-jemallocator"] = {"version": "0.7", "features": features}
    manifest["features"] = {"default": ["jemalloc"], "jemalloc": []}
    (project / "Cargo.toml").write_text("".join(toml_lines(manifest)))
