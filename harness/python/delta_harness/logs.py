"""Delta logs written by hand, so that every version reads the same bytes. No data file exists."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

PARTITIONS = 50
_TIME = 1_700_000_000_000
_COLUMNS = {"id": "long", "text": "string", "p": "long"}
_FIELDS = [{"name": n, "type": t, "nullable": True, "metadata": {}} for n, t in _COLUMNS.items()]
_HEADER: list[dict[str, Any]] = [
    {"protocol": {"minReaderVersion": 1, "minWriterVersion": 2}},
    {
        "metaData": {
            "id": "00000000-0000-4000-8000-000000000000",
            "format": {"provider": "parquet", "options": {}},
            "schemaString": json.dumps({"type": "struct", "fields": _FIELDS}),
            "partitionColumns": ["p"],
            "configuration": {"delta.checkpointInterval": "10000"},
            "createdTime": _TIME,
        }
    },
]


def _add(file: int, text: str) -> dict[str, Any]:
    stats = {
        "numRecords": 10,
        "minValues": {"id": 10 * file, "text": text},
        "maxValues": {"id": 10 * file + 9, "text": text},
        "nullCount": {"id": 0, "text": 0},
    }
    add = {
        "path": f"p={file % PARTITIONS}/part-{file:08}.parquet",
        "partitionValues": {"p": str(file % PARTITIONS)},
        "size": 1000,
        "modificationTime": _TIME,
        "dataChange": True,
        "stats": json.dumps(stats, separators=(",", ":")),
    }
    return {"add": add}


def write_commits(table: Path, commits: int, files_in_each: int) -> None:
    (table / "_delta_log").mkdir(parents=True)
    for version in range(commits):
        actions = [{"commitInfo": {"timestamp": _TIME + version, "operation": "WRITE"}}]
        actions += _HEADER if version == 0 else []
        first = version * files_in_each
        actions += [_add(file, "text") for file in range(first, first + files_in_each)]
        (table / f"_delta_log/{version:020}.json").write_text("\n".join(map(json.dumps, actions)))


def _checkpoint_schema() -> pa.Schema:
    text, whole, texts = pa.string(), pa.int64(), pa.map_(pa.string(), pa.string())
    add = {"path": text, "partitionValues": texts, "size": whole, "modificationTime": whole}
    add |= {"dataChange": pa.bool_(), "stats": text}
    remove = {"path": text, "deletionTimestamp": whole, "dataChange": pa.bool_()}
    metadata = {"id": text, "name": text, "description": text, "schemaString": text}
    metadata |= {"format": pa.struct({"provider": text, "options": texts}), "createdTime": whole}
    metadata |= {"partitionColumns": pa.list_(text), "configuration": texts}
    protocol = {"minReaderVersion": pa.int32(), "minWriterVersion": pa.int32()}
    actions = {"add": add, "remove": remove, "metaData": metadata, "protocol": protocol}
    return pa.schema({name: pa.struct(fields) for name, fields in actions.items()})


def write_checkpoint(table: Path, files: int, text_bytes: int, compressible: bool) -> None:
    """Of version 0. Each file's statistics have two texts of that length."""

    def text(file: int) -> str:
        unit = "a" if compressible else f"{file * 0x9E3779B97F4A7C15 % 2**64:016x}"
        return unit * (text_bytes // len(unit))

    write_commits(table, 1, 0)
    schema = _checkpoint_schema()
    in_group = 8_000_000 // text_bytes
    file = table / f"_delta_log/{0:020}.checkpoint.parquet"
    codec = "zstd" if compressible else "none"
    with pq.ParquetWriter(file, schema, compression=codec, write_statistics=False) as writer:
        writer.write_table(pa.Table.from_pylist(_HEADER, schema))
        for first in range(0, files, in_group):
            adds = [_add(n, text(n)) for n in range(first, min(files, first + in_group))]
            writer.write_table(pa.Table.from_pylist(adds, schema))
    (table / "_delta_log/_last_checkpoint").write_text(
        json.dumps({"version": 0, "size": files + 2})
    )
