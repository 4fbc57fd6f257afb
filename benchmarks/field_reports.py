#!/usr/bin/python3
"""Runs four regressions that delta-rs users reported, between the real releases.

Each gets a standard suite, at the default settings. Arguments choose some by their issue numbers.
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from measuring import Targets, compare

Case = dict[str, Any]


def more_of(measure: str) -> Callable[[Case], str | None]:
    def find(case: Case) -> str | None:
        estimate = case.get(measure, {})
        return f"{measure} x{estimate['ratio']:.2f}" if estimate.get("verdict") == "worse" else None

    return find


def fails(case: Case) -> str | None:
    is_new_failure = case["status"] == "failed" and case["regression"]
    return case["message"].splitlines()[-1][:100] if is_new_failure else None


def scans_more_files(case: Case) -> str | None:
    files = case["metrics"].get("files_scanned", {})
    is_worse = files.get("verdict") == "worse"
    return f"files_scanned {files['base']} to {files['candidate']}" if is_worse else None


REPORTS = {
    "4422": ("MERGE needs more memory", "1.5.0", "1.5.1", "merge_dml", more_of("memory")),
    "4269": ("the log is read on every call", "1.3.1", "1.3.2", "metadata", more_of("time")),
    "4475": ("a valid MERGE is rejected", "1.5.0", "1.6.0", "merge_dml", fails),
    "3432": ("MERGE scans more partitions", "0.24.0", "0.25.5", "merge_dml", scans_more_files),
}


def main() -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as home:
        for issue in sys.argv[1:] or REPORTS:
            what, good, bad, suite, find = REPORTS[issue]
            done = compare(Path(home), f"pypi:{good}", f"pypi:{bad}", suite)
            found = [f"{case['case']}: {find(case)}" for case in done.report["cases"] if find(case)]
            title = f"issue {issue}, {what}: {good} to {bad}, {suite}, {done.seconds:.0f} s"
            targets.holds("\n         ".join([title, *found]), bool(found))
    targets.exit()


if __name__ == "__main__":
    main()
