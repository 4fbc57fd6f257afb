"""Delta logs written by hand, so that every version reads the same bytes."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from .lazy import pa, pq

PARTITIONS = 50
TIME = 1_700_000_000_000
_COLUMNS = [["id", "long"], ["text", "string"], ["p", "long"]]
_USUAL = {
    "columns": _COLUMNS,
    "partitionColumns": ["p"],
    "configuration": {"delta.checkpointInterval": "10000"},
}
Action = dict[str, Any]


def header(table: dict[str, Any]) -> list[Action]:
    """The first actions of a table that is described as in headers.json."""
    fields = [
        {"name": name, "type": kind, "nullable": True, "metadata": dict(*metadata)}
        for name, kind, *metadata in table["columns"]
    ]
    metadata = {
        "id": "00000000-0000-4000-8000-000000000000",
        "format": {"provider": "parquet", "options": {}},
        "schemaString": json.dumps({"type": "struct", "fields": fields}),
        "partitionColumns": table.get("partitionColumns", []),
        "configuration": table.get("configuration", {}),
        "createdTime": TIME,
    }
    protocol = table.get("protocol", {"minReaderVersion": 1, "minWriterVersion": 2})
    return [{"protocol": protocol}, {"metaData": metadata}]


def add(file: int, text: str = "text") -> dict[str, Any]:
    stats = {
        "numRecords": 10,
        "minValues": {"id": 10 * file, "text": text},
        "maxValues": {"id": 10 * file + 9, "text": text},
        "nullCount": {"id": 0, "text": 0},
    }
    action = {
        "path": f"p={file % PARTITIONS}/part-{file:08}.parquet",
        "partitionValues": {"p": str(file % PARTITIONS)},
        "size": 1000,
        "modificationTime": TIME,
        "dataChange": True,
        "stats": json.dumps(stats, separators=(",", ":")),
    }
    return {"add": action}


def write_commit(table: Path, version: int, actions: list[Action]) -> None:
    (table / "_delta_log").mkdir(parents=True, exist_ok=True)
    info = {"commitInfo": {"timestamp": TIME + version, "operation": "WRITE"}}
    lines = map(json.dumps, [info, *actions])
    (table / f"_delta_log/{version:020}.json").write_text("\n".join(lines))


def write_commits(table: Path, commits: int, described: dict[str, Any] = _USUAL) -> None:
    """Of one file each."""
    for version in range(commits):
        write_commit(table, version, [*(header(described) if version == 0 else []), add(version)])


def _checkpoint_schema() -> pa.Schema:
    text, whole, texts = pa.string(), pa.int64(), pa.map_(pa.string(), pa.string())
    added = {"path": text, "partitionValues": texts, "size": whole, "modificationTime": whole}
    added |= {"dataChange": pa.bool_(), "stats": text}
    remove = {"path": text, "deletionTimestamp": whole, "dataChange": pa.bool_()}
    metadata = {"id": text, "name": text, "description": text, "schemaString": text}
    metadata |= {"format": pa.struct({"provider": text, "options": texts}), "createdTime": whole}
    metadata |= {"partitionColumns": pa.list_(text), "configuration": texts}
    protocol = {"minReaderVersion": pa.int32(), "minWriterVersion": pa.int32()}
    actions = {"add": added, "remove": remove, "metaData": metadata, "protocol": protocol}
    return pa.schema({name: pa.struct(fields) for name, fields in actions.items()})


def write_checkpoint(table: Path, files: int, text_bytes: int, compressible: bool) -> None:
    """Of version 0. Each file's statistics have two texts of that length."""

    def text(file: int) -> str:
        unit = "a" if compressible else f"{file * 0x9E3779B97F4A7C15 % 2**64:016x}"
        return unit * (text_bytes // len(unit))

    write_commit(table, 0, header(_USUAL))
    schema = _checkpoint_schema()
    in_group = 8_000_000 // text_bytes
    file = table / f"_delta_log/{0:020}.checkpoint.parquet"
    codec = "zstd" if compressible else "none"
    with pq.ParquetWriter(file, schema, compression=codec, write_statistics=False) as writer:
        writer.write_table(pa.Table.from_pylist(header(_USUAL), schema))
        for first in range(0, files, in_group):
            adds = [add(n, text(n)) for n in range(first, min(files, first + in_group))]
            writer.write_table(pa.Table.from_pylist(adds, schema))
    (table / "_delta_log/_last_checkpoint").write_text(
        json.dumps({"version": 0, "size": files + 2})
    )
