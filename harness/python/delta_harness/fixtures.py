"""The tables that the cases start from (docs/workloads.md)."""

import json

from . import logs, rows, tables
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

FILES = 20
"""Files, and commits, in the tables of N rows but SMALL_FILES."""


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
    ]:
        tables.create(workspace.fixture(name), batches, partition_by)
    logs.write_commits(workspace.fixtures / LONG_LOG, commits=500, files_in_each=1)
    logs.write_checkpoint(workspace.fixtures / CHECKPOINTED, 20_000, 32, compressible=False)
    (workspace.fixtures / "manifest.json").write_text(json.dumps({"rows": count}))
