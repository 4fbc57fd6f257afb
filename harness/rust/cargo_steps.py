"""The `resolve`, `fetch` and `build` commands for git refs and `crate:X`.

See configs/projects/delta-rs.yaml. `clippy` is a `build` that also lints the harness.
With `--unoptimised`, the commands make a quick build for tests, and the manifest says so.
With `--as-published`, they build as delta-rs builds its wheels.
"""

import json
import os
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

import cargo_cache
import cargo_project
from cargo_cache import CACHE, CARGO_HOME, TARGET, cargo, deps

PROFILES = {"--unoptimised": "unoptimised", "--as-published": "published"}
PROFILE = next((name for flag, name in PROFILES.items() if flag in sys.argv), "release")
PROJECT = CACHE / "harness"


def published(crate: str) -> dict[str, str]:
    """Each version's checksum, from Cargo's copy of the index: no command prints them."""
    cargo("info", "--quiet", "--registry=crates-io", crate)
    index = max(CARGO_HOME.glob(f"registry/index/*/.cache/de/lt/{crate}"), key=os.path.getmtime)
    records = [json.loads(part) for part in index.read_bytes().split(b"\0") if part[:1] == b"{"]
    return {record["vers"]: record["cksum"] for record in records if not record.get("yanked")}


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def resolve() -> None:
    cargo_cache.configure()
    for version, checksum in published("deltalake").items():
        print(version, f"sha256:{checksum}")


def lay_out_project() -> None:
    if version := os.environ.get("BENCH_VERSION"):
        cargo_project.for_release(PROJECT, version, (deps() / "core-version").read_text())
    else:
        cargo_project.for_checkout(PROJECT, Path.cwd())
    if PROFILE == "published":
        cargo_project.add_jemalloc(PROJECT)


def fetch() -> None:
    # Not at the top: it is a link out of this folder, which `resolve` can't follow.
    import helpers

    helpers.fetch()
    cargo_cache.configure()
    for settings in [*Path().glob(".cargo/config*"), *Path().glob("rust-toolchain*")]:
        print(f"the commit's {settings} is ignored", file=sys.stderr)
    version = os.environ.get("BENCH_VERSION")
    if version:
        if numbers(version) < (0, 29):
            sys.exit(f"the Rust harness needs deltalake 0.29 or later, not {version}")
        cores = [core for core in published("deltalake-core") if numbers(core) <= numbers(version)]
        (deps() / "core-version").write_text(max(cores, key=numbers))
    lay_out_project()

    packages = cargo_cache.fetch_workspace(PROJECT / "Cargo.toml")
    if version:
        (library,) = (package for package in packages if package["name"] == "deltalake")
        if f"sha256:{library['checksum']}" != os.environ["BENCH_DIGEST"]:
            sys.exit(f"the crate deltalake {version} is not the file that the job was pinned to")
    lines = [cargo_cache.rustc_version(), f"profile {PROFILE}"]
    (deps() / "manifest").write_text("\n".join([*lines, *cargo_cache.manifest_lines(packages), ""]))


def prepare_offline_build() -> None:
    lay_out_project()
    cargo_cache.prepare_offline(PROJECT / "Cargo.toml")
    metadata = json.loads(cargo("metadata", "--frozen", "--format-version=1", cwd=PROJECT))
    (core,) = (package for package in metadata["packages"] if package["name"] == "deltalake-core")
    os.environ["DELTALAKE_CORE_SRC"] = str(Path(core["manifest_path"]).parent / "src")


def build(*flags: str) -> None:
    import helpers

    helpers.install()
    prepare_offline_build()
    profile, folder = ("dev", "debug") if PROFILE == "unoptimised" else (PROFILE, PROFILE)
    cargo("build", "--frozen", f"--profile={profile}", *flags, cwd=PROJECT)
    out = Path(os.environ["BENCH_OUT"])
    shutil.copy(TARGET / folder / "delta-bench-harness", out)
    shutil.copy(PROJECT / "Cargo.lock", out)


def clippy() -> None:
    """`cargo clippy` would check every dependency again. This reuses what `build` compiled."""
    os.environ["CLIPPY_ARGS"] = "--deny=warnings"
    build('--config=build.rustc-workspace-wrapper="clippy-driver"')


if __name__ == "__main__":
    commands: dict[str, Callable[[], None]] = {
        "resolve": resolve,
        "fetch": fetch,
        "build": build,
        "clippy": clippy,
    }
    commands[sys.argv[1]]()
