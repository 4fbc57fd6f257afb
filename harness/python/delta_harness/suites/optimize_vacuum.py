"""Table maintenance."""

from datetime import timedelta

from deltalake import DeltaTable

from .. import fixtures, handmade, tables
from ..clock import Clock
from ..outcome import Outcome, require_parameter
from ..workspace import Workspace


def compact(
    workspace: Workspace, fixture: str = fixtures.SMALL_FILES, commits_often: bool = False
) -> Outcome:
    location = workspace.copy_of(fixture)

    clock = Clock()
    table = tables.load(location)
    done = table.optimize.compact(
        target_size=1_000_000 * workspace.factor,
        min_commit_interval=timedelta(microseconds=1) if commits_often else None,
    )
    seconds = clock.stop()

    added, removed = done["numFilesAdded"], done["numFilesRemoved"]
    metrics = {
        "rows_processed": done["totalConsideredFiles"],
        "operations": added + removed,
        "table_version": table.version(),
        "files_added": added,
        "files_removed": removed,
    }
    compacted = "true" if added < removed else "false"
    facts = [f"compacted={compacted}"]
    return Outcome(seconds, metrics, changed_table=location, facts=facts)


def z_order(workspace: Workspace, fixture: str = fixtures.PARTITIONED) -> Outcome:
    location = workspace.copy_of(fixture)

    clock = Clock()
    done = tables.load(location).optimize.z_order(["value_i64", "ts_ms"])
    seconds = clock.stop()

    metrics = {"files_added": done["numFilesAdded"], "files_removed": done["numFilesRemoved"]}
    return Outcome(seconds, metrics, changed_table=location)


def vacuum(workspace: Workspace, dry_run: bool) -> Outcome:
    location = workspace.copy_of(fixtures.VACUUM_READY)

    clock = Clock()
    table = tables.load(location)
    dead = table.vacuum(retention_hours=0, dry_run=dry_run, enforce_retention_duration=False)
    seconds = clock.stop()

    metrics = {"rows_processed": len(dead), "operations": 1, "table_version": table.version()}
    return Outcome(seconds, metrics, changed_table=location, facts=[f"dead={len(dead)}"])


def vacuum_full(workspace: Workspace) -> Outcome:
    require_parameter(DeltaTable.vacuum, "full")

    clock = Clock()
    table = tables.load(workspace.fixture(handmade.DEEP_PARTITIONS))
    stray = table.vacuum(
        retention_hours=0, dry_run=True, enforce_retention_duration=False, full=True
    )
    return Outcome(clock.stop(), {"rows_processed": len(stray)}, facts=stray)
