"""Writing and querying tables, as several suites need it."""

import warnings

import pyarrow as pa
from deltalake import DeltaTable, QueryBuilder, write_deltalake

warnings.filterwarnings("ignore", "QueryBuilder is experimental")


def create(location: str, batches: list[pa.Table]) -> DeltaTable:
    """Makes a table with one commit for each batch."""
    write_deltalake(location, batches[0])
    table = DeltaTable(location)
    for batch in batches[1:]:
        write_deltalake(table, batch, mode="append")
    return table


def query(table: DeltaTable, sql: str) -> pa.Table:
    """Runs `sql` on the table, named `sales`, with the library's own engine."""
    result = QueryBuilder().register("sales", table).execute(sql)
    if hasattr(result, "fetchall"):  # Before 1.0.
        return pa.Table.from_batches(result.fetchall())
    return pa.table(result.read_all())
