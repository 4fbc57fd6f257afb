"""The `resolve`, `fetch` and `build` commands for `pypi:X`, `wheel:PATH` and `--python`.

See configs/projects/delta-rs.yaml.
"""

import compileall
import hashlib
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path

import helpers
from wheel_files import PIP, WHEELS_ONLY, download, download_pinned, install, versions_in


def folder(variable: str) -> Path:
    return Path(os.environ[variable])


def library_digest(wheels: Path) -> str:
    (wheel,) = wheels.glob("deltalake-*.whl")
    return "sha256:" + hashlib.sha256(wheel.read_bytes()).hexdigest()


def dependencies(wheels: Path) -> dict[str, str]:
    return {name: number for name, number in versions_in(wheels).items() if name != "deltalake"}


def resolve() -> None:
    """Prints the version with its wheel's digest or, if there is none, the known versions."""
    version = os.environ["BENCH_VERSION"]
    command = [*PIP, "index", "versions", WHEELS_ONLY, "deltalake"]
    listing = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False).stdout
    found = re.search(r"Available versions: (.*)", listing)
    if found is None:
        sys.exit("pip could not list the releases of deltalake")
    with tempfile.TemporaryDirectory() as temporary:
        # The listing lacks yanked releases, which an exact pin still reaches.
        if download(Path(temporary), "--no-deps", f"deltalake==={version}"):
            print(version, library_digest(Path(temporary)))
        elif version in found[1].split(", "):
            sys.exit(f"pip could not download deltalake {version}")
        else:
            print(*found[1].split(", "), sep="\n")


def python_line() -> str:
    return f"python {platform.python_version()}"


def fetch_with_pyarrow(*wanted: str) -> list[str]:
    """Gives the manifest's lines, without its first."""
    helpers.fetch()
    wheels = folder("BENCH_DEPS") / "wheels"
    # Hold all of the base's versions if this release allows it, and else at least pyarrow's.
    pins: list[dict[str, str]] = [{}]
    if "BENCH_BASE_DEPS" in os.environ and (folder("BENCH_BASE_DEPS") / "wheels").is_dir():
        base = dependencies(folder("BENCH_BASE_DEPS") / "wheels")
        pins = [base, {"pyarrow": base["pyarrow"]}]
        # The base's may have no wheel for this Python. The report then shows what differs.
        if python_line() not in (folder("BENCH_BASE_DEPS") / "manifest").read_text():
            pins.append({})
    if not download_pinned(wheels, folder("BENCH_CACHE"), [*wanted, "pyarrow"], pins):
        sys.exit(f"pip could not download {', '.join(wanted)} with pyarrow")
    return [f"{name} {number}" for name, number in dependencies(wheels).items()]


def write_manifest(lines: list[str], built_by: str = "") -> None:
    python = python_line() + built_by
    (folder("BENCH_DEPS") / "manifest").write_text("\n".join([python, *lines, ""]))


def fetch() -> None:
    version = os.environ["BENCH_VERSION"]
    write_manifest(fetch_with_pyarrow(f"deltalake=={version}"))
    if library_digest(folder("BENCH_DEPS") / "wheels") != os.environ["BENCH_DIGEST"]:
        sys.exit(f"the wheel of deltalake {version} is not the file that the job was pinned to")


def fetch_for_file() -> None:
    name = os.environ["BENCH_VERSION"]
    if not (name.startswith("deltalake-") and name.endswith(".whl") and zipfile.is_zipfile(name)):
        sys.exit(f"{name} is no wheel of deltalake. Name a file such as deltalake-1.6.0-….whl")
    write_manifest(fetch_with_pyarrow(name))


def build(*more_wheels: Path) -> None:
    out = folder("BENCH_OUT")
    install(out, *sorted((folder("BENCH_DEPS") / "wheels").glob("*.whl")), *more_wheels)
    helpers.install()
    shutil.copytree(Path(__file__).parent / "delta_harness", out / "delta_harness")
    compileall.compile_dir(out / "delta_harness", quiet=1)


def fetch_for_commit() -> None:
    # Not at the top: it is a link out of this folder, which `resolve` can't follow.
    import cargo_cache

    settings = cargo_cache.read_toml(Path("python/pyproject.toml"))
    if "project" not in settings:
        sys.exit("this commit has no python/pyproject.toml: is the repository delta-rs?")
    lines = fetch_with_pyarrow(*settings["project"].get("dependencies", []))
    tools = folder("BENCH_DEPS") / "tools"
    pins = [versions_in(Path(os.environ.get("BENCH_BASE_DEPS", tools)) / "tools")]
    if not download_pinned(tools, folder("BENCH_CACHE"), ["maturin>=1,<2"], pins):
        sys.exit("pip could not download maturin")
    lines.append(f"maturin {versions_in(tools)['maturin']}")
    lines += cargo_cache.manifest_lines(
        cargo_cache.fetch_workspace(Path("Cargo.toml").absolute(), "-python")
    )
    write_manifest(lines, f", {cargo_cache.rustc_version()}")


def build_commit() -> None:
    import cargo_cache

    cargo_cache.prepare_offline(Path("Cargo.toml").absolute())
    with tempfile.TemporaryDirectory() as temporary:
        install(Path(temporary), *(folder("BENCH_DEPS") / "tools").glob("*.whl"))
        if "--as-published" in sys.argv:
            os.environ.update(
                CARGO_PROFILE_RELEASE_CODEGEN_UNITS="1", CARGO_PROFILE_RELEASE_LTO="fat"
            )
        # delta-rs's own settings ask for a debug build.
        command = [f"{temporary}/bin/maturin", "build", "--frozen", "--profile=release"]
        command += ["--compatibility=linux", f"--interpreter={sys.executable}"]
        command += [f"--manifest-path={Path('python/Cargo.toml').absolute()}", f"--out={temporary}"]
        if subprocess.run(command, cwd=cargo_cache.CACHE, check=False).returncode != 0:
            sys.exit("maturin could not build the wheel")
        build(*Path(temporary).glob("*.whl"))


if __name__ == "__main__":
    commands: dict[str, Callable[[], None]] = {
        "resolve": resolve,
        "fetch": fetch,
        "fetch-for-file": fetch_for_file,
        "fetch-for-commit": fetch_for_commit,
        "build": build,
        "build-commit": build_commit,
    }
    commands[sys.argv[1]]()
