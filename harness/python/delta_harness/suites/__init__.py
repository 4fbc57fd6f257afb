"""The cases. Each sets up fresh state, then starts its own clock."""

from collections.abc import Callable
from functools import partial

from ..outcome import Outcome
from ..workspace import Workspace
from . import merge_dml, metadata, optimize_vacuum, read_scan, write

SUITES: dict[str, dict[str, Callable[[Workspace], Outcome]]] = {
    "read_scan": {
        "read_full_scan_narrow": partial(read_scan.scan, sql=read_scan.EVERYTHING),
        "read_projection_region": partial(read_scan.scan, sql=read_scan.SUM_BY_REGION),
        "read_filter_flag_true": partial(read_scan.scan, sql=read_scan.COUNT_FLAGGED),
    },
    "write": {
        "write_append_small_batches": partial(write.append, batch_rows_at_sf1=128),
        "write_append_large_batches": partial(write.append, batch_rows_at_sf1=4096),
        "write_overwrite": write.overwrite,
    },
    "merge_dml": {
        "delete_only_filesMatchedFraction_0.05_rowsMatchedFraction_0.05": (
            merge_dml.delete_in_one_file
        ),
        "upsert_filesMatchedFraction_0.05_rowsMatchedFraction_0.1_rowsNotMatchedFraction_0.1": (
            merge_dml.upsert_in_one_file
        ),
        "merge_upsert_10pct": partial(merge_dml.upsert_everywhere, percent=10),
        "merge_upsert_50pct": partial(merge_dml.upsert_everywhere, percent=50),
        "merge_upsert_90pct": partial(merge_dml.upsert_everywhere, percent=90),
    },
    "metadata": {
        "metadata_table_load": metadata.load,
        "metadata_time_travel_v0": metadata.travel_to_first_version,
    },
    "optimize_vacuum": {
        "optimize_compact_small_files": optimize_vacuum.compact,
        "vacuum_dry_run_lite": partial(optimize_vacuum.vacuum, dry_run=True),
        "vacuum_execute_lite": partial(optimize_vacuum.vacuum, dry_run=False),
    },
}
