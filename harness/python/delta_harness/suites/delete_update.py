"""DELETE and UPDATE with a predicate."""

from .. import fixtures, tables
from ..clock import Clock
from ..outcome import Outcome
from ..workspace import Workspace


def delete(workspace: Workspace, predicate: str, fixture: str = fixtures.PARTITIONED) -> Outcome:
    location = workspace.copy_of(fixture)

    clock = Clock()
    done = tables.load(location).delete(predicate)
    seconds = clock.stop()

    metrics = {"files_added": done["num_added_files"], "files_removed": done["num_removed_files"]}
    return Outcome(seconds, metrics, changed_table=location)


def _update(location: str, column: str, predicate: str) -> Outcome:
    clock = Clock()
    done = tables.load(location).update({column: f"{column} + 1"}, predicate=predicate)
    seconds = clock.stop()

    metrics = {"rows_updated": done["num_updated_rows"], "files_removed": done["num_removed_files"]}
    return Outcome(seconds, metrics, changed_table=location)


def update_sales(workspace: Workspace, predicate: str) -> Outcome:
    location = workspace.copy_of(fixtures.PARTITIONED)
    return _update(location, "value_i64", predicate)


def update_by_text(workspace: Workspace) -> Outcome:
    return _update(workspace.copy_of(fixtures.KEYED), "n0", "row_key < '001'")
