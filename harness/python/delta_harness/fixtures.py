"""The tables that the cases start from (docs/workloads.md)."""

import json

from deltalake import write_deltalake

from . import rows, tables
from .workspace import Workspace

NARROW_SALES = "narrow_sales_delta"
MERGE_TARGET = "merge_target_delta"
SMALL_FILES = "optimize_small_files_delta"
VACUUM_READY = "vacuum_ready_delta"

FILES = 20
"""Files, and commits, in each table but SMALL_FILES."""


def write_all(workspace: Workspace) -> None:
    count = workspace.row_count
    layouts = {
        NARROW_SALES: FILES,
        MERGE_TARGET: FILES,
        SMALL_FILES: 2 * FILES,
        VACUUM_READY: FILES,
    }
    for name, files in layouts.items():
        batches = rows.batches(count, count // files, workspace.seed)
        table = tables.create(workspace.fixture(name), batches)
        if name == VACUUM_READY:
            quarter = rows.generate(range(count // 4), workspace.seed)
            write_deltalake(table, quarter, mode="overwrite")
    (workspace.fixtures / "manifest.json").write_text(json.dumps({"rows": count}))
