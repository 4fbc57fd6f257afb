"""Write new tables, and append to or overwrite full ones."""

import pyarrow as pa
import pyarrow.compute as pc

from .. import fixtures, rows, tables
from ..clock import Clock
from ..outcome import Outcome
from ..workspace import Workspace


def _outcome(workspace: Workspace, seconds: float, location: str, commits: int) -> Outcome:
    version = tables.load(location, without_files=True).version()
    metrics = {
        "rows_processed": workspace.row_count,
        "operations": commits,
        "table_version": version,
    }
    return Outcome(seconds, metrics, changed_table=location, facts=[f"version={version}"])


def append(workspace: Workspace, batch_rows_at_sf1: int) -> Outcome:
    batch_rows = batch_rows_at_sf1 * workspace.factor
    batches = rows.batches(workspace.row_count, batch_rows, workspace.seed)
    location = workspace.empty_location()

    clock = Clock()
    tables.create(location, batches)
    return _outcome(workspace, clock.stop(), location, len(batches))


def overwrite(workspace: Workspace) -> Outcome:
    batch = rows.generate(range(workspace.row_count), workspace.seed + 1)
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
    batch = rows.generate(range(workspace.partitioned_count), workspace.seed)
    return _write(workspace.empty_location(), batch, rows.SALES_DIGEST, partition_by="region")


def large(workspace: Workspace) -> Outcome:
    batch = rows.keyed(range(workspace.keyed_count), workspace.seed)
    return _write(workspace.empty_location(), batch, rows.KEYED_DIGEST)


def wide(workspace: Workspace) -> Outcome:
    batch = rows.wide(range(10_000 * workspace.large_factor), workspace.seed)
    return _write(workspace.empty_location(), batch, rows.WIDE_DIGEST)


def replace_partition(workspace: Workspace) -> Outcome:
    batch = rows.changed(rows.generate(range(workspace.partitioned_count), workspace.seed))
    location = workspace.copy_of(fixtures.PARTITIONED)
    batch = batch.filter(pc.field("region") == "eu")
    return _write(location, batch, rows.SALES_DIGEST, mode="overwrite", predicate="region = 'eu'")


def append_to_long_log(workspace: Workspace) -> Outcome:
    batch = pa.table({"id": [1], "text": ["text"], "p": [1]})
    table = tables.load(workspace.copy_of(fixtures.LONG_LOG))

    clock = Clock()
    for _ in range(3):
        tables.write(table, batch, mode="append")
    seconds = clock.stop()
    version = table.version()
    return Outcome(
        seconds, {"operations": 3, "table_version": version}, facts=[f"version={version}"]
    )
