"""The fixtures' rows as SQL, from the formula of docs/workloads.md."""

import os
import tempfile
from functools import cache
from pathlib import Path

import duckdb

ANSWERS = Path(os.environ["BENCH_FIXTURES"], "answers")
_FACTOR, LARGE_FACTOR = {"sf1": (1, 1), "sf10": (10, 3), "sf100": (100, 10)}[
    os.environ["BENCH_SCALE"]
]
ROWS = 10_000 * _FACTOR
PARTITIONED_ROWS = 100_000 * LARGE_FACTOR
KEYED_ROWS = 300_000 * LARGE_FACTOR
LARGE_ROWS = 1_000_000 * LARGE_FACTOR

# `other` is 1 for the rows of the next seed, and else 0.
_MACROS = f"""
CREATE MACRO wrapped(n) AS (n & {2**64 - 1}::UHUGEINT)::UBIGINT;
CREATE MACRO stirred(bits, shift, factor) AS
    wrapped(xor(bits, bits >> shift::UBIGINT)::UHUGEINT * factor::UHUGEINT);
CREATE MACRO mixed(seed, id, part) AS stirred(stirred(stirred(
    wrapped((id * 3 + part + 1)::UHUGEINT * {0x9E3779B97F4A7C15}::UHUGEINT + seed::UHUGEINT),
    30, {0xBF58476D1CE4E5B9}), 27, {0x94D049BB133111EB}), 31, 1);
CREATE MACRO seed(other) AS {int(os.environ["BENCH_SEED"])}::UHUGEINT + other::UHUGEINT;
CREATE MACRO draw(other, id, part, bound) AS
    ((mixed(seed(other), id, part) >> 32::UBIGINT)::BIGINT * bound) >> 32;
CREATE MACRO digits(bits, width) AS reverse(lpad(bits::VARCHAR, width, '0'));
"""


@cache
def database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config={"temp_directory": tempfile.mkdtemp(dir=".")})


@cache
def database_with_formula() -> duckdb.DuckDBPyConnection:
    return database().execute(_MACROS)


def sales(count: int, other: str = "0", other_values: str = "") -> str:
    """`other` says which rows are of the next seed, and `other_values` which values and flags."""
    other, values = f"({other})::INT", f"({other_values or other})::INT"
    return f"""SELECT id, 1700000000000 + 60000 * id AS ts_ms,
        ['us', 'eu', 'apac', 'latam', 'mea', 'ca'][draw({other}, id, 0, 6) + 1] AS region,
        draw({values}, id, 1, 55000) - 5000 + 7 * draw({values}, id, 0, 6) AS value_i64,
        draw({values}, id, 2, 100) < 35 AS flag FROM range({count}) ids(id)"""


def keyed(count: int, other: str = "0") -> str:
    other = f"({other})::INT"
    numbers = (f"draw(({other} + {n}), id, 1, 1000000) AS n{n}" for n in range(4))
    texts = (f"digits(mixed(seed({other} + {n}), id, 2), 24) AS s{n}" for n in range(4))
    columns = ", ".join(["digits(mixed(0, id, 0), 32) AS row_key", *numbers, *texts])
    return f"SELECT {columns} FROM range({count}) ids(id)"


def raised(table: str, where: str = "true", column: str = "value_i64") -> str:
    return f"SELECT * REPLACE ({column} + ({where})::INT AS {column}) FROM ({table})"


def without(table: str, where: str) -> str:
    return f"SELECT * FROM ({table}) WHERE NOT ({where})"


def bucketed(table: str, buckets: int) -> str:
    return f"SELECT *, id % {buckets} AS bucket FROM ({table})"


def together(*tables: str) -> str:
    return " UNION ALL BY NAME ".join(f"({table})" for table in tables)


NARROW = sales(ROWS)
PARTITIONED = sales(PARTITIONED_ROWS)
LARGE = bucketed(sales(LARGE_ROWS), 1024)
KEYED = keyed(KEYED_ROWS)
CHANGED = without(raised(PARTITIONED, "id % 10 = 0"), "id % 100 = 1")
WIDE = "SELECT {} FROM range({}) ids(id)".format(
    ", ".join(f"draw({n}, id, 0, 1000) AS c{n}" for n in range(200)), 10_000 * LARGE_FACTOR
)
_IN_FILE = f"id % {KEYED_ROWS // 10}"
_LOGGED = "SELECT id, 'text' AS text FROM range({}) ids(id)"
_WIDE_STATISTICS = "SELECT id AS c0, id AS c299 FROM range(1000) ids(id)"

# Those that a case queries. A log without data files has the rows that its statistics speak of.
FIXTURES = {
    "narrow_sales_delta": NARROW,
    "partitioned_delta": PARTITIONED,
    "many_files_delta": sales(200),
    "keyed_delta": KEYED,
    "wide_delta": WIDE,
    "large_delta": LARGE,
    "column_mapping_delta": sales(KEYED_ROWS),
    "row_groups_delta": sales(KEYED_ROWS),
    "deletion_vectors_delta": without(
        sales(KEYED_ROWS), f"{_IN_FILE} % 1000 = 0 AND {_IN_FILE} <= 29000"
    ),
    "nested_delta": f"""SELECT id, {{x: draw(0, id, 0, 1000), y: draw(0, id, 1, 1000)}} AS point,
        [{", ".join(f"draw(0, 3 * id + {n}, 2, 1000)" for n in range(3))}] AS tags
        FROM range({KEYED_ROWS}) ids(id)""",
    "checkpointed_delta": _LOGGED.format(200_000),
    "large_checkpoint_delta": _LOGGED.format(1_000_000),
    "wide_statistics_delta": _WIDE_STATISTICS,
    "parsed_statistics_delta": _WIDE_STATISTICS,
}
