#!/usr/bin/python3
"""Slows five cases of a real wheel by exactly the margin, and counts how often one is cleared."""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from contest import Arena
from measuring import Targets, compared_cases

CASES = [
    "read_projection_region",
    "write_overwrite",
    "merge_upsert_10pct",
    "delete_partition",
    "metadata_table_load",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    runs = parser.parse_args().runs
    verdicts: Counter[str] = Counter()
    with tempfile.TemporaryDirectory() as folder:
        arena = Arena(Path(folder))
        arena.commit("slower", dict.fromkeys(CASES, 0.1))
        flags = [*(f"--case={name}" for name in CASES), "--format=json"]
        for _ in range(runs):
            report = json.loads(arena.benchctl("compare", "main", "slower", *flags))
            verdicts.update(case["time"]["verdict"] for case in compared_cases(report))
            print(f"       {report['measuring']['seconds']:.0f} s: {dict(verdicts)}", flush=True)
    cleared = verdicts.total() - verdicts["worse"] - verdicts["inconclusive"]
    targets = Targets()
    targets.at_most(f"cleared, of {verdicts.total()}", cleared, verdicts.total() / 20, "cases")
    targets.exit()


if __name__ == "__main__":
    main()
