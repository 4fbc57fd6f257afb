"""Some tables of TPC-DS, from tpcgen-cli."""

import os
import subprocess
import sys
from pathlib import Path

from . import tables
from .lazy import pa, pq
from .workspace import Workspace

TABLES = ["store_sales", "web_returns", "date_dim", "item", "customer", "customer_address"]


def fixture(table: str) -> str:
    return f"tpcds_{table}_delta"


def write_all(workspace: Workspace) -> None:
    program = Path(os.environ["BENCH_OUT"], "tpcgen-cli")
    if not program.exists():
        sys.exit("tpcds needs tpcgen-cli, which pip could not download. See the log of the fetch.")
    folder = Path(os.environ["BENCH_SCRATCH"])
    flags = [f"--scale-factor={0.3 * workspace.large_factor:.1f}", f"--tables={','.join(TABLES)}"]
    subprocess.run([program, "tpcds", "parquet", *flags, f"--output-dir={folder}"], check=True)
    for name in TABLES:
        file = pq.ParquetFile(folder / f"{name}.parquet")
        # Older versions take no string views.
        schema = pa.schema(
            {
                f.name: pa.string() if f.type == pa.string_view() else f.type
                for f in file.schema_arrow
            }
        )
        batches = (batch.cast(schema) for batch in file.iter_batches())
        tables.write(
            workspace.fixture(fixture(name)), pa.RecordBatchReader.from_batches(schema, batches)
        )
