#!/usr/bin/python3
"""How soon a regression in real delta-rs is on the screen, with `--affected`.

The candidate is the clone's HEAD with a merge that is 30% slower, as the branch `slower-merge`.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from measuring import BENCHCTL, Targets, compare, git

BRANCH = "slower-merge"
MERGE_ENDS = "    metrics.execution_time_ms = "
SLOWDOWN = """    let planted = exec_start.elapsed().mul_f64(1.3);
    while exec_start.elapsed() < planted {}
"""


def plant(clone: Path, folder: Path) -> None:
    git(clone, "worktree", "add", "--quiet", "-B", BRANCH, str(folder), "HEAD")
    merge = folder / "crates/core/src/operations/merge/mod.rs"
    before, after = merge.read_text().split(MERGE_ENDS)
    merge.write_text(before + SLOWDOWN + MERGE_ENDS + after)
    git(folder, "commit", "--quiet", "--all", "--message=Slow merge down")
    git(clone, "worktree", "remove", str(folder))


def follow(home: Path, *arguments: str | Path) -> tuple[dict[str, Any], float | None]:
    """Gives the report, and after how many seconds a merge's regression was shown, if one was."""
    environment = {**os.environ, "DELTA_BENCH_HOME": str(home)}
    command = [BENCHCTL, "compare", "--format=json", *arguments]
    with tempfile.TemporaryFile() as output:
        start = time.monotonic()
        with subprocess.Popen(
            command, env=environment, stdout=output, stderr=subprocess.PIPE, text=True
        ) as client:
            told = [time.monotonic() for line in client.stderr or [] if "regression: merge" in line]
        if client.returncode != 0:
            sys.exit(f"benchctl exited with status {client.returncode}")
        output.seek(0)
        return json.load(output), told[0] - start if told else None


def verdicts(report: dict[str, Any]) -> int:
    times = (case.get("time") or {} for case in report["cases"])
    return sum(estimate.get("verdict") in ("worse", "better", "same") for estimate in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="of delta-rs")
    parser.add_argument("--minutes", type=float, default=5, help="the budget for measuring")
    options = parser.parse_args()
    targets = Targets()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        home = Path(os.environ.get("DELTA_BENCH_HOME", folder / "home"))
        plant(options.clone, folder / "planted")
        sides = ["HEAD", BRANCH, "--repo", str(options.clone)]
        built = compare(home, *sides, "--case=metadata_table_load", "--max-pairs=1").report
        build = built["candidate"]["build"]
        if build["cached"]:
            print("       the candidate's build was cached, so it is not timed")
        else:
            targets.at_most("the candidate's build", build["seconds"], 300, "s")

        # With a new seed, the time to write the fixtures counts too.
        flags = [f"--seed={random.randrange(10**9)}", f"--budget={options.minutes}m"]
        report, seconds = follow(home, *sides, "--affected", "--timeout=10m", *flags)

    measuring = report["measuring"]
    regressed = [case["case"] for case in report["cases"] if case["regression"]]
    print(f"       {verdicts(report)} of {len(report['cases'])} cases have a verdict", end=" ")
    print(f"on time after {measuring['seconds']:.0f} s; regressed: {' '.join(regressed)}")
    share = 100 * measuring["timed_seconds"] / measuring["seconds"]
    targets.holds(f"timed work is {share:.0f}% of measuring (target: 70%)", share >= 70)
    if seconds is None:
        targets.holds("no slower merge was ever on the screen", False)
    else:
        targets.at_most("a slower merge is on the screen", seconds, 120, "s")
    targets.exit()


if __name__ == "__main__":
    main()
