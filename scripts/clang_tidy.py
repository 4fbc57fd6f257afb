"""Runs clang-tidy on the sources of each target, unless it has passed before with the same inputs.

Usage: clang_tidy.py CACHE_FOLDER, from the root of a built checkout.
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

# From version 22 on, it passes over system headers, which were most of its time.
# GCC reports what we use that is deprecated. Clang would also report what libstdc++ uses.
TIDY = ["clang-tidy-22", "--quiet", "--extra-arg=-Wno-deprecated-declarations"]
# Tests pick the simplest number type, and a failure may throw.
NOT_IN_TESTS = "-bugprone-narrowing-conversions,-bugprone-exception-escape"
ROOT = Path.cwd()
BUILD = ROOT / "build"
GENERATED = BUILD / "generated"


@cache
def digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes().replace(bytes(ROOT), b"")).digest()


def inputs_by_object() -> dict[str, list[Path]]:
    """Each object file's source and headers, as the compiler told Ninja."""
    inputs = {}
    for block in subprocess.check_output(["ninja", "-t", "deps"], cwd=BUILD, text=True).split(
        "\n\n"
    ):
        heading, *files = block.splitlines() or [""]
        inputs[heading.partition(":")[0]] = [BUILD / file.strip() for file in files]
    return inputs


def main() -> None:
    passed = Path(sys.argv[1])
    passed.mkdir(parents=True, exist_ok=True)
    inputs = inputs_by_object()
    settings = subprocess.check_output([*TIDY, "--version"]).splitlines()[0]
    settings += digest(ROOT / ".clang-tidy") + digest(Path(__file__))

    def check(entry: dict[str, str]) -> str:
        key = hashlib.sha256(settings + entry["command"].replace(str(ROOT), "").encode())
        for path in inputs[entry["command"].split(" -o ")[1].split()[0]]:
            key.update(digest(path))
        if (passed / key.hexdigest()).exists():
            return "unchanged"
        is_test = Path(entry["file"]).is_relative_to(BUILD / "tests")
        own = [f"--checks={NOT_IN_TESTS}"] if is_test else []
        command = [*TIDY, *own, "-p", str(BUILD), entry["file"]]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            print(done.stdout or done.stderr, flush=True)
            return "failed"
        (passed / key.hexdigest()).touch()
        return "passed"

    entries = json.loads((BUILD / "compile_commands.json").read_text())
    ours = [entry for entry in entries if not Path(entry["file"]).is_relative_to(GENERATED)]
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        results = list(pool.map(check, ours))
    if skipped := results.count("unchanged"):
        print(f"Passed over {skipped} of {len(results)} units, unchanged since they last passed.")
    if not results or "failed" in results:
        sys.exit(f"clang-tidy found faults in {results.count('failed')} of {len(results)} units")


if __name__ == "__main__":
    main()
