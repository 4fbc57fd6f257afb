"""Table maintenance."""

from pathlib import Path
from time import perf_counter

from deltalake import DeltaTable

from .. import fixtures
from ..outcome import Outcome
from ..workspace import Workspace


def compact(workspace: Workspace) -> Outcome:
    location = workspace.copy_of(fixtures.SMALL_FILES)

    start = perf_counter()
    table = DeltaTable(location)
    done = table.optimize.compact(target_size=1_000_000 * workspace.factor)
    seconds = perf_counter() - start

    added, removed = done["numFilesAdded"], done["numFilesRemoved"]
    metrics = {
        "rows_processed": done["totalConsideredFiles"],
        "operations": added + removed,
        "table_version": table.version(),
        "files_added": added,
        "files_removed": removed,
    }
    compacted = "true" if added < removed else "false"
    return Outcome(seconds, metrics, changed_table=location, facts=[f"compacted={compacted}"])


def vacuum(workspace: Workspace, dry_run: bool) -> Outcome:
    location = workspace.copy_of(fixtures.VACUUM_READY)

    start = perf_counter()
    table = DeltaTable(location)
    dead = table.vacuum(retention_hours=0, dry_run=dry_run, enforce_retention_duration=False)
    seconds = perf_counter() - start

    dead_on_disk = len(list(Path(location).glob("*.parquet"))) - len(table.file_uris())
    metrics = {"rows_processed": len(dead), "operations": 1, "table_version": table.version()}
    facts = [f"dead={len(dead)}", f"left={dead_on_disk}"]
    return Outcome(seconds, metrics, changed_table=location, facts=facts)
