"""Cargo in two phases: a fetch with the network, and a build without it.

The Rust harness, the wheels from git and other people's benchmarks all share one cache this way.
"""

import datetime
import json
import os
import shutil
import subprocess
import tempfile
import tomllib
from collections.abc import Iterator
from operator import eq
from pathlib import Path
from typing import Any

import git_sources
import patches

Package = dict[str, Any]

# A `resolve` has no cache.
CACHE = Path(os.environ.get("BENCH_CACHE") or tempfile.mkdtemp())
CARGO_HOME = CACHE / "cargo"
TARGET = CACHE / "target"
# In $BENCH_DEPS: what the other side starts from.
UNPATCHED_LOCK = "unpatched.lock"
os.environ.update(
    CARGO_HOME=str(CARGO_HOME),
    CARGO_TARGET_DIR=str(TARGET),
    CARGO_RESOLVER_INCOMPATIBLE_RUST_VERSIONS="fallback",
)


def deps() -> Path:
    return Path(os.environ["BENCH_DEPS"])


def read_toml(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8-sig")) if path.is_file() else {}


def toml_value(value: object) -> str:
    """JSON's strings and numbers are TOML's too."""
    if isinstance(value, dict):
        pairs = (f"{toml_value(key)} = {toml_value(inner)}" for key, inner in value.items())
        return "{" + ", ".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    return json.dumps(value, ensure_ascii=False, default=str)


def toml_lines(table: dict[str, Any]) -> Iterator[str]:
    return (f"{toml_value(key)} = {toml_value(value)}\n" for key, value in table.items())


def cargo(*arguments: str, cwd: Path = CACHE) -> str:
    """By default it runs outside the checkout, whose Cargo settings could name programs to run."""
    done = subprocess.run(
        ["cargo", *arguments], cwd=cwd, stdout=subprocess.PIPE, text=True, check=False
    )
    if done.returncode != 0:
        raise SystemExit(done.returncode)
    return done.stdout


def configure(home: Path = CARGO_HOME, tables: tuple[str, ...] = ("source", "http", "net")) -> None:
    """Takes the named tables, and no others, from the user's own Cargo settings."""
    settings = read_toml(Path.home() / ".cargo/config.toml")
    home.mkdir(parents=True, exist_ok=True)
    kept = {name: settings[name] for name in tables if name in settings}
    (home / "config.toml").write_text("".join(toml_lines(kept)))


def monthly_lock(purpose: str) -> Path:
    return CACHE / f"{datetime.datetime.now(datetime.UTC):%Y-%m}{purpose}.lock"


def seed_lock(lock: Path, purpose: str = "") -> None:
    """For a project that commits no lock, as delta-rs. The candidate starts from the base's.

    A base starts from the last one of this month, since one new release deep in the tree would
    rebuild everything above it.
    """
    base_deps = os.environ.get("BENCH_BASE_DEPS")
    seed = Path(base_deps) / UNPATCHED_LOCK if base_deps else monthly_lock(purpose)
    if not seed.is_file():
        seed = monthly_lock(purpose)
    if seed.is_file() and not lock.exists():
        shutil.copyfile(seed, lock)
    if not base_deps and not any(CACHE.glob(monthly_lock("*").name)):
        shutil.rmtree(TARGET, ignore_errors=True)  # Last month's versions would pile up there.


def keep_lock(lock: Path, purpose: str = "") -> list[Package]:
    """Copies what an offline build needs to $BENCH_DEPS, since the cache may be thrown away."""
    shutil.copyfile(lock, deps() / "Cargo.lock")
    if "BENCH_BASE_DEPS" not in os.environ and not patches.sent("manifest"):
        shutil.copyfile(lock, monthly_lock(purpose))
    packages: list[Package] = read_toml(lock)["package"]
    home = deps() / "cargo"
    configure(home, ("source",))
    folders = ["registry/index"]
    if any(package.get("source", "").startswith("git+") for package in packages):
        folders.append("git/db")
    for folder in folders:
        if (CARGO_HOME / folder).is_dir():
            shutil.copytree(CARGO_HOME / folder, home / folder, dirs_exist_ok=True)
    for package in packages:
        name = f"{package['name']}-{package['version']}.crate"
        for archive in CARGO_HOME.glob(f"registry/cache/*/{name}"):
            target = home / archive.relative_to(CARGO_HOME)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(archive, target)
    return packages


def hold_back_breaking_releases(manifest: Path) -> None:
    """Kernels before 0.28 (deltalake 0.32) accept derive 1.2, but use a macro that it dropped."""
    packages = read_toml(manifest.with_name("Cargo.lock"))["package"]
    locked = {package["name"]: package["version"] for package in packages}
    kernel, derive = (
        tuple(int(part) for part in locked[name].split(".")[:2]) if name in locked else None
        for name in ("buoyant_kernel", "buoyant_kernel_derive")
    )
    if kernel and derive and kernel < (0, 28) and derive >= (1, 2):
        cargo("update", f"--manifest-path={manifest}", "buoyant_kernel_derive", "--precise=1.1.0")
        cargo("fetch", f"--manifest-path={manifest}")


def use_sent_dependencies(manifest: Path) -> None:
    checkout = Path(os.environ["BENCH_SRC"])
    packages = git_sources.move_out(checkout, CACHE / "git-sources")
    patched = patches.move_out(CACHE / "patches")
    if not packages and not patched:
        return
    for file, document in [*git_sources.manifests(checkout), (manifest, read_toml(manifest))]:
        if git_sources.point_at(packages, patched, document):
            file.write_text("".join(toml_lines(document)))
    if patched:
        document = read_toml(manifest)
        replaced = document.setdefault("patch", {}).setdefault("crates-io", {})
        replaced |= {crate: {"path": str(folder)} for crate, folder in patched.items()}
        manifest.write_text("".join(toml_lines(document)))


def use_earlier_versions(manifest: Path) -> None:
    lock = manifest.with_name("Cargo.lock")
    sources = (package.get("source", "") for package in read_toml(lock)["package"])
    registry = next((source for source in sources if source.startswith("registry+")), "")
    if earlier := patches.lock_of_manifest(registry):
        lock.write_text("".join(toml_lines(earlier)))
        cargo("fetch", f"--manifest-path={manifest}")


def use_patched_versions(manifest: Path) -> None:
    lock = manifest.with_name("Cargo.lock")
    # Cargo passes over a folder whose version is not the locked one.
    unused = read_toml(lock).get("patch", {}).get("unused", [])
    folders = {one["name"]: one["version"] for one in unused if patches.listed("folder")}
    for crate, version in (folders | patches.listed("version")).items():
        packages = read_toml(lock)["package"]
        locked = [package["version"] for package in packages if package["name"] == crate]
        if not locked:
            continue
        # A build can have several major versions of a crate.
        nearest = max(locked, key=lambda one: list(map(eq, one.split("."), version.split("."))))
        precise = [] if crate in folders else [f"--precise={version}"]
        cargo("update", f"--manifest-path={manifest}", f"{crate}@{nearest}", *precise)
        cargo("fetch", f"--manifest-path={manifest}")


def fetch_workspace(manifest: Path, purpose: str = "") -> list[Package]:
    configure()
    use_sent_dependencies(manifest)
    lock = manifest.with_name("Cargo.lock")
    seed_lock(lock, purpose)
    cargo("fetch", f"--manifest-path={manifest}")
    use_earlier_versions(manifest)
    hold_back_breaking_releases(manifest)
    shutil.copyfile(lock, deps() / UNPATCHED_LOCK)
    use_patched_versions(manifest)
    return keep_lock(lock, purpose)


def rustc_version() -> str:
    return subprocess.check_output(["rustc", "--version"], text=True).strip()


def manifest_lines(packages: list[Package]) -> Iterator[str]:
    for package in packages:
        source = package.get("source")
        if source and not package["name"].startswith("deltalake"):
            origin = f" {source}" if source.startswith("git+") else ""
            yield f"{package['name']} {package['version']}{origin}"
    for source, commit in git_sources.sent_commits(Path(os.environ["BENCH_SRC"])).items():
        yield f"{source.split()[0]} {commit}"
    yield from patches.manifest_lines(packages)


def built_profiles() -> Iterator[list[str]]:
    """The flags that choose each profile's folder, whichever project has defined that profile."""
    for folder in TARGET.glob("*/"):
        is_platform = "-linux-" in folder.name
        for name in [inner.name for inner in folder.glob("*/")] if is_platform else [folder.name]:
            flags = [f"--target={folder.name}"] if is_platform else []
            if name in ("debug", "release"):
                yield flags + ["--release"] * (name == "release")
            elif name not in ("doc", "package", "tmp") and name.replace("-", "_").isidentifier():
                yield [*flags, f"--profile={name}", f'--config=profile.{name}.inherits="release"']


def forget_local_crates(manifest: Path) -> None:
    """Cargo judges them by modification time, which may not tell two commits apart."""
    if not (profiles := list(built_profiles())):
        return
    # The lock may be that of other benchmarks, with packages that this checkout lacks.
    lock = manifest.with_name("Cargo.lock")
    cargo("update", "--quiet", "--workspace", f"--manifest-path={manifest}")
    local = [
        f"--package={one['name']}" for one in read_toml(lock)["package"] if "source" not in one
    ]
    for flags in profiles:
        cargo("clean", "--quiet", f"--manifest-path={manifest}", *local, *flags)


def prepare_offline(manifest: Path) -> None:
    """Puts back what `keep_lock` has kept."""
    os.environ["CARGO_NET_OFFLINE"] = "true"
    use_sent_dependencies(manifest)
    shutil.copyfile(deps() / "Cargo.lock", manifest.with_name("Cargo.lock"))
    subprocess.run(["cp", "-rf", f"{deps()}/cargo/.", CARGO_HOME], check=True)
    forget_local_crates(manifest)
    # Cargo notes a crate as built only once it is whole, so a cancelled build leaves no bad one.
    (CACHE / "resumable").touch()
