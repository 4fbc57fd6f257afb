"""Read the log alone. Listing the files is timed too, so that lazy loading hides nothing."""

from time import perf_counter

from deltalake import DeltaTable

from .. import fixtures
from ..outcome import Outcome
from ..workspace import Workspace


def _list_files(table: DeltaTable, start: float) -> Outcome:
    files = len(table.file_uris())
    seconds = perf_counter() - start
    version = table.version()
    metrics = {"operations": 1, "table_version": version}
    return Outcome(seconds, metrics, facts=[f"version={version}", f"files={files}"])


def load(workspace: Workspace) -> Outcome:
    location = workspace.fixture(fixtures.NARROW_SALES)

    start = perf_counter()
    return _list_files(DeltaTable(location), start)


def travel_to_first_version(workspace: Workspace) -> Outcome:
    table = DeltaTable(workspace.fixture(fixtures.NARROW_SALES))

    start = perf_counter()
    table.load_as_version(0)
    return _list_files(table, start)
