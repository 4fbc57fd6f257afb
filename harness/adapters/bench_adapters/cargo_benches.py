"""`--cargo-bench`: a case is a benchmark of criterion or divan.

Each step runs the target's program on that one benchmark, for as short a time as the framework
allows, and takes the time that the framework has measured.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from .advice import advice_on, lack_behind
from .clock import Clock
from .protocol import Case, Requests
from .work import Work

# The end of a row of divan's table: the median, the mean, the samples and the iterations.
DIVAN_ROW = re.compile(r"│ *([\d.]+) (\S+) *│ *[\d.]+ \S+ *│ *\d+ *│ *\d+ *$", re.MULTILINE)
NANOSECONDS = {"ps": 1e-3, "ns": 1, "µs": 1e3, "ms": 1e6, "s": 1e9, "m": 6e10, "h": 3.6e12}


class ProgramError(Exception):
    pass


class Target:
    def __init__(self, work: Work, name: str, package: str) -> None:
        self.name = name
        self._program = Path(os.environ["BENCH_ADDED"], "benches", name)
        self._folder = work.enter_checkout() / package
        self._help = ""

    def _run(self, *arguments: str, **variables: str) -> str:
        environment = {**os.environ, "CARGO_MANIFEST_DIR": str(self._folder), **variables}
        done = subprocess.run(
            [self._program, "--bench", *arguments],
            cwd=self._folder,
            env=environment,
            capture_output=True,
            text=True,
            errors="replace",
            check=False,
        )
        if done.returncode != 0:
            raise ProgramError(done.stderr[-3000:] or f"it exited with status {done.returncode}")
        return done.stdout

    @property
    def is_divan(self) -> bool:
        return "--sample-count" in self._help

    def benchmarks(self) -> list[str]:
        self._help = self._run("--help")
        if not self.is_divan and "--save-baseline" not in self._help:
            raise ProgramError("it uses neither criterion nor divan")
        # Only for nextest does divan print whole names.
        listed = self._run("--list", *["--format=terse"] * self.is_divan, NEXTEST="1")
        return re.findall(r"^(.+): bench(?:mark)?$", listed, re.MULTILINE)

    def time(self, benchmark: str) -> float:
        """Of one iteration, in nanoseconds."""
        if self.is_divan:
            table = self._run("--color=never", "--max-time=0.05", "--exact", "--", benchmark)
            times = [float(time) * NANOSECONDS[unit] for time, unit in DIVAN_ROW.findall(table)]
        else:
            times = list(self._criterion_times(benchmark))
        if not times:
            raise ProgramError("its framework reported no time")
        return sum(times)

    def _criterion_times(self, benchmark: str) -> Iterator[float]:
        home = Path(os.environ["BENCH_SCRATCH"], "criterion")
        shutil.rmtree(home, ignore_errors=True)
        # Its quick mode stops after 0.1 s, once two samples agree to within that level.
        flags = ["--quick", "--significance-level=0.99"]
        if "--quick" not in self._help:
            flags = ["--warm-up-time=1", "--measurement-time=1", "--sample-size=10"]
        only = "^" + re.sub(r"([\\.+*?()|\[\]{}^$])", r"\\\1", benchmark) + "$"
        self._run(*flags, "--noplot", "--nresamples=1001", only, CRITERION_HOME=str(home))
        for file in home.rglob("new/sample.json"):
            sample = json.loads(file.read_text())
            yield sum(sample["times"]) / sum(sample["iters"])


def serve(target: Target, benchmark: str, requests: Requests) -> None:
    for request in requests:
        try:
            clock = Clock()
            nanoseconds = target.time(benchmark)
            # The framework does not tell when it iterates, so its whole run counts as iterations.
            clock.stop(calls=max(1, clock.nanoseconds() / max(nanoseconds, 0.01)))
            requests.answer_time(request, nanoseconds)
        except ProgramError as error:
            if not (lack := lack_behind(str(error))):
                sys.exit(f"{error}\n{advice_on(str(error))}")
            requests.answer({"unsupported": f"it needs {lack}, which the sandbox lacks: {error}"})


def cases(work: Work) -> Iterator[Case]:
    packages = json.loads(Path(os.environ["BENCH_ADDED"], "benches.json").read_text())
    for name, package in packages.items():
        target = Target(work, name, package)
        try:
            benchmarks = target.benchmarks()
        except ProgramError as error:
            why = f"the target can't list its benchmarks: {error}\n{advice_on(str(error))}".strip()
            yield Case("cargo", name, partial(Requests.refuse, why=why))
            continue
        for benchmark in benchmarks:
            is_named = target.is_divan or len(work.cargo_benches) == 1
            # criterion repeats quicker code more often, and some of its loops keep every result.
            yield Case(
                "cargo",
                benchmark if is_named else f"{name}::{benchmark}",
                partial(serve, target, benchmark),
                has_memory=target.is_divan,
            )
