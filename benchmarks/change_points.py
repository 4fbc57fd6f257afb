#!/usr/bin/python3
"""The watcher against ruptures, on the same 600 seeded series of 500 commits."""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measuring import ROOT, Targets

Series = dict[str, Any]
Spans = list[list[int]]
"""The first and the last commit of each change."""

NEW_RUNNER_AT = 450
NEW_RUNNER_SPEED = 1.15


def by_ruptures(signal: str) -> Callable[[Series], Spans]:
    """PELT for shifts in the mean, with 1.5 times the BIC's penalty."""
    import numpy as np
    import ruptures

    def find(series: Series) -> Spans:
        values = (
            np.cumsum(np.log(series["ratios"])) if signal == "ratios" else np.log(series["times"])
        )
        if signal == "times on two runners":
            values[NEW_RUNNER_AT:] -= np.log(NEW_RUNNER_SPEED)
        penalty = 3 * np.var(np.diff(values)) / 2 * np.log(len(values))
        ends = ruptures.KernelCPD("linear", min_size=2).fit_predict(values, pen=penalty)
        return [[end + 1, end + 1] for end in ends[:-1]]

    return find


def is_hit(series: Series, spans: Spans) -> bool:
    first = series["first"]
    if series["kind"] == "step":
        return any(first - 2 <= start and end <= first + 2 for start, end in spans)
    if series["kind"] == "drift":
        return any(start <= first + 11 and end >= first - 2 for start, end in spans)
    return bool(spans)


def main() -> None:
    subprocess.run([ROOT / "scripts/build", "tests"], check=True, stdout=subprocess.DEVNULL)
    printed = subprocess.check_output([ROOT / "build/bin/watched-series"], cwd=ROOT)
    every = [json.loads(line) for line in printed.splitlines()]
    finders: dict[str, Callable[[Series], Spans]] = {"Delta Bench": lambda series: series["found"]}
    for signal in ("times", "times on two runners", "ratios"):
        finders[f"ruptures, on the {signal}"] = by_ruptures(signal)
    shares = {}
    for name, find in finders.items():
        for kind in ("none", "step", "drift"):
            hits = [is_hit(series, find(series)) for series in every if series["kind"] == kind]
            shares[name, kind] = sum(hits) / len(hits)
        print(
            name, *(f"| {kind} {share:.1%}" for (of, kind), share in shares.items() if of == name)
        )
    targets = Targets()
    targets.at_most("unchanged series flagged", 100 * shares["Delta Bench", "none"], 1, "%")
    for kind in ("step", "drift"):
        targets.at_most(f"{kind}s missed", 100 - 100 * shares["Delta Bench", kind], 10, "%")
    targets.exit()


if __name__ == "__main__":
    command = [ROOT / "scripts/python-tools", ROOT / "benchmarks/requirements.txt"]
    tools = Path(subprocess.check_output(command, text=True).strip())
    if Path(sys.executable).parent != tools:
        os.execv(tools / "python", [str(tools / "python"), __file__])
    main()
