#!/usr/bin/python3
"""How soon verdicts come on real delta-rs, beside the release 5c32e4a.

The candidate is the clone's HEAD with a merge that is 30% slower, as the branch `slower-merge`.
Both releases run its 50 cases with the same two programs, and today's gets half the time.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

from measuring import BENCHCTL, ROOT, Targets, compare, git, profile_of_builds, released_benchctl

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


def case_flags() -> list[str]:
    catalog = ["git", "-C", str(ROOT), "show", "5c32e4a:harness/rust/src/cases.jsonl"]
    cases = map(json.loads, subprocess.check_output(catalog).splitlines())
    return [f"--case={case['case']}" for case in cases if "input_mb" not in case]


def follow(program: Path, home: Path, *arguments: str | Path) -> tuple[dict[str, Any], float]:
    """Gives the report, and after how many seconds a merge's regression was on the screen."""
    environment = {**os.environ, "DELTA_BENCH_HOME": str(home)}
    command = [program, "compare", "--format=json", *arguments]
    with tempfile.TemporaryFile() as output:
        start = time.monotonic()
        with subprocess.Popen(
            command, env=environment, stdout=output, stderr=subprocess.PIPE, text=True
        ) as client:
            told = [time.monotonic() for line in client.stderr or [] if "regression: merge" in line]
        output.seek(0)
        return json.load(output), min(told, default=time.monotonic()) - start


def verdicts(report: dict[str, Any]) -> int:
    times = (case.get("time") or {} for case in report["cases"])
    return sum(estimate.get("verdict") in ("worse", "better", "same") for estimate in times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone", type=Path, help="of delta-rs")
    parser.add_argument("--minutes", type=float, default=17.5, help="that 5c32e4a may measure")
    options = parser.parse_args()
    targets = Targets()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        home = Path(os.environ.get("DELTA_BENCH_HOME", folder / "home"))
        plant(options.clone, folder / "planted")
        sides = ["HEAD", BRANCH, "--repo", str(options.clone)]
        built = compare(home, *sides, "--case=metadata_table_load", "--max-pairs=1").report
        if not built["candidate"]["build"]["cached"]:
            targets.at_most(
                "the candidate's build", built["candidate"]["build"]["seconds"], 300, "s"
            )

        # With a new seed, the time to write the fixtures counts too.
        flags = [*case_flags(), f"--seed={random.randrange(10**9)}", "--timeout=10m"]
        half = f"--budget={30 * options.minutes}s"
        ours, seconds = follow(BENCHCTL, home, *sides, "--affected", half, *flags)
        profile = profile_of_builds(
            folder, home, built["base"]["build"], built["candidate"]["build"]
        )
        theirs, their_seconds = follow(
            released_benchctl(folder),
            folder / "released-home",
            *("base", "candidate", f"--project={profile}", f"--budget={options.minutes}m", *flags),
        )

    for name, report in (("today", ours), ("5c32e4a", theirs)):
        regressed = [case["case"] for case in report["cases"] if case["regression"]]
        print(f"       {name}: {verdicts(report)} verdicts on time in", end=" ")
        print(f"{report['measuring']['seconds']:.0f} s; regressed: {' '.join(regressed)}")
    targets.holds("as many verdicts in half the time", verdicts(ours) >= verdicts(theirs))
    share = 100 * ours["measuring"]["timed_seconds"] / ours["measuring"]["seconds"]
    targets.holds(f"timed work is {share:.0f}% of measuring (target: 70%)", share >= 70)
    targets.at_most(
        f"a slower merge is on screen ({their_seconds:.0f} s before)", seconds, 120, "s"
    )
    targets.exit()


if __name__ == "__main__":
    main()
