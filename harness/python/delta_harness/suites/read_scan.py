"""Open a table, plan a query and run it."""

import re
from functools import cache
from importlib import import_module

from deltalake import DeltaTable

from .. import fixtures, tables, tpcds
from ..clock import Clock
from ..lazy import pa
from ..outcome import Outcome, require_parameter
from ..workspace import Workspace


def _counter(plan: str, name: str) -> int | None:
    """The sum of a counter over the plan, unless it is absent or rounded, as in `10.67 K`."""
    values = re.findall(rf"\b{name}=([^,\]]+)", plan)
    return sum(map(int, values)) if values and all(map(str.isdigit, values)) else None


@cache
def _scan_counters(location: str, sql: str) -> dict[str, int]:
    """Python shows counters only through EXPLAIN ANALYZE, a run of its own: do it once."""
    table = tables.load(location)
    plan = "".join(tables.query(table, f"EXPLAIN ANALYZE {sql}")["plan"].to_pylist())
    counters = {}
    if (scanned := _counter(plan, "(?:count_)?files_scanned")) is not None:
        counters["files_scanned"] = scanned
        # A join scans the table twice.
        if (pruned := len(table.file_uris()) - scanned) >= 0:
            counters["files_pruned"] = pruned
    if (size := _counter(plan, "bytes_scanned")) is not None:
        counters["bytes_scanned"] = size
    return counters


def scan(workspace: Workspace, sql: str, fixture: str) -> Outcome:
    location = workspace.fixture(fixture)
    counters = _scan_counters(location, sql)

    clock = Clock()
    table = tables.load(location)
    result = tables.query(table, sql)
    seconds = clock.stop()

    return Outcome(seconds, {"rows_processed": result.num_rows, **counters}, rows=result)


def stream(workspace: Workspace) -> Outcome:
    clock = Clock()
    dataset = tables.load(workspace.fixture(fixtures.KEYED)).to_pyarrow_dataset()
    count = sum(batch.num_rows for batch in dataset.to_batches())
    return Outcome(clock.stop(), {"rows_processed": count}, facts=[f"rows={count}"])


def change_feed(workspace: Workspace, **predicate: str) -> Outcome:
    for name in predicate:
        require_parameter(DeltaTable.load_cdf, name)
    import_module("pyarrow")  # Before the clock starts.

    clock = Clock()
    table = tables.load(workspace.fixture(fixtures.CHANGES))
    changes = pa.table(table.load_cdf(starting_version=0, **predicate).read_all())  # type: ignore[arg-type]
    seconds = clock.stop()

    kinds = pa.table(
        {"kind": changes["_change_type"].cast(pa.string()), "value": changes["value_i64"]}
    )
    sums = kinds.group_by("kind").aggregate([("value", "count"), ("value", "sum")])
    result = sums.select(["kind", "value_count", "value_sum"])
    return Outcome(seconds, {"rows_processed": changes.num_rows}, rows=result)


def query_tpcds(workspace: Workspace, sql: str) -> Outcome:
    names = set(re.findall(r"\w+", sql)).intersection(tpcds.TABLES)
    import_module("pyarrow")  # Before the clock starts.

    clock = Clock()
    opened = {name: tables.load(workspace.fixture(tpcds.fixture(name))) for name in sorted(names)}
    result = tables.query(opened, sql)
    return Outcome(clock.stop(), {"rows_processed": result.num_rows}, rows=result)
