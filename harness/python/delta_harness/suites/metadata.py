"""Read the log alone. Listing the files is timed too, so that lazy loading hides nothing."""

from collections.abc import Callable
from typing import Any

from deltalake import DeltaTable

from .. import fixtures, storage, tables
from ..clock import Clock
from ..outcome import Outcome, require_parameter
from ..workspace import Workspace


def _list_files(table: DeltaTable, clock: Clock) -> Outcome:
    files = len(table.file_uris())
    seconds = clock.stop()
    version = table.version()
    metrics = {"operations": 1, "table_version": version}
    return Outcome(seconds, metrics, facts=[f"version={version}", f"files={files}"])


def load(workspace: Workspace, fixture: str = fixtures.NARROW_SALES) -> Outcome:
    location = workspace.fixture(fixture)

    clock = Clock()
    return _list_files(tables.load(location), clock)


def travel_to_first_version(workspace: Workspace) -> Outcome:
    table = tables.load(workspace.fixture(fixtures.NARROW_SALES))

    clock = Clock()
    table.load_as_version(0)
    return _list_files(table, clock)


def travel_by_time(workspace: Workspace) -> Outcome:
    """A commit's time is its file's, so only a time after all of them has a known answer."""
    table = tables.load(workspace.fixture(fixtures.SHORTER_LOG), version=0)

    clock = Clock()
    table.load_as_version("2200-01-01T00:00:00Z")
    return _list_files(table, clock)


def catch_up(workspace: Workspace) -> Outcome:
    table = tables.load(workspace.fixture(fixtures.SHORTER_LOG), version=49)

    clock = Clock()
    table.update_incremental()
    return _list_files(table, clock)


def open_without_files(workspace: Workspace) -> Outcome:
    clock = Clock()
    version = tables.load(workspace.fixture(fixtures.SHORTER_LOG), without_files=True).version()
    return Outcome(clock.stop(), {"table_version": version}, facts=[f"version={version}"])


def open_without_statistics(workspace: Workspace) -> Outcome:
    require_parameter(DeltaTable, "skip_stats")
    how: dict[str, Any] = {"storage_options": storage.OPTIONS or None, "skip_stats": True}

    clock = Clock()
    return _list_files(DeltaTable(workspace.fixture(fixtures.CHECKPOINTED), **how), clock)


def load_with_buffer(workspace: Workspace, files_at_once: int) -> Outcome:
    """Some versions heed the setting as they load, and others as they read the history."""
    require_parameter(DeltaTable, "log_buffer_size")
    how: dict[str, Any] = {"storage_options": storage.OPTIONS or None}

    clock = Clock()
    table = DeltaTable(
        workspace.fixture(fixtures.SHORTER_LOG), log_buffer_size=files_at_once, **how
    )
    commits = len(list(table.history()))
    outcome = _list_files(table, clock)
    outcome.facts.append(f"commits={commits}")
    return outcome


def ask_loaded_table(
    workspace: Workspace, ask: Callable[[DeltaTable], int], fixture: str = fixtures.LONG_LOG
) -> Outcome:
    """What has been loaded should not be read again."""
    table = workspace.once(lambda: tables.load(workspace.fixture(fixture)))

    clock = Clock()
    counts = {ask(table) for _ in range(3)}
    return Outcome(clock.stop(), {"operations": 3}, facts=[f"count={count}" for count in counts])


def count_planned_files(table: DeltaTable) -> int:
    return len(table.to_pyarrow_dataset().files)


def count_partitions(table: DeltaTable) -> int:
    return len(table.partitions())


def count_file_statistics(table: DeltaTable) -> int:
    return int(table.get_add_actions(flatten=True).num_rows)


def refresh(table: DeltaTable) -> int:
    table.update_incremental()
    return table.version()


def history(workspace: Workspace) -> Outcome:
    table = workspace.once(lambda: tables.load(workspace.fixture(fixtures.LONG_LOG)))

    clock = Clock()
    commits = len(list(table.history()))
    return Outcome(clock.stop(), {"rows_processed": commits}, facts=[f"commits={commits}"])


def write_checkpoint(workspace: Workspace) -> Outcome:
    location = workspace.copy_of(fixtures.SHORTER_LOG)
    table = tables.load(location)

    clock = Clock()
    table.create_checkpoint()
    return Outcome(clock.stop(), {"operations": 1}, changed_table=location)
