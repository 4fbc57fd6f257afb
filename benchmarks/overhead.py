#!/usr/bin/python3
"""What Delta Bench itself costs: for each pair, before the first sample, and for large reports."""

import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measuring import BENCHCTL, ROOT, Targets, compare, git

PAIRS = 200
CASES = 10_000


def idle_project(folder: Path) -> Path:
    """One case that does no work and never settles."""
    case = folder / "repo/cases/idle/idle"
    case.parent.mkdir(parents=True)
    case.write_text("answer 0.001\n")
    git(folder / "repo", "init", "--quiet", "--initial-branch=main")
    git(folder / "repo", "add", "--all")
    git(folder / "repo", "commit", "--quiet", "--message=Idle")
    profile = {
        "name": "idle",
        "repository": "repo",
        "files": str(ROOT / "tests/toy"),
        "build": 'cp -r . "$BENCH_OUT"',
        "harness": '"$BENCH_FILES/harness"',
    }
    (folder / "idle.yaml").write_text(json.dumps(profile))
    return folder / "idle.yaml"


def time_pairs(folder: Path, targets: Targets) -> None:
    """Counts all of an idle pair: two sandboxes, 62 steps, the harness's shell and the clean-up."""
    flags = [f"--project={idle_project(folder)}", "--noise-threshold=0", f"--max-pairs={PAIRS}"]
    report = compare(folder / "home", "main", "main", *flags).report
    each = report["measuring"]["seconds"] / report["cases"][0]["pairs"]
    targets.at_most("added to a pair", 1e3 * each, 30, "ms")


def time_counters(folder: Path, targets: Targets) -> None:
    """A step's counters are read three times: at each of its two marks, and at its end."""
    script = folder / "marks.py"
    script.write_text("from bench_adapters.clock import Clock\ndef bench_marks(): Clock().stop()\n")
    flags = ["--project=any", f"--repo={folder}/repo", f"--script={script}", "--max-pairs=3"]
    (case,) = compare(folder / "home", "main", "main", *flags).report["cases"]
    targets.at_most(
        "the counters' share of a step of 20 ms", 100 * 1.5 * case["time"]["base"] / 20, 1, "%"
    )


def time_repeat(folder: Path, targets: Targets) -> None:
    arguments = ["pypi:1.5.0", "pypi:1.5.1", "--case=read_full_scan_narrow", "--max-pairs=1"]
    first = compare(folder / "home", *arguments)
    repeats = [compare(folder / "home", *arguments) for _ in range(5)]
    builds = [run.report[side]["build"] for run in repeats for side in ("base", "candidate")]
    targets.holds("a repeated comparison builds nothing", all(build["cached"] for build in builds))
    seconds = statistics.median(run.seconds for run in repeats)
    targets.at_most("that whole command, with its checks and one pair", seconds, 3, "s")
    targets.at_most("agent's peak memory", first.agent_peak_bytes / 1e6, 60, "MB")


def time_report(what: str, files: list[Path], targets: Targets) -> None:
    for output in ("text", "markdown", "json"):
        start = time.monotonic()
        command: list[str | Path] = [BENCHCTL, "report", *files, "--format", output]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        targets.at_most(f"{CASES} cases, {what}, as {output}", time.monotonic() - start, 2, "s")


def time_reports(folder: Path, targets: Targets) -> None:
    draw = random.Random(1)

    def timings() -> list[float]:
        return [round(20 * draw.lognormvariate(0, 0.1), 3) for _ in range(5)]

    with (folder / "pairs.jsonl").open("w") as pairs:
        for number in range(40 * CASES):
            pair = {
                "case": f"case_{number % CASES}",
                "base_ms": timings(),
                "candidate_ms": timings(),
            }
            print(json.dumps(pair), file=pairs)
    time_report("40 pairs of 5 steps each", [folder / "pairs.jsonl"], targets)

    result = json.loads((ROOT / "tests/data/results-v1/base/read_scan.json").read_text())
    sample = result["cases"][0]["samples"][0]
    files = [folder / "base.json", folder / "candidate.json"]
    for file in files:
        result["cases"] = [
            {
                "case": f"case_{number}",
                "success": True,
                "samples": [{**sample, "elapsed_ms": timing} for timing in timings()],
            }
            for number in range(CASES)
        ]
        file.write_text(json.dumps(result, indent=2))
    time_report("two result files", files, targets)


def main() -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        for measure in (time_pairs, time_counters, time_repeat, time_reports):
            measure(Path(folder), targets)
    targets.exit()


if __name__ == "__main__":
    main()
