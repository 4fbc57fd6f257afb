"""The harness protocol (docs/projects.md)."""

import json
import os
import re
import sys
from pathlib import Path

from deltalake.exceptions import DeltaProtocolError

from . import catalog, fixtures, storage
from .clock import mark
from .outcome import UnsupportedError
from .suites import Case, find, memory
from .workspace import Workspace


def answer(case: Case, request: str, workspace: Workspace) -> dict[str, object]:
    mark(b"stop")  # So that the set-up's requests to a store are not slowed down.
    try:
        outcome = case(workspace)
    except (UnsupportedError, DeltaProtocolError) as why:
        return {"unsupported": str(why)}
    if request == "check":
        return {"result_hash": outcome.result_hash()}
    return {"elapsed_ms": max(round(outcome.seconds * 1e3, 3), 0.001), "metrics": outcome.metrics}


def serve(name: str) -> None:
    if not (case := find(name)):
        sys.exit(f"there is no case named {name}")
    workspace = Workspace.from_environment()
    # Standard output is kept for the answers. Whatever delta-rs prints goes to standard error.
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    for line in sys.stdin:
        request = line.strip()
        if request not in ("time", "check"):
            sys.exit(f"unknown request: {request}")
        text = json.dumps(answer(case, request, workspace))
        workspace.clean_up()
        print(text, file=answers, flush=True)


def upload(workspace: Workspace) -> None:
    for table in filter(Path.is_dir, workspace.fixtures.iterdir()):
        try:
            storage.remove(workspace.fixture(table.name))
            storage.copy(table, workspace.fixture(table.name))
        except OSError as error:
            why = re.sub(r"(\x1b\[\d*m|\s)+", " ", str(error))  # delta-rs colours its errors.
            sys.exit(f"cannot write to the store. Check its bucket and keys: {why}")


match sys.argv[1:]:
    case ["list"]:
        print(*catalog.LINES, sep="\n")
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
