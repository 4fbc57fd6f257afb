"""`--table`: opening, listing and scanning a Delta table, which is only read."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable
from functools import partial
from itertools import filterfalse
from pathlib import Path
from typing import TYPE_CHECKING

from .clock import Clock, mark
from .protocol import Case, Requests
from .results import Results
from .work import Work

if TYPE_CHECKING:
    from deltalake import DeltaTable

# It gets a way to open the table and the open table, and whether its result will be checked.
Opener = Callable[[], "DeltaTable"]
Operation = Callable[[Opener, "DeltaTable", bool], object]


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
    return totals if is_checked else None


def open_table(opener: Opener, _table: "DeltaTable", _is_checked: bool) -> object:
    return opener().version()


def list_files(_opener: Opener, table: "DeltaTable", is_checked: bool) -> object:
    files = table.file_uris()
    return {file.rpartition("/")[2] for file in files} if is_checked else None


def scan(_opener: Opener, table: "DeltaTable", is_checked: bool) -> object:
    return summary(table.to_pyarrow_dataset().to_batches(), is_checked)


def scan_by_sql(_opener: Opener, table: "DeltaTable", is_checked: bool) -> object:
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


def is_url(table: str) -> bool:
    return not os.path.isabs(table)


def stored(work: Work, path: str) -> str:
    if is_url(path):
        return path
    return f"{os.environ['BENCH_FIXTURES_URL']}/table-{work.tables.index(path)}"


def has_store_client() -> bool:
    return Path(os.environ["BENCH_OUT"], "delta_harness").is_dir()


def upload(work: Work) -> None:
    if all(map(is_url, work.tables)):
        return
    if not has_store_client():
        sys.exit("only a build of delta-rs can put a --table in a store. Leave the store out.")
    from delta_harness import storage

    for path in filterfalse(is_url, work.tables):
        try:
            storage.copy(Path(path), stored(work, path))
        except OSError as error:
            sys.exit(f"cannot write to the store. Check its bucket and keys: {error}")


def clean(_work: Work) -> None:
    if has_store_client():
        from delta_harness import storage

        storage.remove(os.environ["BENCH_SCRATCH_URL"])


def serve(work: Work, path: str, operation: Operation, requests: Requests) -> None:
    work.code.check_search_path()
    # Not at the top, since the cases are listed without a build.
    import deltalake.exceptions

    if not is_url(path) and not Path(path, "_delta_log").is_dir():
        sys.exit(f"{path} is no Delta table, since it has no folder _delta_log.")
    opener = partial(deltalake.DeltaTable, path)
    if "BENCH_FIXTURES_URL" in os.environ:
        from delta_harness.storage import OPTIONS

        opener = partial(deltalake.DeltaTable, stored(work, path), storage_options=OPTIONS)
    work.code.prove()
    results = Results()
    for request in requests:
        mark("stop")  # So that the set-up's requests to a store are not slowed down.
        try:
            table = opener()
            clock = Clock()
            result = operation(opener, table, request == "check")
        except deltalake.exceptions.DeltaProtocolError as error:
            requests.answer({"unsupported": str(error)})
            continue
        requests.answer_time(request, clock.stop(), results.fields(result, request == "check"))


def cases(work: Work) -> list[Case]:
    names = [Path(path).name for path in work.tables]
    labels = names if len(set(names)) == len(names) else work.tables
    return [
        Case(
            "table",
            name if len(names) == 1 else f"{name}[{label}]",
            partial(serve, work, path, operation),
        )
        for path, label in zip(work.tables, labels, strict=True)
        for name, operation in OPERATIONS.items()
    ]
