#!/usr/bin/python3
"""What Delta Bench itself costs: for each pair, before the first sample, and for large reports."""

import json
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from measuring import BENCHCTL, ROOT, Targets, compare, compared_cases

PAIRS = 40
CASES = 10_000
WHEELS = ["pypi:1.5.0", "pypi:1.5.1"]
CASE = "--case=read_full_scan_narrow"
MARKS_SCRIPT = """
from bench_adapters.clock import MARKS, Clock

def bench_marks():
    assert MARKS, "there is no socket to mark on"
    Clock().stop()
"""


def time_pairs(folder: Path, targets: Targets) -> None:
    """All of a real pair but its timed steps: sandboxes, imports, warm-up, set-up and clean-up."""
    # With one wheel and no threshold, the case does not settle.
    flags = [CASE, "--noise-threshold=0", f"--max-pairs={PAIRS}"]
    report = compare(folder / "home", WHEELS[1], WHEELS[1], *flags).report
    (case,) = compared_cases(report)
    whole, timed = (
        1e3 * report["measuring"][key] / case["pairs"] for key in ("seconds", "timed_seconds")
    )
    # Python's start and its imports take about 100 ms of that.
    targets.at_most(f"a pair of {whole:.0f} ms, less its timed steps", whole - timed, 200, "ms")


def time_marks(folder: Path, targets: Targets) -> None:
    """The counters are read at each mark. The target is 1% of a step of 20 ms."""
    script = folder / "marks.py"
    script.write_text(MARKS_SCRIPT)
    flags = [f"--script={script}", "--max-pairs=3"]
    (case,) = compared_cases(compare(folder / "home", WHEELS[1], WHEELS[1], *flags).report)
    targets.at_most("a step's two marks", case["time"]["base"], 0.2, "ms")


def time_repeat(folder: Path, targets: Targets) -> None:
    arguments = [*WHEELS, CASE, "--max-pairs=1"]
    first = compare(folder / "home", *arguments)
    repeats = [compare(folder / "home", *arguments) for _ in range(5)]
    for run in repeats:
        compared_cases(run.report)
    builds = [run.report[side]["build"] for run in repeats for side in ("base", "candidate")]
    targets.holds("a repeated comparison builds nothing", all(build["cached"] for build in builds))
    seconds = statistics.median(run.seconds for run in repeats)
    targets.at_most("that whole command, with its checks and one pair", seconds, 3, "s")
    targets.agent_memory(first)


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
        for measure in (time_repeat, time_pairs, time_marks, time_reports):
            measure(Path(folder), targets)
    targets.exit()


if __name__ == "__main__":
    main()
