"""Several writers on one table. A step fails if a commit that was acknowledged is lost."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from time import perf_counter

from deltalake import DeltaTable
from deltalake.exceptions import CommitFailedError

from .. import tables
from ..clock import Clock
from ..lazy import pa
from ..outcome import Outcome
from ..workspace import Workspace

WORKERS = 4
ROWS = 1000
MOST_TRIES = 100


@dataclass
class Tally:
    seconds: list[float] = field(default_factory=list)
    retries: int = 0


Work = Callable[[DeltaTable, int], None]


def _repeat(location: str, work: Work, numbers: range) -> Tally:
    """Each time on the table as it is now. A conflict is tried again, as a user would."""
    tally = Tally()
    for number in numbers:
        start = perf_counter()
        for tries in range(1, MOST_TRIES + 1):
            try:
                work(tables.load(location), number)
                break
            except CommitFailedError:
                if tries == MOST_TRIES:
                    raise
                tally.retries += 1
        tally.seconds.append(perf_counter() - start)
    return tally


def _race(
    workspace: Workspace, workers: list[Work], each: int, commits: int, total: int
) -> Outcome:
    """`total` is the sum of the column n that the commits must leave."""
    location = workspace.empty_location()
    tables.write(location, _counters(0, 0))

    clock = Clock()
    with ThreadPoolExecutor(len(workers)) as pool:
        running = [
            pool.submit(_repeat, location, work, range(1 + n * each, 1 + (n + 1) * each))
            for n, work in enumerate(workers)
        ]
    seconds = clock.stop()

    tallies = [worker.result() for worker in running]
    table = tables.load(location)
    found = (table.version(), tables.query(table, "SELECT SUM(n) FROM sales")[0][0].as_py())
    if found != (commits, total):
        raise AssertionError(
            f"a commit was lost: version and sum are {found}, not {commits, total}"
        )
    latencies = sorted(latency for tally in tallies for latency in tally.seconds)
    metrics = {
        "operations": len(latencies),
        "operations_per_second": round(len(latencies) / seconds, 1),
        "p99_ms": round(1e3 * latencies[len(latencies) * 99 // 100], 1),
        "retries": sum(tally.retries for tally in tallies),
    }
    return Outcome(seconds, metrics, changed_table=location)


def _counters(batch: int, value: int) -> pa.Table:
    return pa.table({"id": range(batch * ROWS, (batch + 1) * ROWS), "n": [value] * ROWS})


def _append(table: DeltaTable, number: int) -> None:
    tables.write(table, _counters(number, 1), mode="append")


def _increment(table: DeltaTable, _: int) -> None:
    merge = table.merge(_counters(0, 1), "t.id = s.id", source_alias="s", target_alias="t")
    merge.when_matched_update({"n": "t.n + s.n"}).execute()


def _read(table: DeltaTable, _: int) -> None:
    total = tables.query(table, "SELECT SUM(n) FROM sales")[0][0].as_py()
    if total != table.version() * ROWS:
        raise AssertionError(f"a reader saw a sum of {total} at version {table.version()}")


def appends(workspace: Workspace) -> Outcome:
    return _race(workspace, [_append] * WORKERS, each=5, commits=20, total=20 * ROWS)


def merges(workspace: Workspace) -> Outcome:
    return _race(workspace, [_increment] * WORKERS, each=1, commits=4, total=4 * ROWS)


def readers(workspace: Workspace) -> Outcome:
    workers: list[Work] = [_append, _append, _read, _read]
    return _race(workspace, workers, each=5, commits=10, total=10 * ROWS)
