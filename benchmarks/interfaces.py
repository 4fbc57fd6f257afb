#!/usr/bin/python3
"""Times each way to ask a question, on a small and a large input, and prints a table.

A cold run starts with an empty cache, and a warm one repeats it. The sides are equal, but for
`bisect`, `sweep` and `explain`, which follow the regression of deltalake 1.3.2. Arguments choose
some rows by their names.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from measuring import BENCHCTL, git

WHEEL = ["pypi:1.5.1", "pypi:1.5.1"]
SCRIPT = """
import pyarrow, tempfile
from deltalake import write_deltalake
ROWS = pyarrow.table({{"n": pyarrow.array(range({size} * 10_000))}})

def bench_write():
    write_deltalake(tempfile.mkdtemp(), ROWS)
"""
TABLE = """
import pyarrow
from deltalake import write_deltalake
for _ in range(10):
    write_deltalake("table", pyarrow.table({{"n": range({size} * 1000)}}), mode="append")
"""
PYTEST = """
import json, pytest

@pytest.mark.parametrize("keys", range(100, 100 + {cases}))
def test_dump(benchmark, keys):
    benchmark(json.dumps, dict.fromkeys(range(keys)))
"""
CARGO = """
[package]
name = "sums"
version = "0.1.0"
edition = "2021"
[dev-dependencies]
divan = "0.1"
[[bench]]
name = "sum"
harness = false
"""
DIVAN = """
fn main() {{ divan::main() }}

#[divan::bench(args = 1000..1000 + {cases})]
fn sum(count: u64) -> u64 {{ (0..count).map(divan::black_box).sum() }}
"""


def write_inputs(folder: Path, is_large: bool) -> None:
    sizes = {"size": 100, "cases": 10} if is_large else {"size": 1, "cases": 1}
    files = {
        "script.py": SCRIPT.format(**sizes),
        "table.py": TABLE.format(**sizes),
        "lines": "".join(f"{n * 7919 % 100_003}\n" for n in range(5000 * sizes["size"])),
        "python/tests/test_dump.py": PYTEST.format(**sizes),
        "python/pyproject.toml": '[project]\nname = "dumps"\nversion = "1"\n',
        "rust/Cargo.toml": CARGO,
        "rust/src/lib.rs": "",
        "rust/benches/sum.rs": DIVAN.format(**sizes),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    for repository in (folder / "python", folder / "rust"):
        git(repository, "init", "--quiet", "--initial-branch=main")
        git(repository, "add", "--all")
        git(repository, "commit", "--quiet", "--message=Begin")


def commands(is_large: bool) -> dict[str, list[str]]:
    case = "--case=metadata_list_partitions"
    versions = "1.2.0 1.3.0 1.3.1 1.3.2 1.4.0 1.5.0" if is_large else "1.3.0 1.3.1 1.3.2"
    releases = [f"pypi:{version}" for version in versions.split()]
    own = ["compare", "main", "main", "--project=any"]
    explained = "metadata_plan_scan" if is_large else "metadata_list_partitions"
    return {
        "--script": ["compare", *WHEEL, "--script=script.py"],
        "--command": [*own, "--repo=python", "--mount=lines", "--command=sort -n lines"],
        "--pytest": [*own, "--repo=python", "--pytest=tests"],
        "--cargo-bench": [*own, "--repo=rust", "--cargo-bench=sum"],
        "--table": ["compare", *WHEEL, "--table=table"],
        "bisect": ["bisect", releases[0], releases[-1], case],
        "sweep": ["sweep", *releases, case],
        "explain": ["compare", "pypi:1.3.1", "pypi:1.3.2", f"--case={explained}", "--explain"],
    }


def seconds_of(folder: Path, home: Path, arguments: list[str]) -> float:
    environment = {**os.environ, "DELTA_BENCH_HOME": str(home)}
    start = time.monotonic()
    done = subprocess.run(
        [BENCHCTL, *arguments], cwd=folder, env=environment, capture_output=True, check=False
    )
    if done.returncode != 0 or done.stdout.startswith(b"Incomplete"):
        sys.exit(f"{arguments} gave no answer:\n{done.stdout.decode()}{done.stderr.decode()}")
    return time.monotonic() - start


def write_table(folder: Path) -> None:
    packages = folder / "packages"
    pip = [sys.executable, "-m", "pip", "install", "--quiet", f"--target={packages}"]
    subprocess.run([*pip, "deltalake==1.5.1", "pyarrow"], check=True)
    subprocess.run(
        [sys.executable, "table.py"], cwd=folder, env={"PYTHONPATH": packages}, check=True
    )


def main() -> None:
    print("| Interface | Small, cold | Small, warm | Large, cold | Large, warm |")
    print("|---|---|---|---|---|")
    for name in sys.argv[1:] or commands(is_large=False):
        seconds = []
        for is_large in (False, True):
            with tempfile.TemporaryDirectory() as temporary:
                folder = Path(temporary)
                write_inputs(folder, is_large)
                if name == "--table":
                    write_table(folder)
                arguments = commands(is_large)[name]
                seconds += [seconds_of(folder, folder / "home", arguments) for _ in range(2)]
        print(f"| `{name}` |", *(f"{one:.0f} s |" for one in seconds), flush=True)


if __name__ == "__main__":
    main()
