"""The `resolve`, `fetch` and `build` steps for git refs and `crate:X`.

See configs/projects/delta-rs.yaml. `clippy` is a `build` that also lints the harness.
With `--unoptimised`, the steps make a quick build for tests, and the manifest says so.
"""

import datetime
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cargo_project

UNOPTIMISED = "--unoptimised" in sys.argv
# A `resolve` has no cache.
CACHE = Path(os.environ.get("BENCH_CACHE") or tempfile.mkdtemp())
CARGO_HOME = CACHE / "cargo"
PROJECT = CACHE / "harness"
TARGET = CACHE / "target"


def deps() -> Path:
    return Path(os.environ["BENCH_DEPS"])


def cargo(*arguments: str, cwd: Path = PROJECT) -> str:
    os.environ.update(
        CARGO_HOME=str(CARGO_HOME),
        CARGO_TARGET_DIR=str(TARGET),
        CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS="fallback",
    )
    command = ["cargo", *arguments]
    done = subprocess.run(command, cwd=cwd, stdout=subprocess.PIPE, text=True, check=False)
    if done.returncode != 0:
        sys.exit(done.returncode)
    return done.stdout


def configure(home: Path, *tables: str) -> None:
    """Takes the named tables, and no others, from the user's own Cargo settings."""
    settings = cargo_project.read_toml(Path.home() / ".cargo/config.toml")
    home.mkdir(parents=True, exist_ok=True)
    kept = {name: settings[name] for name in tables if name in settings}
    (home / "config.toml").write_text("".join(cargo_project.toml_lines(kept)))


def published(crate: str) -> dict[str, str]:
    """Each version's checksum, from Cargo's copy of the index: no command prints them."""
    cargo("info", "--quiet", "--registry=crates-io", crate, cwd=CACHE)
    index = max(CARGO_HOME.glob(f"registry/index/*/.cache/de/lt/{crate}"), key=os.path.getmtime)
    records = [json.loads(part) for part in index.read_bytes().split(b"\0") if part[:1] == b"{"]
    return {record["vers"]: record["cksum"] for record in records if not record.get("yanked")}


def numbers(version: str) -> tuple[int, ...]:
    return tuple(map(int, re.findall(r"\d+", version)))


def resolve() -> None:
    configure(CARGO_HOME, "source", "http", "net")
    for version, checksum in published("deltalake").items():
        print(version, f"sha256:{checksum}")


def lay_out_project() -> None:
    if version := os.environ.get("BENCH_VERSION"):
        cargo_project.for_release(PROJECT, version, (deps() / "core-version").read_text())
    else:
        cargo_project.for_checkout(PROJECT, Path.cwd())


def keep_downloads(packages: list[dict[str, Any]]) -> None:
    """Copies what an offline build needs to $BENCH_DEPS, since the cache may be thrown away."""
    home = deps() / "cargo"
    configure(home, "source")
    shutil.copytree(CARGO_HOME / "registry/index", home / "registry/index")
    for package in packages:
        name = f"{package['name']}-{package['version']}.crate"
        for archive in CARGO_HOME.glob(f"registry/cache/*/{name}"):
            target = home / archive.relative_to(CARGO_HOME)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(archive, target)
    if any(package.get("source", "").startswith("git+") for package in packages):
        shutil.copytree(CARGO_HOME / "git/db", home / "git/db")


def write_manifest(packages: list[dict[str, Any]]) -> None:
    rustc = subprocess.check_output(["rustc", "--version"], text=True)
    lines = [rustc.strip(), f"profile {'unoptimised' if UNOPTIMISED else 'release'}"]
    for package in packages:
        source = package.get("source")
        if source and not package["name"].startswith("deltalake"):
            origin = f" {source}" if source.startswith("git+") else ""
            lines.append(f"{package['name']} {package['version']}{origin}")
    (deps() / "manifest").write_text("\n".join(lines) + "\n")


def hold_back_breaking_releases(lock: Path) -> None:
    """Kernels before 0.28 (deltalake 0.32) accept derive 1.2, but use a macro that it dropped."""
    packages = cargo_project.read_toml(lock)["package"]
    locked = {package["name"]: numbers(package["version"]) for package in packages}
    kernel, derive = locked.get("buoyant_kernel"), locked.get("buoyant_kernel_derive")
    if kernel and derive and kernel < (0, 28) and derive >= (1, 2):
        cargo("update", "buoyant_kernel_derive", "--precise=1.1.0")
        cargo("fetch")


def fetch() -> None:
    configure(CARGO_HOME, "source", "http", "net")
    for settings in [*Path().glob(".cargo/config*"), *Path().glob("rust-toolchain*")]:
        print(f"the commit's {settings} is ignored", file=sys.stderr)
    version = os.environ.get("BENCH_VERSION")
    if version:
        if numbers(version) < (0, 29):
            sys.exit(f"the Rust harness needs deltalake 0.29 or later, not {version}")
        cores = [core for core in published("deltalake-core") if numbers(core) <= numbers(version)]
        (deps() / "core-version").write_text(max(cores, key=numbers))
    lay_out_project()

    # delta-rs commits no lock. The candidate starts from the base's. A base starts from the last
    # one of this month, since one new release deep in the tree would rebuild everything above it.
    monthly_lock = CACHE / f"{datetime.datetime.now(datetime.UTC):%Y-%m}.lock"
    base_deps = os.environ.get("BENCH_BASE_DEPS")
    seed = Path(base_deps) / "Cargo.lock" if base_deps else monthly_lock
    lock = PROJECT / "Cargo.lock"
    if seed.is_file():
        shutil.copyfile(seed, lock)
    elif not base_deps:
        shutil.rmtree(TARGET, ignore_errors=True)  # Last month's versions would pile up there.
    cargo("fetch")
    hold_back_breaking_releases(lock)
    shutil.copyfile(lock, deps() / "Cargo.lock")
    if not base_deps:
        shutil.copyfile(lock, monthly_lock)

    packages = cargo_project.read_toml(lock)["package"]
    if version:
        (library,) = (package for package in packages if package["name"] == "deltalake")
        if f"sha256:{library['checksum']}" != os.environ["BENCH_DIGEST"]:
            sys.exit(f"the crate deltalake {version} is not the file that the job was pinned to")
    keep_downloads(packages)
    write_manifest(packages)


def prepare_offline_build() -> None:
    lay_out_project()
    shutil.copyfile(deps() / "Cargo.lock", PROJECT / "Cargo.lock")
    subprocess.run(["cp", "-rf", f"{deps()}/cargo/.", CARGO_HOME], check=True)
    packages = json.loads(cargo("metadata", "--frozen", "--format-version=1"))["packages"]
    (core,) = (package for package in packages if package["name"] == "deltalake-core")
    os.environ["DELTALAKE_CORE_SRC"] = str(Path(core["manifest_path"]).parent / "src")
    # Cargo judges path dependencies by modification time, which may not tell two commits apart.
    for package in packages:
        if package["source"] is None:
            for fingerprint in TARGET.glob(f"*/.fingerprint/{package['name']}-{'?' * 16}"):
                shutil.rmtree(fingerprint)


def build(*flags: str) -> None:
    prepare_offline_build()
    cargo("build", "--frozen", "--profile=dev" if UNOPTIMISED else "--profile=release", *flags)
    out = Path(os.environ["BENCH_OUT"])
    shutil.copy(TARGET / ("debug" if UNOPTIMISED else "release") / "delta-bench-harness", out)
    shutil.copy(PROJECT / "Cargo.lock", out)


def clippy() -> None:
    """`cargo clippy` would check every dependency again. This reuses what `build` compiled."""
    os.environ["CLIPPY_ARGS"] = "--deny=warnings"
    build('--config=build.rustc-workspace-wrapper="clippy-driver"')


if __name__ == "__main__":
    steps: dict[str, Callable[[], None]] = {
        "resolve": resolve,
        "fetch": fetch,
        "build": build,
        "clippy": clippy,
    }
    steps[sys.argv[1]]()
