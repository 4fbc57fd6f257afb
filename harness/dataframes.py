"""The suite `dataframes`: round trips through pandas and Polars, which only Python has."""

import shutil
from functools import cache

import pandas as pd
import polars as pl
from deltalake import DeltaTable, write_deltalake

ROWS = 200_000


@cache
def frames() -> tuple[pd.DataFrame, pl.DataFrame]:
    columns = {
        "id": list(range(ROWS)),
        "day": [n % 32 for n in range(ROWS)],
        "price": [n * 7919 % 1000 / 4 for n in range(ROWS)],
        "name": [f"item {n * 104729 % 50_000}" for n in range(ROWS)],
    }
    return pd.DataFrame(columns), pl.DataFrame(columns)


def setup() -> tuple[pd.DataFrame, pl.DataFrame]:
    shutil.rmtree("table", ignore_errors=True)
    return frames()


def bench_pandas_round_trip(frames: tuple[pd.DataFrame, pl.DataFrame]) -> object:
    write_deltalake("table", frames[0], partition_by="day")
    read = DeltaTable("table").to_pandas()
    some = DeltaTable("table").to_pandas(filters=[("day", "<", 4)])
    return len(read), float(read["price"].sum()), int(read["name"].nunique()), len(some)


def bench_polars_round_trip(frames: tuple[pd.DataFrame, pl.DataFrame]) -> object:
    frames[1].write_delta("table", delta_write_options={"partition_by": "day"})
    read = pl.read_delta("table")
    some = pl.scan_delta("table").filter(pl.col("day") < 4).collect()
    return len(read), float(read["price"].sum()), read["name"].n_unique(), len(some)
