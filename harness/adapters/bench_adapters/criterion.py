"""The command line and the output of criterion, and of CodSpeed's copy of it."""

import os
import re
import shutil
from pathlib import Path

from .bench_program import NANOSECONDS, Program, literal
from .protocol import UnsupportedError

# criterion cuts a name after 100 bytes, at the start of a letter, and adds "...".
SHORTEST_CUT_NAME_BYTES = 100
# The lower bound, the estimate and the upper bound, each with its unit.
INTERVAL = re.compile(r" *[\d.]+ *(?:\D.*?)? +([\d.]+) *(\D.*?)? +[\d.]+ *(?:\D.*)?")
# It doubles the iterations for 0.1 s, and then until two samples agree to within that level, or
# the time is up. So a slow first call is left out, as by a warm-up.
QUICK = ["--quick", "--significance-level=0.25", "--discard-baseline"]
USUAL_SECONDS = 3
SECONDS_FOR_SLOW_WORK = 30


class Criterion:
    # It repeats quicker code more often, and some of its loops keep every result.
    has_memory = False

    def __init__(self, program: Program, version: str | None) -> None:
        """CodSpeed's copy has no `version`. It was made from 0.5."""
        self._program = program
        self._version = tuple(map(int, re.findall(r"\d+", version or "0.5")))
        self._seconds = USUAL_SECONDS
        self._home = Path(os.environ["BENCH_SCRATCH"], "criterion")
        if self._version < (0, 3, 3):
            raise UnsupportedError(
                f"it uses criterion {version}, and 0.3.3 or later is needed. "
                "Run: cargo update criterion"
            )

    def _run(self, *arguments: str) -> str:
        shutil.rmtree(self._home, ignore_errors=True)
        return self._program.run(*arguments, CRITERION_HOME=str(self._home))

    def names(self) -> list[str]:
        names: list[str] = []
        for title in re.findall(r"^(.+): bench(?:mark)?$", self._run("--list"), re.MULTILINE):
            # It numbers equal names, but only within one `criterion_group!`.
            plain = re.sub(r" #\d+$", "", title)
            names.append(plain if plain in names else title)
        return names

    def times(self, name: str) -> list[float]:
        if self._version < (0, 4):
            return self._times(name, "--warm-up-time=1", "--measurement-time=1", "--sample-size=10")
        times = self._times(name, *QUICK, f"--measurement-time={self._seconds}")
        # If the first call has used up the limit, it is at least a fifth of the estimate.
        if self._seconds == USUAL_SECONDS and max(times, default=0) > USUAL_SECONDS * 1e9 / 5:
            self._seconds = SECONDS_FOR_SLOW_WORK
            return self.times(name)
        return times

    def _times(self, name: str, *flags: str) -> list[float]:
        only = f"^{literal(name)}$"
        if name.endswith("...") and len(name.encode()) >= SHORTEST_CUT_NAME_BYTES:
            only = f"^{literal(name[:-3])}."
        printed = self._run(*flags, "--noplot", "--color=never", "--nresamples=1001", only)
        if "took zero time" in printed:
            raise UnsupportedError("criterion measured zero. Check its iter_custom or Measurement.")
        intervals = re.findall(rf"{re.escape(name)}(?: #\d+)?\s*time: +\[(.*)\]", printed)
        return [nanoseconds_in(interval) for interval in intervals]


def nanoseconds_in(interval: str) -> float:
    found = INTERVAL.fullmatch(interval)
    if found and found[2] in NANOSECONDS:
        return float(found[1]) * NANOSECONDS[found[2]]
    figure = f"{found[1]} {found[2] or ''}" if found else interval
    raise UnsupportedError(
        f"it has a criterion Measurement of its own, which gives no time but {figure.strip()}"
    )
