"""The tables that the cases start from (docs/workloads.md)."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Callable

from . import catalog, handmade, logs, rows, tables, tpcds
from .lazy import pa
from .results import referee
from .workspace import Workspace

NARROW_SALES = "narrow_sales_delta"
MERGE_TARGET = "merge_target_delta"
SMALL_FILES = "optimize_small_files_delta"
VACUUM_READY = "vacuum_ready_delta"
PARTITIONED = "partitioned_delta"
PARTITIONED_SMALL_FILES = "partitioned_small_files_delta"
MANY_FILES = "many_files_delta"
KEYED = "keyed_delta"
WIDE = "wide_delta"
LONG_LOG = "long_log_delta"
SHORTER_LOG = "shorter_log_delta"
CHECKPOINTED = "checkpointed_delta"
NESTED = "nested_delta"
CHANGES = "changes_delta"
PARSED_STATISTICS = "parsed_statistics_delta"
LARGE = "large_delta"
LARGE_CHECKPOINT = "large_checkpoint_delta"

FILES = 20
"""Files, and commits, in the tables of N rows but SMALL_FILES."""


def _write_changes(workspace: Workspace) -> None:
    location = workspace.fixture(CHANGES)
    sales = rows.generate(range(workspace.partitioned_count), workspace.seed)
    feed = {"delta.enableChangeDataFeed": "true"}
    tables.write(location, sales, partition_by="region", configuration=feed)
    tables.load(location).update({"value_i64": "value_i64 + 1"}, predicate="id % 10 = 0")
    tables.load(location).delete("id % 100 = 1")


def write_wanted(workspace: Workspace) -> None:
    """The tables that the job's cases name in their `data`."""
    count, seed, root = workspace.row_count, workspace.seed, workspace.fixtures
    wanted = os.environ.get("BENCH_DATA", "").split() or catalog.usual_tables()

    def create(
        name: str, batches: Callable[[], list[pa.Table]], partition_by: str | None = None
    ) -> None:
        if name in wanted:
            tables.create(workspace.fixture(name), batches(), partition_by)

    for name in (NARROW_SALES, MERGE_TARGET, VACUUM_READY):
        create(name, lambda: rows.batches(count, count // FILES, seed))
    create(SMALL_FILES, lambda: rows.batches(count, count // (2 * FILES), seed))
    create(PARTITIONED, lambda: [rows.generate(range(workspace.partitioned_count), seed)], "region")
    create(PARTITIONED_SMALL_FILES, lambda: rows.batches(count, count // 10, seed), "region")
    create(MANY_FILES, lambda: [rows.generate(range(200), seed)], "id")
    create(KEYED, lambda: [rows.keyed(range(workspace.keyed_count), seed)])
    create(WIDE, lambda: [rows.wide(range(10_000 * workspace.large_factor), seed)])
    create(NESTED, lambda: [rows.nested(range(workspace.keyed_count), seed)])
    large_ids = range(workspace.large_count)
    create(LARGE, lambda: [rows.bucketed(rows.generate(large_ids, seed), 1024)], "bucket")
    if VACUUM_READY in wanted:
        quarter = rows.generate(range(count // 4), seed)
        tables.write(workspace.fixture(VACUUM_READY), quarter, mode="overwrite")
    for name, commits in [(LONG_LOG, 500), (SHORTER_LOG, 150)]:
        if name in wanted:
            logs.write_commits(root / name, commits)
    for name, files in [(CHECKPOINTED, 20_000), (LARGE_CHECKPOINT, 100_000)]:
        if name in wanted:
            logs.write_checkpoint(root / name, files, 32, compressible=False)
    if CHANGES in wanted:
        _write_changes(workspace)
    handmade.write(workspace, wanted)
    if PARSED_STATISTICS in wanted:
        shutil.copytree(root / handmade.WIDE_STATISTICS, root / PARSED_STATISTICS)
    for name in (PARSED_STATISTICS, handmade.EXPIRED_LOG):
        if name in wanted:
            tables.load(workspace.fixture(name)).create_checkpoint()
    if "tpcds" in wanted:
        tpcds.write_all(workspace)
    referee("answers", *wanted)
    (root / "manifest.json").write_text(json.dumps({"rows": count}))
