"""Write new tables, and append to or overwrite full ones."""

from __future__ import annotations

from dataclasses import replace

from deltalake import CommitProperties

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
    return Outcome(seconds, metrics, changed_table=location, facts=[f"version={version}"])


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


def _write(location: str, batch: pa.Table, digest_sql: str, **how: str) -> Outcome:
    clock = Clock()
    tables.write(location, batch, **how)
    seconds = clock.stop()
    metrics = {"rows_processed": batch.num_rows, "operations": 1}
    return Outcome(seconds, metrics, changed_table=location, digest_sql=digest_sql)


def partitioned(workspace: Workspace) -> Outcome:
    batch = workspace.once(
        lambda: rows.generate(range(workspace.partitioned_count), workspace.seed)
    )
    return _write(workspace.empty_location(), batch, rows.SALES_DIGEST, partition_by="region")


def large(workspace: Workspace) -> Outcome:
    batch = workspace.once(lambda: rows.keyed(range(workspace.keyed_count), workspace.seed))
    return _write(workspace.empty_location(), batch, rows.KEYED_DIGEST)


def wide(workspace: Workspace) -> Outcome:
    batch = workspace.once(
        lambda: rows.wide(range(10_000 * workspace.large_factor), workspace.seed)
    )
    return _write(workspace.empty_location(), batch, rows.WIDE_DIGEST)


def replace_partition(workspace: Workspace) -> Outcome:
    batch = workspace.once(
        lambda: rows.changed_in(["eu"], workspace.partitioned_count, workspace.seed)
    )
    location = workspace.copy_of(fixtures.PARTITIONED)
    return _write(location, batch, rows.SALES_DIGEST, mode="overwrite", predicate="region = 'eu'")


def many_partitions(workspace: Workspace, is_large: bool) -> Outcome:
    count = workspace.large_count if is_large else workspace.partitioned_count
    buckets = 1024 if is_large else 128
    batch = workspace.once(
        lambda: rows.bucketed(rows.generate(range(count), workspace.seed), buckets)
    )
    return _write(workspace.empty_location(), batch, rows.SALES_DIGEST, partition_by="bucket")


def evolve_schema(workspace: Workspace) -> Outcome:
    ids = range(workspace.partitioned_count)
    batch = workspace.once(lambda: rows.bucketed(rows.generate(ids, workspace.seed + 1), 8))
    digest = "SELECT COUNT(*), COUNT(bucket), SUM(bucket * value_i64) FROM sales"
    location = workspace.copy_of(fixtures.NARROW_SALES)
    return _write(location, batch, digest, mode="append", schema_mode="merge")


def under_constraints(workspace: Workspace) -> Outcome:
    batch = workspace.once(
        lambda: rows.generate(range(workspace.partitioned_count), workspace.seed)
    )
    digest = "SELECT COUNT(*), SUM(doubled * (id % 97 + 1)) FROM sales"
    return _write(workspace.copy_of(handmade.CONSTRAINED), batch, digest, mode="append")


def small_target_files(workspace: Workspace) -> Outcome:
    batch = workspace.once(lambda: rows.generate(range(workspace.keyed_count), workspace.seed))
    location = workspace.copy_of(handmade.SMALL_TARGET)
    done = _write(location, batch, rows.SALES_DIGEST, mode="append")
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
    return Outcome(clock.stop(), metrics, changed_table=location, digest_sql=rows.KEYED_DIGEST)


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
    batch = _one_row()
    table = tables.load(workspace.copy_of(fixtures.SHORTER_LOG))

    clock = Clock()
    for _ in range(3):
        tables.write(table, batch, mode="append")
    seconds = clock.stop()
    version = table.version()
    return Outcome(
        seconds, {"operations": 3, "table_version": version}, facts=[f"version={version}"]
    )
