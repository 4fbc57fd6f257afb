#!/usr/bin/python3
"""Runs the suite `all` of one version at each scale, and shows how fixtures and checks grow.

Usage: scales.py REF [FLAG...], where the flags are such as --suite or --case.
"""

import os
import sys
import tempfile
import time
from pathlib import Path

from measuring import Targets, benchctl

# How many times the rows of sf1 the fastest-growing tables have.
SCALES = {"sf1": 1, "sf10": 10, "sf100": 100}


def main() -> None:
    ref, *flags = sys.argv[1:]
    targets = Targets()
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(os.environ.get("DELTA_BENCH_HOME", temporary))
        benchctl(home, "list", "--ref", ref, *flags)  # The build is not to be timed.
        first: dict[str, float] = {}
        for scale, factor in SCALES.items():
            folder = Path(temporary, scale)
            start = time.monotonic()
            benchctl(home, "data", ref, "--force", f"--scale={scale}", f"--fixtures-dir={folder}")
            figures = {"s of writing fixtures": time.monotonic() - start}
            figures["MB of fixtures"] = sum(file.stat().st_size for file in folder.rglob("*")) / 1e6
            start = time.monotonic()
            once = ["--max-pairs=1", "--budget=2h", "--timeout=10m", f"--scale={scale}", *flags]
            cases = benchctl(home, "compare", ref, ref, *once)["cases"]
            figures["s of checks and one pair"] = time.monotonic() - start
            broken = [
                case["case"] for case in cases if case["status"] not in ("compared", "unsupported")
            ]
            targets.holds(f"{scale}: of {len(cases)} cases, these fail: {broken}", not broken)
            timed = sum(case["status"] == "compared" for case in cases)
            targets.holds(f"{scale}: {timed} cases were timed", timed > 0)
            for unit, figure in figures.items():
                if unit in first:
                    targets.at_most(scale, figure, round(factor * first[unit]), unit)
                else:
                    first[unit] = figure
                    print(f"       {scale}: {figure:.3g} {unit}")
    targets.exit()


if __name__ == "__main__":
    main()
