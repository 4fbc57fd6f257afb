"""Builds the wheel for pip (PEP 517): the programs, their data, and the libraries that they load.

Usage: wheel_backend.py FOLDER, in an environment with the packages that pyproject.toml requires.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BUILD = Path(os.environ.get("DELTA_BENCH_TEST_BUILD") or ROOT / "build").resolve()
PROGRAMS = ["benchctl", "bench-agent", "bench-controller"]
# Their code is within the programs, so no library's file stands for them.
COMPILED_IN = ["libc6-dev", "libcli11-dev", "libkainjow-mustache-dev", "libseccomp-dev"]
COMPILED_IN += ["libutfcpp-dev", "nlohmann-json3-dev"]


def run(*command: str | Path) -> str:
    return subprocess.check_output(command, text=True)


def stage(folder: Path, name: str) -> None:
    package = folder / "delta_bench"
    run("cmake", "--install", BUILD, "--strip", "--prefix", package)
    shutil.copy(ROOT / "scripts/wheel_entry.py", package / "__init__.py")
    # These serve a hardened runner, which needs the Debian packages for its users and rights.
    (package / "bin/bench-nft-reader").unlink()
    for unneeded in ("lib/systemd", "lib/sysctl.d"):
        shutil.rmtree(package / unneeded)
    shared = folder / f"{name}.data/data/share"
    shared.mkdir(parents=True)
    for kind in ("man", "bash-completion", "zsh", "fish"):
        (package / "share" / kind).rename(shared / kind)


def add_licences(package: Path, folder: Path) -> None:
    """The copyright file of each Debian package that a program loads a library of."""
    listing = run("ldd", *(package / "bin" / program for program in PROGRAMS))
    files = {Path(path).resolve().name for path in re.findall(r"=> (/(?:usr|lib)/\S+)", listing)}
    owners = run("dpkg-query", "--search", *(f"*-linux-gnu/{file}" for file in files))
    names = {line.split(":")[0] for line in owners.splitlines()} | set(COMPILED_IN)
    names |= {run("dpkg-query", "--search", "/usr/include/boost/version.hpp").split(":")[0]}
    shutil.copytree("/usr/share/common-licenses", folder / "common-licenses")
    for name in names:
        shutil.copy(f"/usr/share/doc/{name}/copyright", folder / name)
    shutil.copy(package / "lib/delta-bench/LICENSE", folder / "duckdb")
    versions = run(
        "dpkg-query", "--show", "--showformat=${Source:Package}=${Source:Version}\n", *names
    )
    (folder / "SOURCES").write_text("".join(sorted(set(versions.splitlines(keepends=True)))))


def describe(folder: Path, version: str) -> None:
    about = "Tells whether a change made delta-rs slower, hungrier or wrong"
    texts = {
        "METADATA": f"Metadata-Version: 2.1\nName: delta-bench\nVersion: {version}\n"
        f"Summary: {about}\nRequires-Python: >=3.11\n",
        "WHEEL": "Wheel-Version: 1.0\nGenerator: delta-bench\nRoot-Is-Purelib: false\n"
        f"Tag: py3-none-linux_{os.uname().machine}\n",
        "entry_points.txt": "[console_scripts]\n"
        + "".join(f"{program} = delta_bench:main\n" for program in PROGRAMS),
    }
    for name, text in texts.items():
        (folder / name).write_text(text)


def pack(target: Path) -> str:
    version = run(BUILD / "bin/benchctl", "--version").split()[-1]
    name = f"delta_bench-{version}"
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        staged = scratch / "staged"
        stage(staged, name)
        add_licences(staged / "delta_bench", staged / f"{name}.dist-info/licenses")
        describe(staged / f"{name}.dist-info", version)
        run(sys.executable, "-m", "wheel", "pack", "--dest-dir", scratch, staged)
        (bare,) = scratch.glob("*.whl")
        repair = [sys.executable, "-m", "auditwheel", "repair", "--only-plat"]
        run(*repair, "--wheel-dir", scratch / "whole", bare)
        (wheel,) = (scratch / "whole").iterdir()
        shutil.move(wheel, target / wheel.name)
    return wheel.name


def build_wheel(
    wheel_directory: str, config_settings: object = None, metadata_directory: object = None
) -> str:
    # pip's own variables would hide Debian's Python packages from the build.
    ours = {key: value for key, value in os.environ.items() if not key.startswith("PYTHON")}
    subprocess.run([ROOT / "scripts/setup", "packages"], check=True, env=ours)
    subprocess.run([ROOT / "scripts/build"], check=True, env=ours)
    return pack(Path(wheel_directory))


if __name__ == "__main__":
    print(pack(Path(sys.argv[1])))
