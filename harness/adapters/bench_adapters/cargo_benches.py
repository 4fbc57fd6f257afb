"""`--cargo-bench`: a case is a benchmark of criterion or divan.

Each step runs the target's program on that one benchmark, for as short a time as the framework
allows, and takes the time that the framework has printed.
"""

import json
import os
import re
import sys
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from .advice import advice_on, lack_behind
from .bench_program import Program, ProgramError
from .clock import Clock
from .criterion import Criterion
from .divan import Divan
from .protocol import Case, Requests, UnsupportedError
from .work import Work

# The end of a name that was numbered or shortened, or an escaped letter.
ALTERED_NAME = re.compile(r" #\d+$|…[0-9a-f]{8}$|\\")
# Of the way in which a step is timed. Raising it starts new series in the history.
VERSION = "2"


class Target:
    def __init__(self, work: Work, built: dict[str, Any]) -> None:
        """`built` is what cargo_build.py has found out about it."""
        self.name: str = built["owner"] + built["name"]
        self._work = work
        self._built = built
        self._is_divan = built.get("framework") == "divan"
        # divan's names start with the target's by themselves.
        is_named = self._is_divan or len(work.cargo_benches) == 1
        self._prefix: str = built["owner"] if is_named else f"{self.name}::"

    def _framework(self) -> Criterion | Divan:
        if refusal := self._built.get("refusal"):
            raise UnsupportedError(refusal)
        file = Path(os.environ["BENCH_ADDED"], "benches", self.name)
        program = Program(file, self._work.enter_checkout() / self._built["folder"])
        return Divan(program) if self._is_divan else Criterion(program, self._built["version"])

    def cases(self) -> Iterator[Case]:
        if stand_in := self._built["stand_in"]:
            yield Case("cargo", self.name, partial(fail_for, stand_in))
            return
        try:
            framework = self._framework()
            if not (names := framework.names()):
                raise UnsupportedError("it lists no benchmark. It may need --features or --env.")
        except (ProgramError, UnsupportedError) as error:
            why = str(error)
            if isinstance(error, ProgramError):
                why = f"the target can't list its benchmarks: {why}\n{advice_on(why)}".strip()
            yield Case("cargo", self.name, partial(Requests.refuse, why=why))
            return
        seen: Counter[str] = Counter()
        for name in names:
            seen[name] += 1
            shown = "".join(c if c.isprintable() else repr(c)[1:-1] for c in name)
            yield Case(
                "cargo",
                self._prefix + shown + (f" #{seen[name]}" if seen[name] > 1 else ""),
                partial(serve, framework, name, seen[name] - 1),
                version=VERSION,
                has_memory=framework.has_memory,
            )

    def evident_case(self, name: str) -> Case | None:
        start = self._prefix + (self._built["name"].replace("-", "_") + "::") * self._is_divan
        if name == self.name or not name.startswith(start) or ALTERED_NAME.search(name):
            return None
        benchmark = name.removeprefix(self._prefix)
        return Case("cargo", name, partial(serve, self._framework(), benchmark, 0))


def fail_for(stand_in: str, _: Requests) -> None:
    sys.exit(
        f"the target is built on a published {stand_in}, and not on this commit's. "
        "Give that dependency a `path`."
    )


def time_step(framework: Criterion | Divan, name: str, index: int) -> float:
    """Of one iteration, in nanoseconds. `index` chooses among benchmarks of the same name."""
    clock = Clock()
    times = framework.times(name)
    if index >= len(times):
        raise UnsupportedError("its framework printed no time. Check that it calls its Bencher.")
    passed = clock.nanoseconds()
    if times[index] > passed:
        raise UnsupportedError("its iter_custom or Measurement gives more time than has passed.")
    # The framework does not tell when it iterates, so its whole run counts as iterations.
    clock.stop(calls=passed / max(times[index], 0.01))
    return times[index]


def serve(framework: Criterion | Divan, name: str, index: int, requests: Requests) -> None:
    for request in requests:
        try:
            requests.answer_time(request, time_step(framework, name, index))
        except ProgramError as error:
            if not (lack := lack_behind(str(error))):
                sys.exit(f"{error}\n{advice_on(str(error))}")
            requests.answer({"unsupported": f"it needs {lack}, which the sandbox lacks: {error}"})


def cases(work: Work, wanted: str | None = None) -> Iterator[Case]:
    """A listing runs every benchmark's set-up, so it is spared where `wanted` says enough."""
    built = json.loads(Path(os.environ["BENCH_ADDED"], "benches.json").read_text())
    targets = [Target(work, facts) for facts in built]
    if wanted and not work.pytest:
        yield from filter(None, (target.evident_case(wanted) for target in targets))
    for target in targets:
        yield from target.cases()
