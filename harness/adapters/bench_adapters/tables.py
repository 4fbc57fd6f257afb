"""`--table`: opening, listing and scanning a Delta table, which is only read."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from .clock import Clock
from .protocol import Case, Requests
from .result_digest import digest_of
from .work import Work

if TYPE_CHECKING:
    from deltalake import DeltaTable

# It gets the table's path and the table, and whether its result will be checked.
Operation = Callable[[str, "DeltaTable", bool], object]


def summary(batches: Iterable[object], is_checked: bool) -> object:
    """Totals, since hashing each row of a large table would take minutes."""
    import pyarrow.compute

    totals: Counter[str] = Counter()
    for batch in batches:
        if not is_checked:
            continue
        rows = pyarrow.record_batch(batch)
        totals["rows"] += rows.num_rows
        for name, column in zip(rows.schema.names, rows.columns, strict=True):
            totals[f"nulls of {name}"] += column.null_count
            if pyarrow.types.is_integer(column.type):
                total = totals[f"sum of {name}"] + (pyarrow.compute.sum(column).as_py() or 0)
                totals[f"sum of {name}"] = total % 2**64
    return totals


def open_table(path: str, table: "DeltaTable", _is_checked: bool) -> object:
    return type(table)(path).version()


def list_files(_path: str, table: "DeltaTable", is_checked: bool) -> object:
    files = table.file_uris()
    return {file.rpartition("/")[2] for file in files} if is_checked else None


def scan(_path: str, table: "DeltaTable", is_checked: bool) -> object:
    return summary(table.to_pyarrow_dataset().to_batches(), is_checked)


def scan_by_sql(_path: str, table: "DeltaTable", is_checked: bool) -> object:
    import deltalake.exceptions

    if not hasattr(deltalake, "QueryBuilder"):
        raise deltalake.exceptions.DeltaProtocolError("this release has no QueryBuilder")
    result = deltalake.QueryBuilder().register("t", table).execute("SELECT * FROM t")
    return summary(getattr(result, "fetchall", lambda: result)(), is_checked)


OPERATIONS: dict[str, Operation] = {
    "table_open": open_table,
    "table_list_files": list_files,
    "table_scan": scan,
    "table_scan_sql": scan_by_sql,
}


def serve(path: str, operation: Operation, requests: Requests) -> None:
    # Not at the top, since the cases are listed without a build.
    import deltalake.exceptions

    if not Path(path, "_delta_log").is_dir():
        sys.exit(f"{path} is no Delta table, since it has no folder _delta_log.")
    for request in requests:
        try:
            table = deltalake.DeltaTable(path)
            clock = Clock()
            result = operation(path, table, request == "check")
        except deltalake.exceptions.DeltaProtocolError as error:
            requests.answer({"unsupported": str(error)})
            continue
        requests.answer_time(request, clock.stop(), digest_of(result))


def cases(work: Work) -> list[Case]:
    names = [Path(path).name for path in work.tables]
    labels = names if len(set(names)) == len(names) else work.tables
    return [
        Case(
            "table",
            name if len(names) == 1 else f"{name}[{label}]",
            partial(serve, path, operation),
        )
        for path, label in zip(work.tables, labels, strict=True)
        for name, operation in OPERATIONS.items()
    ]
