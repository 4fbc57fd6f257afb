"""Hands a step's result to the agent, with the known answer (docs/workloads.md)."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from . import storage
from .outcome import Outcome
from .rows_file import write_rows
from .workspace import Workspace

ANSWERS = "answers"
# More would take as long as a step, and are left to the check.
MOST_ROWS_OF_TIMED_STEP = 1000


def referee(*arguments: str) -> bytes:
    return subprocess.check_output([f"{os.environ['BENCH_OUT']}/referee", *arguments])


def is_cheap(outcome: Outcome) -> bool:
    few_rows = outcome.rows is None or outcome.rows.num_rows <= MOST_ROWS_OF_TIMED_STEP
    return few_rows and outcome.changed_table is None


def result_of(case: str, outcome: Outcome, workspace: Workspace) -> dict[str, object]:
    """The fields of the answer that hold it."""
    scratch = Path(os.environ["BENCH_SCRATCH"])
    if (table := outcome.changed_table) is not None:
        if storage.is_url(table):
            storage.download(table, folder := scratch / "downloaded")
            table = str(folder)
        return dict(json.loads(referee("check", case, table, *outcome.facts)))
    fields: dict[str, object] = {"result_rows": "result"}
    header = "[]"
    if (known := workspace.fixtures / ANSWERS / case).exists():
        fields["right_rows"] = shutil.copyfile(known, scratch / "right").name
        header = known.read_text().partition("\n")[0]
    columns = [] if outcome.rows is None else outcome.rows.columns
    rows = zip(*(column.to_pylist() for column in columns), strict=True)
    write_rows(scratch / "result", header, [*outcome.facts, *rows])
    return fields
