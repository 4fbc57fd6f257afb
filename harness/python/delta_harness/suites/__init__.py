"""The cases of cases.jsonl. Each sets up its state, then starts its own clock."""

from collections.abc import Callable
from functools import partial

from deltalake import DeltaTable

from .. import catalog, fixtures, handmade, rows
from ..outcome import Outcome, UnsupportedError
from ..workspace import Workspace
from . import (
    concurrency,
    delete_update,
    memory,
    merge_dml,
    metadata,
    optimize_vacuum,
    read_scan,
    upkeep,
    write,
)

Case = Callable[[Workspace], Outcome]


def _rust_only(_: Workspace) -> Outcome:
    raise UnsupportedError("the Python package has no way to do this")


_log = partial(upkeep.change_log, fixture=fixtures.SHORTER_LOG)
_ask = metadata.ask_loaded_table

CASES: dict[str, Case] = {
    "read_stream": read_scan.stream,
    "read_change_feed": read_scan.change_feed,
    "read_change_feed_partition": partial(read_scan.change_feed, predicate="region = 'eu'"),
    "write_append_small_batches": partial(write.append, batch_rows_at_sf1=128),
    "write_append_large_batches": partial(write.append, batch_rows_at_sf1=4096),
    "write_overwrite": write.overwrite,
    "write_partitioned": write.partitioned,
    "write_large": write.large,
    "write_wide": write.wide,
    "write_with_settings": write.with_settings,
    "write_long_run": partial(write.long_run, rows_at_sf1=10_000, commits=8),
    "write_replace_partition": write.replace_partition,
    "write_append_long_log": write.append_to_long_log,
    "write_record_batch_writer": _rust_only,
    "write_json_writer": _rust_only,
    "write_sql_insert": _rust_only,
    "write_schema_evolution": write.evolve_schema,
    "write_constraints_generated": write.under_constraints,
    "write_many_partitions": partial(write.many_partitions, is_large=False),
    "write_small_target_files": write.small_target_files,
    "write_append_checkpointed": partial(
        write.append_one_row, fixture=fixtures.CHECKPOINTED, writes_checkpoint=False
    ),
    "write_append_stale": write.append_from_behind,
    "delete_only_filesMatchedFraction_0.05_rowsMatchedFraction_0.05": merge_dml.delete_in_one_file,
    "upsert_filesMatchedFraction_0.05_rowsMatchedFraction_0.1_rowsNotMatchedFraction_0.1": (
        merge_dml.upsert_in_one_file
    ),
    "merge_upsert_10pct": partial(merge_dml.upsert_everywhere, percent=10),
    "merge_upsert_50pct": partial(merge_dml.upsert_everywhere, percent=50),
    "merge_upsert_90pct": partial(merge_dml.upsert_everywhere, percent=90),
    "merge_text_key_few_rows": merge_dml.upsert_by_text,
    "merge_all_partitions": partial(merge_dml.upsert_partitions, regions=rows.REGIONS),
    "merge_two_partitions": partial(merge_dml.upsert_partitions, regions=["apac", "us"]),
    "merge_many_partitions": merge_dml.upsert_many_partitions,
    "merge_conditional_few_rows": merge_dml.update_if,
    "merge_not_matched_by_source": merge_dml.delete_unmatched,
    "merge_change_feed": partial(
        merge_dml.upsert_partitions, regions=["apac", "us"], fixture=fixtures.CHANGES
    ),
    "merge_empty_source": partial(merge_dml.upsert_partitions, regions=[]),
    "merge_long_run": partial(merge_dml.long_run, merges=5),
    "delete_many_files": partial(
        delete_update.delete, predicate="p < 5", fixture=fixtures.CHECKPOINTED
    ),
    "delete_partition": partial(delete_update.delete, predicate="region = 'eu'"),
    "delete_scattered_rows": partial(delete_update.delete, predicate="id % 100 = 0"),
    "update_partition": partial(delete_update.update_sales, predicate="region = 'eu'"),
    "update_text_key_few_rows": delete_update.update_by_text,
    "metadata_table_load": metadata.load,
    "metadata_time_travel_v0": metadata.travel_to_first_version,
    "metadata_load_long_log": partial(metadata.load, fixture=fixtures.LONG_LOG),
    "metadata_load_checkpoint": partial(metadata.load, fixture=fixtures.CHECKPOINTED),
    "metadata_plan_scan": partial(
        _ask, ask=metadata.count_planned_files, fixture=fixtures.SHORTER_LOG
    ),
    "metadata_list_partitions": partial(_ask, ask=metadata.count_partitions),
    "metadata_file_statistics": partial(_ask, ask=metadata.count_file_statistics),
    "metadata_refresh": partial(_ask, ask=metadata.refresh),
    "metadata_history": metadata.history,
    "metadata_write_checkpoint": metadata.write_checkpoint,
    "metadata_rewrite_checkpoint": partial(
        write.append_one_row, fixture=fixtures.CHECKPOINTED, writes_checkpoint=True
    ),
    "metadata_load_tombstones": partial(metadata.load, fixture=handmade.TOMBSTONES),
    "metadata_open_without_files": metadata.open_without_files,
    "metadata_open_without_statistics": metadata.open_without_statistics,
    "metadata_refresh_new_commits": metadata.catch_up,
    "metadata_travel_by_time": metadata.travel_by_time,
    "metadata_log_buffer_1": partial(metadata.load_with_buffer, files_at_once=1),
    "metadata_log_buffer_64": partial(metadata.load_with_buffer, files_at_once=64),
    "metadata_log_batch_32": _rust_only,
    "optimize_nothing_to_do": partial(optimize_vacuum.compact, fixture=fixtures.MANY_FILES),
    "optimize_commit_often": partial(
        optimize_vacuum.compact, fixture=fixtures.PARTITIONED_SMALL_FILES, commits_often=True
    ),
    "optimize_compact_small_files": optimize_vacuum.compact,
    "optimize_compact_partitions": partial(
        optimize_vacuum.compact, fixture=fixtures.PARTITIONED_SMALL_FILES
    ),
    "optimize_z_order": optimize_vacuum.z_order,
    "vacuum_dry_run_lite": partial(optimize_vacuum.vacuum, dry_run=True),
    "vacuum_execute_lite": partial(optimize_vacuum.vacuum, dry_run=False),
    "vacuum_full_deep_partitions": optimize_vacuum.vacuum_full,
    "restore_earlier_version": partial(_log, change=upkeep.restore),
    "repair_missing_files": partial(_log, change=DeltaTable.repair),
    "convert_parquet": upkeep.convert,
    "log_compaction": partial(_log, change=upkeep.compact_log),
    "log_clean_up": partial(_log, fixture=handmade.EXPIRED_LOG, change=DeltaTable.cleanup_metadata),
    "concurrent_appends": concurrency.appends,
    "concurrent_conflicting_merges": concurrency.merges,
    "concurrent_readers_and_writers": concurrency.readers,
    "io_shared_runtime": _rust_only,
    "io_dedicated_runtime": _rust_only,
    "io_supplied_runtime": _rust_only,
    "io_configured_runtime": _rust_only,
    "large_write_partitions": partial(write.many_partitions, is_large=True),
    "large_write_long_run": partial(write.long_run, rows_at_sf1=300_000, commits=20),
    "large_merge_few_rows": partial(merge_dml.upsert_large, every=101),
    "large_merge_large_source": partial(merge_dml.upsert_large, every=1),
    "large_merge_long_run": partial(merge_dml.long_run, merges=50),
    "large_delete_scattered_rows": partial(
        delete_update.delete, predicate="id % 101 = 0", fixture=fixtures.LARGE
    ),
    "large_optimize_z_order": partial(optimize_vacuum.z_order, fixture=fixtures.LARGE),
    "large_load_files": partial(metadata.load, fixture=fixtures.LARGE_CHECKPOINT),
    "large_write_checkpoint": partial(
        write.append_one_row, fixture=fixtures.LARGE_CHECKPOINT, writes_checkpoint=True
    ),
    "tpcds_merge_web_returns": merge_dml.upsert_web_returns,
    "memory_checkpoint": memory.read_checkpoint,
    "memory_compressible_checkpoint": memory.read_checkpoint,
    "memory_streaming_scan": memory.scan,
    "memory_streaming_write": memory.write,
}


def find(name: str) -> Case | None:
    """A case that is only a query has that in the catalog, and reads its first table."""
    entry = catalog.entry(name)
    if "sql" not in entry:
        return CASES.get(name)
    if entry["suite"] == "tpcds":
        return partial(read_scan.query_tpcds, sql=entry["sql"])
    return partial(read_scan.scan, sql=entry["sql"], fixture=entry["data"].split()[0])
