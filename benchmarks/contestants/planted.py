"""The Python harness's cases, each slowed by the share that the commit's planted.json gives it."""

import json
from collections.abc import Callable
from pathlib import Path
from time import perf_counter

from delta_harness.outcome import Outcome
from delta_harness.suites import CASES
from delta_harness.workspace import Workspace

Case = Callable[[Workspace], Outcome]


def slowed(case: Case, share: float) -> Case:
    def run(workspace: Workspace) -> Outcome:
        outcome = case(workspace)
        start = perf_counter()
        while perf_counter() - start < share * outcome.seconds:
            pass
        outcome.seconds += perf_counter() - start
        return outcome

    return run


def plant(folder: Path) -> dict[str, Case]:
    """Changes the harness's own table, and gives all cases by name."""
    shares = json.loads((folder / "planted.json").read_text())
    for name, case in CASES.items():
        CASES[name] = slowed(case, shares.get(name, 0))
    return CASES
