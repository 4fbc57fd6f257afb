"""What the benchmarks share: running benchctl, and watching the agent's memory."""

import json
import os
import re
import socket
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
BENCHCTL = ROOT / "benchctl"


@dataclass
class Comparison:
    report: dict[str, Any]
    seconds: float
    agent_peak_bytes: int


def peak_bytes(process: int | str) -> int:
    """The high-water mark of its resident memory, or 0 once it has ended."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process}/status").read_text())
    return int(found[1]) * 1024 if found else 0


def agent_peak_bytes(client: int) -> int:
    """That of the agent that `client` started, or 0 if there is none just now."""
    try:
        for child in Path(f"/proc/{client}/task/{client}/children").read_text().split():
            if Path(f"/proc/{child}/comm").read_text() == "bench-agent\n":
                return peak_bytes(child)
    except (FileNotFoundError, ProcessLookupError):
        pass
    return 0


def compare(home: Path, *arguments: str | Path) -> Comparison:
    """Runs `benchctl compare` with its state and caches in `home`."""
    command = [BENCHCTL, "compare", "--format=json", *arguments]
    environment = {**os.environ, "DELTA_BENCH_HOME": str(home)}
    start, peak = time.monotonic(), 0
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as client:
        while True:
            peak = max(peak, agent_peak_bytes(client.pid))
            try:
                output, _ = client.communicate(timeout=0.5)
                break
            except subprocess.TimeoutExpired:
                continue
    if client.returncode != 0:
        sys.exit(f"benchctl exited with status {client.returncode}")
    return Comparison(json.loads(output), time.monotonic() - start, peak)


def benchctl(home: Path, *arguments: str | Path) -> dict[str, Any]:
    """The JSON of any other command."""
    environment = {**os.environ, "DELTA_BENCH_HOME": str(home)}
    output = subprocess.check_output([BENCHCTL, *arguments, "--format=json"], env=environment)
    return dict(json.loads(output))


def compared_cases(report: dict[str, Any]) -> list[dict[str, Any]]:
    """All of its cases. A figure means nothing if one of them was not timed, so that is fatal."""
    if {case["status"] for case in report["cases"]} != {"compared"}:
        sys.exit(f"Job {report['job']} did not compare all of its cases: {report['summary']}")
    return list(report["cases"])


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def git(repository: Path, *arguments: str) -> None:
    identity = ["-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.org"]
    subprocess.run(["git", "-C", repository, *identity, *arguments], check=True)


def profile_of_builds(folder: Path, home: Path, *sides: dict[str, Any]) -> Path:
    """Its refs `base` and `candidate` are two builds of the Rust harness that `home` has cached."""
    builds = home / "cache/v1/builds"
    repository = folder / "builds"
    repository.mkdir()
    git(repository, "init", "--quiet")
    for name, build in zip(("base", "candidate"), sides, strict=True):
        (repository / "key").write_text(build["key"])
        git(repository, "add", "key")
        git(repository, "commit", "--quiet", f"--message={name}")
        git(repository, "tag", name)
    profile = {
        "name": "built",
        "repository": "builds",
        "toolchain": f"echo {builds}",
        "build": f'cp "{builds}/$(cat key)"/* "$BENCH_OUT"',
        "harness": '"$BENCH_OUT/delta-bench-harness"',
    }
    (folder / "built.yaml").write_text(json.dumps(profile))
    return folder / "built.yaml"


class Targets:
    """Prints each figure beside its target, and remembers whether all were met."""

    def __init__(self) -> None:
        self.outcomes: list[bool] = []

    def at_most(self, what: str, value: float, limit: float, unit: str) -> None:
        figure = f"{value:.0f}" if value >= 100 else f"{value:.3g}"
        self.holds(f"{what}: {figure} {unit} (target: at most {limit:g})", value <= limit)

    def clearing(self, reports: list[dict[str, Any]]) -> None:
        """Of comparisons of equal builds: how often they pass, and how long they measure."""
        clear = sum(report["outcome"] == "clear" for report in reports)
        what = f"{clear} of {len(reports)} reports are clear (target: 9 in 10)"
        self.holds(what, clear >= 0.9 * len(reports))
        seconds, timed = (
            statistics.mean(report["measuring"][key] for report in reports)
            for key in ("seconds", "timed_seconds")
        )
        steps = statistics.mean(
            sum(case["time"]["base"] for case in report["cases"] if case["pairs"]) / 1e3
            for report in reports
        )
        self.at_most("measuring", seconds, 300, "s")
        self.at_most(f"that, in sums of the cases' steps of {steps:.1f} s", seconds / steps, 60, "")
        self.holds(f"{timed / seconds:.0%} of it is timed (target: 75%)", timed >= 0.75 * seconds)

    def agent_memory(self, comparison: Comparison) -> None:
        if comparison.agent_peak_bytes == 0:
            self.holds("agent's peak memory: the agent was never seen", False)
        else:
            self.at_most("agent's peak memory", comparison.agent_peak_bytes / 1e6, 60, "MB")

    def holds(self, what: str, met: bool) -> None:
        self.outcomes.append(met)
        print(f"{'met   ' if met else 'MISSED'} {what}", flush=True)

    def exit(self) -> None:
        if not self.outcomes:
            sys.exit("Nothing was measured.")
        sys.exit(0 if all(self.outcomes) else 1)
