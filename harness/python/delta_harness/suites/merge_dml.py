"""Merge on `id` into a table of 20 files, each of which holds one range of ids."""

from time import perf_counter

from deltalake import DeltaTable

from .. import fixtures, rows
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


def _last_file(workspace: Workspace) -> range:
    """New ids come after the last file's, so the other 19 files can be pruned."""
    count = workspace.row_count
    return range(count - count // fixtures.FILES, count)


def _share(ids: range, percent: int) -> list[int]:
    """`percent` of `ids`, evenly spread."""
    return [row for row in ids if row * percent % 100 < percent]


def _merge(
    workspace: Workspace, ids: list[int], new_rows: int = 0, delete: bool = False
) -> Outcome:
    new_ids = range(workspace.row_count, workspace.row_count + new_rows)
    source = rows.generate([*ids, *new_ids], workspace.seed + 1)
    location = workspace.copy_of(fixtures.MERGE_TARGET)

    start = perf_counter()
    table = DeltaTable(location)
    merge = table.merge(
        source, "target.id = source.id", source_alias="source", target_alias="target"
    )
    if delete:
        merge = merge.when_matched_delete()
    else:
        updates = {"value_i64": "source.value_i64", "flag": "source.flag"}
        merge = merge.when_matched_update(updates).when_not_matched_insert_all()
    done = merge.execute()
    seconds = perf_counter() - start

    metrics = {"rows_processed": source.num_rows, "operations": 1, "table_version": table.version()}
    metrics |= {ours: done[theirs] for ours, theirs in METRICS.items() if theirs in done}
    return Outcome(seconds, metrics, changed_table=location)


def delete_in_one_file(workspace: Workspace) -> Outcome:
    return _merge(workspace, _share(_last_file(workspace), 5), delete=True)


def upsert_in_one_file(workspace: Workspace) -> Outcome:
    ids = _share(_last_file(workspace), 10)
    return _merge(workspace, ids, new_rows=len(ids))


def upsert_everywhere(workspace: Workspace, percent: int) -> Outcome:
    ids = _share(range(workspace.row_count), percent)
    return _merge(workspace, ids, new_rows=len(ids) // 10)
