"""Merges: on `id` into 20 files with one range of ids each, on text, and into partitions."""

from __future__ import annotations

from collections.abc import Callable

from deltalake.table import TableMerger

from .. import fixtures, rows, tables, tpcds
from ..clock import Clock
from ..lazy import pa
from ..outcome import Outcome
from ..workspace import Workspace

METRICS = {
    "rows_updated": "num_target_rows_updated",
    "rows_inserted": "num_target_rows_inserted",
    "rows_deleted": "num_target_rows_deleted",
    "files_removed": "num_target_files_removed",
    "files_scanned": "num_target_files_scanned",
    "files_pruned": "num_target_files_skipped_during_scan",
    "scan_time_ms": "scan_time_ms",
    "rewrite_time_ms": "rewrite_time_ms",
}
"""Our name for each of the library's merge metrics."""

CHANGED_RETURNS = """SELECT * EXCLUDE (wr_return_quantity), CAST(101 AS INT) AS wr_return_quantity
    FROM sales WHERE wr_order_number % 10 = 0"""


def _last_file(workspace: Workspace) -> range:
    """New ids come after the last file's, so the other 19 files can be pruned."""
    count = workspace.row_count
    return range(count - count // fixtures.FILES, count)


def _timed(
    location: str,
    source: pa.Table,
    keys: list[str],
    clauses: Callable[[TableMerger], TableMerger],
) -> Outcome:
    predicate = " AND ".join(f"target.{key} = source.{key}" for key in keys)

    clock = Clock()
    table = tables.load(location)
    merge = table.merge(source, predicate, source_alias="source", target_alias="target")
    done = clauses(merge).execute()
    seconds = clock.stop()

    metrics = {"rows_processed": source.num_rows, "operations": 1, "table_version": table.version()}
    metrics |= {ours: done[theirs] for ours, theirs in METRICS.items() if theirs in done}
    return Outcome(seconds, metrics, changed_table=location)


def _upsert_all(merge: TableMerger) -> TableMerger:
    return merge.when_matched_update_all().when_not_matched_insert_all()


def _merge(
    workspace: Workspace, among: range, percent: int, new_percent: int = 0, delete: bool = False
) -> Outcome:
    """Matches `percent` of the ids, evenly spread, and adds `new_percent` of that many."""

    def make_source() -> pa.Table:
        ids = [row for row in among if row * percent % 100 < percent]
        new_ids = range(workspace.row_count, workspace.row_count + len(ids) * new_percent // 100)
        return rows.generate([*ids, *new_ids], workspace.seed + 1)

    def clauses(merge: TableMerger) -> TableMerger:
        if delete:
            return merge.when_matched_delete()
        updates = {"value_i64": "source.value_i64", "flag": "source.flag"}
        return merge.when_matched_update(updates).when_not_matched_insert_all()

    source = workspace.once(make_source)
    return _timed(workspace.copy_of(fixtures.MERGE_TARGET), source, ["id"], clauses)


def delete_in_one_file(workspace: Workspace) -> Outcome:
    return _merge(workspace, _last_file(workspace), 5, delete=True)


def upsert_in_one_file(workspace: Workspace) -> Outcome:
    return _merge(workspace, _last_file(workspace), 10, new_percent=100)


def upsert_everywhere(workspace: Workspace, percent: int) -> Outcome:
    return _merge(workspace, range(workspace.row_count), percent, new_percent=10)


def upsert_by_text(workspace: Workspace) -> Outcome:
    ids = range(0, workspace.keyed_count, 60)
    source = workspace.once(lambda: rows.keyed(ids, workspace.seed + 1))
    location = workspace.copy_of(fixtures.KEYED)
    return _timed(location, source, ["row_key"], _upsert_all)


def _changed_partitions(workspace: Workspace, regions: list[str]) -> pa.Table:
    count = workspace.partitioned_count
    return workspace.once(lambda: rows.changed_in(regions, count, workspace.seed))


def upsert_partitions(
    workspace: Workspace, regions: list[str], fixture: str = fixtures.PARTITIONED
) -> Outcome:
    source = _changed_partitions(workspace, regions)
    location = workspace.copy_of(fixture)
    return _timed(location, source, ["ts_ms", "region", "id"], _upsert_all)


def _update_few(merge: TableMerger) -> TableMerger:
    return merge.when_matched_update_all("source.id % 1000 = 0").when_not_matched_insert_all()


def update_if(workspace: Workspace) -> Outcome:
    ids = range(workspace.row_count)
    source = workspace.once(lambda: rows.changed(rows.generate(ids, workspace.seed)))
    location = workspace.copy_of(fixtures.MERGE_TARGET)
    return _timed(location, source, ["region", "id"], _update_few)


def upsert_many_partitions(workspace: Workspace) -> Outcome:
    source = workspace.once(lambda: rows.changed(rows.generate(range(0, 200, 10), workspace.seed)))
    location = workspace.copy_of(fixtures.MANY_FILES)
    return _timed(location, source, ["id"], _upsert_all)


def delete_unmatched(workspace: Workspace) -> Outcome:
    def clauses(merge: TableMerger) -> TableMerger:
        return _upsert_all(merge).when_not_matched_by_source_delete("target.id % 10 = 0")

    source = _changed_partitions(workspace, ["eu"])
    location = workspace.copy_of(fixtures.PARTITIONED)
    return _timed(location, source, ["region", "id"], clauses)


def upsert_large(workspace: Workspace, every: int) -> Outcome:
    """The source has one in `every` of the rows. If it has all, few of them are updated."""
    ids, seed = range(0, workspace.large_count, every), workspace.seed
    source = workspace.once(lambda: rows.bucketed(rows.changed(rows.generate(ids, seed)), 1024))
    clauses = _update_few if every == 1 else _upsert_all
    location = workspace.copy_of(fixtures.LARGE)
    return _timed(location, source, ["bucket", "id"], clauses)


def long_run(workspace: Workspace, merges: int) -> Outcome:
    sources = workspace.once(lambda: rows.batches(100 * merges, 100, workspace.seed + 1))
    location = workspace.copy_of(fixtures.MERGE_TARGET)
    table = tables.load(location)

    clock = Clock()
    for source in sources:
        merge = table.merge(source, "target.id = source.id", "source", "target")
        _upsert_all(merge).execute()
    metrics = {"operations": len(sources), "table_version": table.version()}
    return Outcome(clock.stop(), metrics, changed_table=location)


def upsert_web_returns(workspace: Workspace) -> Outcome:
    location = workspace.copy_of(tpcds.fixture("web_returns"))
    source = workspace.once(lambda: tables.query(tables.load(location), CHANGED_RETURNS))
    return _timed(location, source, ["wr_item_sk", "wr_order_number"], _upsert_all)
