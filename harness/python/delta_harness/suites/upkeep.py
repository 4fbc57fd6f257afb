"""Mending a table, and tidying its log."""

from collections.abc import Callable

from deltalake import DeltaTable, Schema, convert_to_deltalake

from .. import fixtures, storage, tables
from ..clock import Clock
from ..lazy import pa
from ..outcome import Outcome, UnsupportedError
from ..workspace import Workspace


def change_log(
    workspace: Workspace, fixture: str, change: Callable[[DeltaTable], object]
) -> Outcome:
    location = workspace.copy_of(fixture)

    clock = Clock()
    change(tables.load(location))
    return Outcome.of_log(clock.stop(), location)


def restore(table: DeltaTable) -> None:
    table.restore(100)


def compact_log(table: DeltaTable) -> None:
    if not hasattr(table, "compact_logs"):
        raise UnsupportedError("this version has no compact_logs")
    table.compact_logs(0, 149)


def convert(workspace: Workspace) -> Outcome:
    location = workspace.copy_of(fixtures.MANY_FILES)
    storage.remove(f"{location}/_delta_log")
    partitions = pa.schema({"id": pa.int64()})
    if hasattr(Schema, "from_arrow"):  # From 1.0.
        partitions = Schema.from_arrow(partitions)

    clock = Clock()
    convert_to_deltalake(
        location,
        partition_by=partitions,
        partition_strategy="hive",
        storage_options=storage.OPTIONS or None,
    )
    return Outcome(clock.stop(), {"operations": 1}, changed_table=location)
