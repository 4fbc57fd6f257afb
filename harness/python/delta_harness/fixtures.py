"""The tables that the cases start from (docs/workloads.md)."""

import json
import os
import shutil

from . import handmade, logs, rows, tables, tpcds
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


def _write_large(workspace: Workspace) -> None:
    sales = rows.generate(range(workspace.large_count), workspace.seed)
    tables.create(workspace.fixture(LARGE), [rows.bucketed(sales, 1024)], "bucket")
    logs.write_checkpoint(workspace.fixtures / LARGE_CHECKPOINT, 100_000, 32, compressible=False)


def write_all(workspace: Workspace) -> None:
    count, seed = workspace.row_count, workspace.seed
    layouts = {
        NARROW_SALES: FILES,
        MERGE_TARGET: FILES,
        SMALL_FILES: 2 * FILES,
        VACUUM_READY: FILES,
    }
    for name, files in layouts.items():
        table = tables.create(workspace.fixture(name), rows.batches(count, count // files, seed))
        if name == VACUUM_READY:
            tables.write(table, rows.generate(range(count // 4), seed), mode="overwrite")
    for name, batches, partition_by in [
        (PARTITIONED, [rows.generate(range(workspace.partitioned_count), seed)], "region"),
        (PARTITIONED_SMALL_FILES, rows.batches(count, count // 10, seed), "region"),
        (MANY_FILES, [rows.generate(range(200), seed)], "id"),
        (KEYED, [rows.keyed(range(workspace.keyed_count), seed)], None),
        (WIDE, [rows.wide(range(10_000 * workspace.large_factor), seed)], None),
        (NESTED, [rows.nested(range(workspace.keyed_count), seed)], None),
    ]:
        tables.create(workspace.fixture(name), batches, partition_by)
    logs.write_commits(workspace.fixtures / LONG_LOG, commits=500)
    logs.write_checkpoint(workspace.fixtures / CHECKPOINTED, 20_000, 32, compressible=False)
    _write_changes(workspace)
    handmade.write_all(workspace)
    shutil.copytree(
        workspace.fixture(handmade.WIDE_STATISTICS), workspace.fixture(PARSED_STATISTICS)
    )
    for name in (PARSED_STATISTICS, handmade.EXPIRED_LOG):
        tables.load(workspace.fixture(name)).create_checkpoint()
    wanted = os.environ.get("BENCH_DATA", "").split()
    if "large" in wanted:
        _write_large(workspace)
    if "tpcds" in wanted:
        tpcds.write_all(workspace)
    (workspace.fixtures / "manifest.json").write_text(json.dumps({"rows": count}))
