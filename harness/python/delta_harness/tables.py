"""Opening, writing and querying tables, as several suites need it."""

from __future__ import annotations

import warnings
from typing import Any

from deltalake import DeltaTable, QueryBuilder, write_deltalake

from .lazy import pa
from .storage import OPTIONS, names

warnings.filterwarnings("ignore", "QueryBuilder is experimental")


def load(location: str, version: int | None = None, without_files: bool = False) -> DeltaTable:
    return DeltaTable(location, version, OPTIONS or None, without_files=without_files)


def logged_version(location: str) -> int:
    """From the names of the log's files, which is far quicker than to load the table."""
    stems = (name.removesuffix(".json") for name in names(f"{location}/_delta_log"))
    return max(int(stem) for stem in stems if stem.isdigit())


def write(target: str | DeltaTable, data: pa.Table | pa.RecordBatchReader, **how: Any) -> None:  # noqa: ANN401
    options = OPTIONS if OPTIONS and isinstance(target, str) else None
    write_deltalake(target, data, storage_options=options, **how)


def create(location: str, batches: list[pa.Table], partition_by: str | None = None) -> DeltaTable:
    """Makes a table with one commit for each batch."""
    write(location, batches[0], partition_by=partition_by)
    table = load(location)
    for batch in batches[1:]:
        write(table, batch, mode="append", partition_by=partition_by)
    return table


def query(table: DeltaTable | dict[str, DeltaTable], sql: str) -> pa.Table:
    """Runs `sql` with the library's own engine. A single table is named `sales`."""
    builder = QueryBuilder()
    for name, one in (table if isinstance(table, dict) else {"sales": table}).items():
        builder = builder.register(name, one)
    result = builder.execute(sql)
    if hasattr(result, "fetchall"):  # Before 1.0.
        return pa.Table.from_batches(result.fetchall())
    return pa.table(result.read_all())
