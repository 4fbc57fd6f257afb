"""Work whose memory should not grow with its input, of $BENCH_INPUT_MB before compression."""

from __future__ import annotations

import os
from collections.abc import Iterator

from deltalake import DeltaTable, QueryBuilder

from .. import logs, rows, tables
from ..clock import Clock
from ..lazy import pa, pq
from ..outcome import Outcome, UnsupportedError
from ..workspace import Workspace

INPUT = "input"
FILE_BYTES = 16_000_000
ACTION_BYTES_BESIDES_TEXT = 160


def _input_bytes() -> int:
    if "BENCH_INPUT_MB" not in os.environ:
        raise UnsupportedError("it is a case of `benchctl memory`")
    return int(os.environ["BENCH_INPUT_MB"]) * 1_000_000


def write_input(workspace: Workspace, case: str) -> None:
    if "checkpoint" in case:
        compressible = "compressible" in case
        text_bytes = 16_000 if compressible else 160
        files = _input_bytes() // (2 * text_bytes + ACTION_BYTES_BESIDES_TEXT)
        logs.write_checkpoint(workspace.fixtures / INPUT, files, text_bytes, compressible)
        return
    count, in_file = _input_bytes() // rows.KEYED_ROW_BYTES, FILE_BYTES // rows.KEYED_ROW_BYTES
    for first in range(0, count, in_file):
        batch = rows.keyed(range(first, min(count, first + in_file)), workspace.seed)
        tables.write(workspace.fixture(INPUT), batch, mode="append")


def read_checkpoint(workspace: Workspace) -> Outcome:
    _input_bytes()
    clock = Clock()
    files = len(tables.load(workspace.fixture(INPUT)).file_uris())
    return Outcome(clock.stop(), {"rows_processed": files})


def _batches(table: DeltaTable) -> Iterator[pa.RecordBatch]:
    result = QueryBuilder().register("sales", table).execute("SELECT * FROM sales")
    # Before 1.0, only pyarrow's scan is a stream.
    return iter(table.to_pyarrow_dataset().to_batches() if hasattr(result, "fetchall") else result)


def scan(workspace: Workspace) -> Outcome:
    _input_bytes()
    clock = Clock()
    count = sum(batch.num_rows for batch in _batches(tables.load(workspace.fixture(INPUT))))
    return Outcome(clock.stop(), {"rows_processed": count})


def write(workspace: Workspace) -> Outcome:
    _input_bytes()
    files = sorted((workspace.fixtures / INPUT).glob("*.parquet"))
    batches = (batch for file in files for batch in pq.ParquetFile(file).iter_batches(8192))
    source = pa.RecordBatchReader.from_batches(pq.read_schema(files[0]), batches)

    clock = Clock()
    tables.write(workspace.empty_location(), source)
    return Outcome(clock.stop(), {"operations": 1})
