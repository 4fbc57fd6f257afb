"""The harness protocol (docs/projects.md)."""

import json
import os
import sys

from . import fixtures
from .suites import SUITES
from .workspace import Workspace


def serve(name: str) -> None:
    case = next((cases[name] for cases in SUITES.values() if name in cases), None)
    if case is None:
        sys.exit(f"there is no case named {name}")
    workspace = Workspace.from_environment()
    for line in sys.stdin:
        request = line.strip()
        if request not in ("time", "check"):
            sys.exit(f"unknown request: {request}")
        outcome = case(workspace)
        if request == "time":
            answer = json.dumps({"elapsed_ms": outcome.seconds * 1e3, "metrics": outcome.metrics})
        else:
            answer = json.dumps({"result_hash": outcome.result_hash()})
        del outcome  # Its rows must not count towards the next step's memory.
        print(answer, flush=True)


match sys.argv[1:]:
    case ["list"]:
        for suite, names in SUITES.items():
            for case_name in names:
                print(json.dumps({"suite": suite, "case": case_name}))
    case ["data"]:
        fixtures.write_all(Workspace.from_environment())
    case ["run", case_name]:
        serve(case_name)
    case _:
        sys.exit("usage: python3 -m delta_harness list | data | run CASE")

# Tearing down the interpreter is slow, and native threads can abort the process during it.
sys.stdout.flush()
os._exit(0)
