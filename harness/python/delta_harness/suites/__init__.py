"""The cases of cases.jsonl. Each sets up fresh state, then starts its own clock."""

from collections.abc import Callable
from functools import partial

from .. import fixtures, rows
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
    write,
)


def _rust_only(_: Workspace) -> Outcome:
    raise UnsupportedError("Python has no switch for the IO runtime")


_scan, _ask = read_scan.scan, metadata.ask_loaded_table

CASES: dict[str, Callable[[Workspace], Outcome]] = {
    "read_full_scan_narrow": partial(_scan, sql=read_scan.EVERYTHING),
    "read_projection_region": partial(_scan, sql=read_scan.SUM_BY_REGION),
    "read_filter_flag_true": partial(_scan, sql=read_scan.COUNT_FLAGGED),
    "read_pruned_by_partition": partial(
        _scan, sql=read_scan.SUM_ONE_REGION, fixture=fixtures.PARTITIONED
    ),
    "read_pruned_by_statistics": partial(_scan, sql=read_scan.SUM_FIRST_IDS),
    "read_wide_projection": partial(_scan, sql=rows.WIDE_DIGEST, fixture=fixtures.WIDE),
    "read_many_files": partial(_scan, sql=read_scan.SUM_ALL, fixture=fixtures.MANY_FILES),
    "read_text_columns": partial(_scan, sql=rows.KEYED_DIGEST, fixture=fixtures.KEYED),
    "read_stream": read_scan.stream,
    "write_append_small_batches": partial(write.append, batch_rows_at_sf1=128),
    "write_append_large_batches": partial(write.append, batch_rows_at_sf1=4096),
    "write_overwrite": write.overwrite,
    "write_partitioned": write.partitioned,
    "write_large": write.large,
    "write_wide": write.wide,
    "write_replace_partition": write.replace_partition,
    "write_append_long_log": write.append_to_long_log,
    "delete_only_filesMatchedFraction_0.05_rowsMatchedFraction_0.05": merge_dml.delete_in_one_file,
    "upsert_filesMatchedFraction_0.05_rowsMatchedFraction_0.1_rowsNotMatchedFraction_0.1": (
        merge_dml.upsert_in_one_file
    ),
    "merge_upsert_10pct": partial(merge_dml.upsert_everywhere, percent=10),
    "merge_upsert_50pct": partial(merge_dml.upsert_everywhere, percent=50),
    "merge_upsert_90pct": partial(merge_dml.upsert_everywhere, percent=90),
    "merge_text_key_few_rows": merge_dml.upsert_by_text,
    "merge_all_partitions": partial(merge_dml.upsert_partitions, regions=rows.REGIONS.to_pylist()),
    "merge_two_partitions": partial(merge_dml.upsert_partitions, regions=["apac", "us"]),
    "merge_conditional_few_rows": merge_dml.update_if,
    "delete_partition": partial(delete_update.delete, predicate="region = 'eu'"),
    "delete_scattered_rows": partial(delete_update.delete, predicate="id % 100 = 0"),
    "update_partition": partial(delete_update.update_sales, predicate="region = 'eu'"),
    "update_text_key_few_rows": delete_update.update_by_text,
    "metadata_table_load": metadata.load,
    "metadata_time_travel_v0": metadata.travel_to_first_version,
    "metadata_load_long_log": partial(metadata.load, fixture=fixtures.LONG_LOG),
    "metadata_load_checkpoint": partial(metadata.load, fixture=fixtures.CHECKPOINTED),
    "metadata_plan_scan": partial(_ask, ask=metadata.count_planned_files),
    "metadata_list_partitions": partial(_ask, ask=metadata.count_partitions),
    "metadata_file_statistics": partial(_ask, ask=metadata.count_file_statistics),
    "metadata_refresh": partial(_ask, ask=metadata.refresh),
    "metadata_history": metadata.history,
    "metadata_write_checkpoint": metadata.write_checkpoint,
    "optimize_compact_small_files": optimize_vacuum.compact,
    "optimize_compact_partitions": partial(
        optimize_vacuum.compact, fixture=fixtures.PARTITIONED_SMALL_FILES
    ),
    "optimize_z_order": optimize_vacuum.z_order,
    "vacuum_dry_run_lite": partial(optimize_vacuum.vacuum, dry_run=True),
    "vacuum_execute_lite": partial(optimize_vacuum.vacuum, dry_run=False),
    "concurrent_appends": concurrency.appends,
    "concurrent_conflicting_merges": concurrency.merges,
    "concurrent_readers_and_writers": concurrency.readers,
    "io_shared_runtime": _rust_only,
    "io_dedicated_runtime": _rust_only,
    "memory_checkpoint": memory.read_checkpoint,
    "memory_compressible_checkpoint": memory.read_checkpoint,
    "memory_streaming_scan": memory.scan,
    "memory_streaming_write": memory.write,
}
