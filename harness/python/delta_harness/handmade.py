"""The tables of headers.json, which not every version of delta-rs can write."""

from __future__ import annotations

import json
from collections.abc import Callable
from itertools import product
from pathlib import Path
from typing import Any

from . import logs, rows
from .lazy import pa, pq
from .workspace import Workspace

DELETION_VECTORS = "deletion_vectors_delta"
COLUMN_MAPPING = "column_mapping_delta"
ROW_GROUPS = "row_groups_delta"
CONSTRAINED = "constrained_delta"
SMALL_TARGET = "small_target_delta"
DEEP_PARTITIONS = "deep_partitions_delta"
EXPIRED_LOG = "expired_log_delta"
TOMBSTONES = "tombstones_delta"
WIDE_STATISTICS = "wide_statistics_delta"


def _add(path: str, size: int, stats: dict[str, Any], **more: object) -> logs.Action:
    fields = {"path": path, "partitionValues": {}, "size": size, "modificationTime": logs.TIME}
    return {"add": {**fields, "dataChange": True, "stats": json.dumps(stats), **more}}


def _sales_files(
    table: Path, described: dict[str, Any], batches: list[pa.Table]
) -> list[logs.Action]:
    table.mkdir()
    more = {key: described[key] for key in ["deletionVector"] if key in described}
    prefix = "col-" if table.name == COLUMN_MAPPING else ""
    adds = []
    for number, batch in enumerate(batches):
        file = table / f"part-{number}.parquet"
        renamed = batch.rename_columns([prefix + name for name in batch.column_names])
        groups = 100 if table.name == ROW_GROUPS else 1
        pq.write_table(renamed, file, row_group_size=batch.num_rows // groups)
        adds.append(_add(file.name, file.stat().st_size, {"numRecords": batch.num_rows}, **more))
    return adds


def _deep_files(table: Path) -> list[logs.Action]:
    """Nothing reads these files. Every fifth partition also has one that the log does not know."""
    adds = []
    for year, month, day in product(range(10), repeat=3):
        folder = f"year={year}/month={month}/day={day}"
        (table / folder).mkdir(parents=True)
        for name in ["part", "stray"] if day % 5 == 0 else ["part"]:
            (table / folder / f"{name}.parquet").write_text("-")
        values = {"year": str(year), "month": str(month), "day": str(day)}
        adds.append(_add(f"{folder}/part.parquet", 1, {"numRecords": 1}, partitionValues=values))
    return adds


def _wide_statistics(file: int, columns: list[str]) -> logs.Action:
    bounds = {"minValues": 10 * file, "maxValues": 10 * file + 9, "nullCount": 0}
    stats = {kind: dict.fromkeys(columns, value) for kind, value in bounds.items()}
    return _add(f"part-{file}.parquet", 1000, {"numRecords": 10, **stats})


def _remove(file: int) -> logs.Action:
    path = logs.add(file)["add"]["path"]
    return {"remove": {"path": path, "deletionTimestamp": logs.TIME, "dataChange": True}}


def write(workspace: Workspace, wanted: list[str]) -> None:
    headers = json.loads((Path(__file__).parent / "headers.json").read_text())
    root, count = workspace.fixtures, workspace.keyed_count
    columns = [f"c{n}" for n in range(300)]
    headers[WIDE_STATISTICS]["columns"] = [[name, "long"] for name in columns]

    def sales(name: str, files: int) -> list[logs.Action]:
        batches = rows.batches(count, count // files, workspace.seed)
        return _sales_files(root / name, headers[name], batches)

    first_adds: dict[str, Callable[[], list[logs.Action]]] = {
        DELETION_VECTORS: lambda: sales(DELETION_VECTORS, 10),
        COLUMN_MAPPING: lambda: sales(COLUMN_MAPPING, 10),
        ROW_GROUPS: lambda: sales(ROW_GROUPS, 1),
        CONSTRAINED: list,
        SMALL_TARGET: list,
        DEEP_PARTITIONS: lambda: _deep_files(root / DEEP_PARTITIONS),
        WIDE_STATISTICS: lambda: [_wide_statistics(file, columns) for file in range(100)],
        TOMBSTONES: lambda: [logs.add(file) for file in range(5000)],
    }
    for name in first_adds.keys() & wanted:
        logs.write_commit(root / name, 0, logs.header(headers[name]) + first_adds[name]())
    if TOMBSTONES in wanted:
        logs.write_commit(root / TOMBSTONES, 1, [_remove(file) for file in range(4500)])
    if EXPIRED_LOG in wanted:
        logs.write_commits(root / EXPIRED_LOG, 500, headers[EXPIRED_LOG])
