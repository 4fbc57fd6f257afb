#!/usr/bin/python3
"""A live contest between Delta Bench, the best-of-5 rule and asv.

All three measure the same files of one real wheel, with a threshold of 5% and otherwise their
defaults. Each trial compares two commits that differ at most in a planted busy-wait. The tools take
turns, trial by trial, so that each meets the same moods of the machine. Then asv's rounds are
doubled until it has no more false alarms and no more misses than Delta Bench.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from measuring import BENCHCTL, ROOT, Targets, compared_cases, git

WHEEL = "deltalake==1.5.1"
CASES = ["read_projection_region", "read_filter_flag_true", "metadata_table_load"]
SLOWDOWNS = [0.10, 0.25]
ASV_ROUNDS = 2  # Its default.
MOST_ASV_ROUNDS = 32

Verdicts = dict[str, str]
"""`worse` or `better`, for each case that a tool flagged."""


class Arena:
    """A folder with the wheel, the fixtures, a repository, and each tool's settings."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.site = folder / "site"
        self.repository = folder / "repo"
        self.environment = {
            **os.environ,
            "DELTA_BENCH_HOME": str(folder / "home"),
            "CONTEST_CASES": " ".join(CASES),
            "BENCH_FIXTURES": str(folder / "fixtures/sf1"),
            "BENCH_SCALE": "sf1",
            "BENCH_SEED": "42",
        }
        self.install()
        self.configure()
        self.benchctl("data")

    def set_up_asv(self) -> None:
        requirements = ROOT / "benchmarks/requirements.txt"
        tools = self.run(ROOT / "scripts/python-tools", requirements).strip()
        self.environment["PATH"] = f"{tools}:{os.environ['PATH']}"
        self.run("asv", "machine", "--yes", home=self.folder)
        self.run("asv", "setup", home=self.folder, most_status=1)  # It exits 1 on success too.

    def install(self) -> None:
        shutil.copytree(ROOT / "benchmarks/contestants", self.site)
        shutil.copytree(ROOT / "harness/python/delta_harness", self.site / "delta_harness")
        self.run(sys.executable, "-m", "pip", "install", f"--target={self.site}", WHEEL, "pyarrow")
        self.repository.mkdir()
        git(self.repository, "init", "--quiet", "--initial-branch=main")
        self.commit("main", {})

    def configure(self) -> None:
        profile = {
            "name": "contest",
            "repository": "repo",
            "toolchain": f"echo {self.site}",
            "build": 'cp planted.json "$BENCH_OUT"',
            "harness": f"{sys.executable} -S {self.site}/planted_harness.py",
        }
        (self.folder / "contest.yaml").write_text(json.dumps(profile))
        asv = {
            "version": 1,
            "project": "contest",
            "repo": "repo",
            "branches": ["main"],
            "environment_type": "virtualenv",
            "benchmark_dir": "site/asv_suite",
            "build_command": [],
            "install_command": [
                "python -c 'import shutil, sys; shutil.copy(*sys.argv[1:])' "
                "{build_dir}/planted.json {env_dir}"
            ],
            "uninstall_command": [],
        }
        (self.folder / "asv.conf.json").write_text(json.dumps(asv))

    def commit(self, branch: str, slowdowns: dict[str, float]) -> None:
        if branch != "main":
            git(self.repository, "switch", "--quiet", "--create", branch, "main")
        (self.repository / "planted.json").write_text(json.dumps({**slowdowns, branch: 0}))
        git(self.repository, "add", "--all")
        git(self.repository, "commit", "--quiet", f"--message={branch}")

    def run(self, *command: str | Path, home: Path | None = None, most_status: int = 0) -> str:
        environment = {**self.environment, "HOME": str(home or Path.home())}
        done = subprocess.run(
            command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False
        )
        if not 0 <= done.returncode <= most_status:
            sys.exit(f"{command} failed:\n{done.stdout}{done.stderr}")
        return done.stdout

    def benchctl(self, *arguments: str) -> str:
        return self.run(BENCHCTL, "--project=contest.yaml", *arguments)

    def delta_bench(self, branch: str) -> Verdicts:
        cases = [f"--case={name}" for name in CASES]
        report = json.loads(self.benchctl("compare", "main", branch, *cases, "--format=json"))
        return {
            case["case"]: verdict
            for case in compared_cases(report)
            for verdict in (case["memory"]["verdict"], case["time"]["verdict"])
            if verdict in ("worse", "better")
        }

    def best_of_five(self, branch: str) -> Verdicts:
        for label, ref in [("base", "main"), ("candidate", branch)]:
            self.benchctl("run", ref, f"--label={label}", *(f"--case={name}" for name in CASES))
        files = ["results/base/all.json", "results/candidate/all.json"]
        report = json.loads(self.benchctl("report", *files, "--format=json"))
        return {
            case["case"]: "worse" if case["time"]["ratio"] > 1 else "better"
            for case in report["cases"]
            if abs(case["time"]["ratio"] - 1) > 0.05  # The ratio of the two fastest samples.
        }

    def asv(self, branch: str, rounds: int = ASV_ROUNDS) -> Verdicts:
        command = ["asv", "continuous", "--factor=1.05", "--interleave-rounds"]
        command += [f"--attribute=rounds={rounds}", "main", branch]
        output = self.run(*command, home=self.folder, most_status=1)  # 1 means "slower".
        if "failed" in output or not re.search("PERFORMANCE|BENCHMARKS", output):
            sys.exit(f"asv gave no comparison:\n{output}")
        rows = re.findall(r"^\| ([+-]) .*time_case\('(\w+)'\)", output, re.MULTILINE)
        return {name: "worse" if sign == "+" else "better" for sign, name in rows}


@dataclass
class Score:
    judge: Callable[[str], Verdicts]
    equal: int = 0
    planted: int = 0
    false_alarms: int = 0
    found: dict[float, int] = field(default_factory=lambda: dict.fromkeys(SLOWDOWNS, 0))
    seconds: float = 0

    def play(self, tool: str, number: int, planted: dict[str, float]) -> None:
        start = time.monotonic()
        verdicts = self.judge(f"trial-{number}")
        self.seconds += time.monotonic() - start
        self.planted += bool(planted)
        self.equal += not planted
        self.false_alarms += bool(verdicts and not planted)
        for name, share in planted.items():
            self.found[share] += verdicts.get(name) == "worse"
        print(f"{number} {planted} {tool}: {verdicts}", file=sys.stderr, flush=True)

    @property
    def misses(self) -> int:
        return self.planted * len(SLOWDOWNS) - sum(self.found.values())

    @property
    def seconds_of_trial(self) -> float:
        return self.seconds / (self.equal + self.planted)

    def errs_more_than(self, other: "Score") -> bool:
        return self.false_alarms > other.false_alarms or self.misses > other.misses

    def row(self, tool: str) -> str:
        found = " | ".join(f"{self.found[share]} of {self.planted}" for share in SLOWDOWNS)
        seconds = self.seconds_of_trial
        return f"| {tool} | {self.false_alarms} of {self.equal} | {found} | {seconds:.0f} s |"


def match_errors(arena: Arena, trials: list[dict[str, float]], ours: Score, asv: Score) -> Score:
    """Gives the score of asv's last setting. Any other is given up at its first error too many."""
    rounds = ASV_ROUNDS
    while asv.errs_more_than(ours) and rounds < MOST_ASV_ROUNDS:
        rounds *= 2
        tool, asv = f"asv, {rounds} rounds", Score(partial(arena.asv, rounds=rounds))
        for number, planted in enumerate(trials):
            if rounds == MOST_ASV_ROUNDS or not asv.errs_more_than(ours):
                asv.play(tool, number, planted)
        print(asv.row(tool), flush=True)
    return asv


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--equal", type=int, default=20, help="comparisons of equal builds")
    parser.add_argument("--planted", type=int, default=9, help="comparisons with both slowdowns")
    counts = parser.parse_args()
    if min(counts.equal, counts.planted) < 1:
        parser.error("--equal and --planted must each be at least 1")
    trials: list[dict[str, float]] = [{}] * counts.equal
    for turn in range(counts.planted):
        trials.append({CASES[(turn + n) % len(CASES)]: share for n, share in enumerate(SLOWDOWNS)})

    with tempfile.TemporaryDirectory() as folder:
        arena = Arena(Path(folder))
        scores = {
            "Delta Bench": Score(arena.delta_bench),
            "Best of 5": Score(arena.best_of_five),
            "asv": Score(arena.asv),
        }
        arena.set_up_asv()
        for number, planted in enumerate(trials):
            arena.commit(f"trial-{number}", planted)
            for tool, score in scores.items():
                score.play(tool, number, planted)

        print("| Tool | Equal builds with a false alarm | 10% found | 25% found | Time for each |")
        print("|---|---|---|---|---|")
        print(*(score.row(tool) for tool, score in scores.items()), sep="\n", flush=True)
        ours, targets = scores["Delta Bench"], Targets()
        asv = match_errors(arena, trials, ours, scores["asv"])

    targets.at_most("our time over asv's", ours.seconds_of_trial / asv.seconds_of_trial, 0.5, "")
    fewest = min(score.false_alarms for score in scores.values())
    targets.holds("no tool has fewer false alarms", ours.false_alarms == fewest)
    targets.holds("each 25% slowdown is found", ours.found[0.25] == ours.planted)
    targets.exit()


if __name__ == "__main__":
    main()
