"""Append to a new table, or overwrite a full one."""

from time import perf_counter

from deltalake import DeltaTable, write_deltalake

from .. import fixtures, rows, tables
from ..outcome import Outcome
from ..workspace import Workspace


def _outcome(workspace: Workspace, seconds: float, location: str, commits: int) -> Outcome:
    version = DeltaTable(location, without_files=True).version()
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

    start = perf_counter()
    tables.create(location, batches)
    return _outcome(workspace, perf_counter() - start, location, len(batches))


def overwrite(workspace: Workspace) -> Outcome:
    batch = rows.generate(range(workspace.row_count), workspace.seed + 1)
    location = workspace.copy_of(fixtures.NARROW_SALES)

    start = perf_counter()
    write_deltalake(location, batch, mode="overwrite")
    return _outcome(workspace, perf_counter() - start, location, 1)
