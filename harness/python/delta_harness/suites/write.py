"""Write new tables, and append to or overwrite full ones."""

from __future__ import annotations

from dataclasses import replace

from deltalake import CommitProperties, WriterProperties

from .. import fixtures, handmade, rows, tables
from ..clock import Clock
from ..lazy import pa
from ..outcome import Outcome
from ..workspace import Workspace


def _outcome(workspace: Workspace, seconds: float, location: str, commits: int) -> Outcome:
    version = tables.logged_version(location)
    metrics = {
        "rows_processed": workspace.row_count,
        "operations": commits,
        "table_version": version,
    }
    return Outcome(seconds, metrics, changed_table=location)


def append(workspace: Workspace, batch_rows_at_sf1: int) -> Outcome:
    batch_rows = batch_rows_at_sf1 * workspace.factor
    batches = workspace.once(lambda: rows.batches(workspace.row_count, batch_rows, workspace.seed))
    location = workspace.empty_location()

    clock = Clock()
    tables.create(location, batches)
    return _outcome(workspace, clock.stop(), location, len(batches))


def overwrite(workspace: Workspace) -> Outcome:
    batch = workspace.once(lambda: rows.generate(range(workspace.row_count), workspace.seed + 1))
    location = workspace.copy_of(fixtures.NARROW_SALES)

    clock = Clock()
    tables.write(location, batch, mode="overwrite")
    return _outcome(workspace, clock.stop(), location, 1)


def _write(location: str, batch: pa.Table, **how: object) -> Outcome:
    clock = Clock()
    tables.write(location, batch, **how)
    seconds = clock.stop()
    metrics = {"rows_processed": batch.num_rows, "operations": 1}
    return Outcome(seconds, metrics, changed_table=location)


def partitioned(workspace: Workspace) -> Outcome:
    batch = workspace.once(
        lambda: rows.generate(range(workspace.partitioned_count), workspace.seed)
    )
    return _write(workspace.empty_location(), batch, partition_by="region")


def large(workspace: Workspace) -> Outcome:
    batch = workspace.once(lambda: rows.keyed(range(workspace.keyed_count), workspace.seed))
    return _write(workspace.empty_location(), batch)


def wide(workspace: Workspace) -> Outcome:
    batch = workspace.once(
        lambda: rows.wide(range(10_000 * workspace.large_factor), workspace.seed)
    )
    return _write(workspace.empty_location(), batch)


def with_settings(workspace: Workspace) -> Outcome:
    ids = range(workspace.partitioned_count)
    batch = workspace.once(lambda: rows.generate(ids, workspace.seed))
    settings = WriterProperties(compression="ZSTD", max_row_group_size=5000)
    return _write(workspace.empty_location(), batch, writer_properties=settings)


def replace_partition(workspace: Workspace) -> Outcome:
    batch = workspace.once(
        lambda: rows.changed_in(["eu"], workspace.partitioned_count, workspace.seed)
    )
    location = workspace.copy_of(fixtures.PARTITIONED)
    return _write(location, batch, mode="overwrite", predicate="region = 'eu'")


def many_partitions(workspace: Workspace, is_large: bool) -> Outcome:
    count = workspace.large_count if is_large else workspace.partitioned_count
    buckets = 1024 if is_large else 128
    batch = workspace.once(
        lambda: rows.bucketed(rows.generate(range(count), workspace.seed), buckets)
    )
    return _write(workspace.empty_location(), batch, partition_by="bucket")


def evolve_schema(workspace: Workspace) -> Outcome:
    ids = range(workspace.partitioned_count)
    batch = workspace.once(lambda: rows.bucketed(rows.generate(ids, workspace.seed + 1), 8))
    location = workspace.copy_of(fixtures.NARROW_SALES)
    return _write(location, batch, mode="append", schema_mode="merge")


def under_constraints(workspace: Workspace) -> Outcome:
    batch = workspace.once(
        lambda: rows.generate(range(workspace.partitioned_count), workspace.seed)
    )
    return _write(workspace.copy_of(handmade.CONSTRAINED), batch, mode="append")


def small_target_files(workspace: Workspace) -> Outcome:
    batch = workspace.once(lambda: rows.generate(range(workspace.keyed_count), workspace.seed))
    location = workspace.copy_of(handmade.SMALL_TARGET)
    done = _write(location, batch, mode="append")
    return replace(
        done, metrics={**done.metrics, "files_after": len(tables.load(location).file_uris())}
    )


def long_run(workspace: Workspace, rows_at_sf1: int, commits: int) -> Outcome:
    ids = range(rows_at_sf1 * workspace.large_factor)
    batch = workspace.once(lambda: rows.keyed(ids, workspace.seed))
    location = workspace.empty_location()

    clock = Clock()
    tables.create(location, [batch] * commits)
    metrics = {"rows_processed": commits * batch.num_rows, "operations": commits}
    return Outcome(clock.stop(), metrics, changed_table=location)


def _one_row() -> pa.Table:
    return pa.table({"id": [1], "text": ["text"], "p": [1]})


def append_one_row(workspace: Workspace, fixture: str, writes_checkpoint: bool) -> Outcome:
    location, batch = workspace.copy_of(fixture), _one_row()

    clock = Clock()
    tables.write(location, batch, mode="append")
    if writes_checkpoint:
        tables.load(location).create_checkpoint()
    return Outcome.of_log(clock.stop(), location)


def append_from_behind(workspace: Workspace) -> Outcome:
    location, batch = workspace.copy_of(fixtures.SHORTER_LOG), _one_row()
    table = tables.load(location, version=49)

    clock = Clock()
    patient = CommitProperties(max_commit_retries=200)
    tables.write(table, batch, mode="append", commit_properties=patient)
    return Outcome.of_log(clock.stop(), location)


def append_to_long_log(workspace: Workspace) -> Outcome:
    location, batch = workspace.copy_of(fixtures.SHORTER_LOG), _one_row()
    table = tables.load(location)

    clock = Clock()
    for _ in range(3):
        tables.write(table, batch, mode="append")
    seconds = clock.stop()
    metrics = {"operations": 3, "table_version": table.version()}
    return Outcome(seconds, metrics, changed_table=location)
