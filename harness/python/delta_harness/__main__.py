"""The harness protocol (docs/projects.md)."""

import json
import os
import re
import sys
from pathlib import Path

from deltalake.exceptions import DeltaError, DeltaProtocolError

from . import catalog, fixtures, storage
from .clock import mark
from .outcome import Outcome, UnsupportedError
from .results import ANSWERS, is_cheap, result_of
from .seen import versions_seen
from .suites import Case, find, memory
from .workspace import Workspace


def step(case: Case, workspace: Workspace) -> Outcome:
    mark(b"stop")  # So that the set-up's requests to a store are not slowed down.
    workspace.clean_up()
    return case(workspace)


def time_answer(name: str, outcome: Outcome, workspace: Workspace) -> dict[str, object]:
    written = workspace.written(outcome.changed_table) if outcome.changed_table else {}
    return {
        "elapsed_ms": max(round(outcome.seconds * 1e3, 3), 0.001),
        "metrics": {**outcome.metrics, **written},
        **(result_of(name, outcome, workspace) if is_cheap(outcome) else {}),
    }


def serve(name: str) -> None:
    if not (case := find(name)):
        sys.exit(f"there is no case named {name}")
    workspace = Workspace.from_environment()
    # Standard output is kept for the answers. Whatever delta-rs prints goes to standard error.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    timed = None  # A check looks at the last timed step, and does the work only if it has none.
    for request in map(str.strip, sys.stdin):
        try:
            if request == "time":
                timed = None
                answer = time_answer(name, timed := step(case, workspace), workspace)
            elif request == "check":
                answer, timed = result_of(name, timed or step(case, workspace), workspace), None
            else:
                sys.exit(f"unknown request: {request}")
        except (UnsupportedError, DeltaProtocolError) as why:
            answer = {"unsupported": str(why)}
        except DeltaError as why:
            if not (refusal := re.search(r"Unsupported \w+ features required.*", str(why))):
                raise
            answer = {"unsupported": refusal[0]}
        print(json.dumps(answer), file=answers, flush=True)
    workspace.clean_up()


def upload(workspace: Workspace) -> None:
    for table in filter(Path.is_dir, workspace.fixtures.iterdir()):
        if table.name == ANSWERS:
            continue
        try:
            storage.remove(workspace.fixture(table.name))
            storage.copy(table, workspace.fixture(table.name))
        except OSError as error:
            why = re.sub(r"(\x1b\[\d*m|\s)+", " ", str(error))  # delta-rs colours its errors.
            sys.exit(f"cannot write to the store. Check its bucket and keys: {why}")


match sys.argv[1:]:
    case ["list"]:
        print(*catalog.LINES, json.dumps({"sees": versions_seen()}), sep="\n")
    case ["data"] if "BENCH_CASE" in os.environ:
        memory.write_input(Workspace.from_environment(), os.environ["BENCH_CASE"])
    case ["data"]:
        fixtures.write_wanted(Workspace.from_environment())
    case ["upload"]:
        upload(Workspace.from_environment())
    case ["clean"]:
        storage.remove(os.environ["BENCH_SCRATCH_URL"])
    case ["run", case_name]:
        serve(case_name)
    case _:
        sys.exit("usage: python3 -m delta_harness list | data | upload | clean | run CASE")

# Tearing down the interpreter is slow, and native threads can abort the process during it.
sys.stdout.flush()
os._exit(0)
