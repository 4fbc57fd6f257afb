#!/usr/bin/python3
"""Compares one release with itself, on all of its cases, to see how surely and soon it passes."""

import argparse
import os
import tempfile
from pathlib import Path

from measuring import Targets, compare


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ref", nargs="?", default="pypi:1.7.0")
    parser.add_argument("--runs", type=int, default=10)
    wanted = parser.parse_args()
    reports = []
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(os.environ.get("DELTA_BENCH_HOME", temporary))
        for _ in range(wanted.runs):
            report = compare(home, wanted.ref, wanted.ref).report
            print(f"       {report['measuring']['seconds']:.0f} s: {report['summary']}", flush=True)
            reports.append(report)
    targets = Targets()
    targets.clearing(reports)
    targets.exit()


if __name__ == "__main__":
    main()
