"""The rows of all tables. Each is a function of its id and the seed, as in the Rust harness."""

from __future__ import annotations

from collections.abc import Iterable

from .lazy import pa, pc

REGIONS = ["us", "eu", "apac", "latam", "mea", "ca"]
WIDE_COLUMNS = 200
KEYED_ROW_BYTES = 160


def _u64(value: int) -> pa.Scalar:
    return pa.scalar(value % 2**64, pa.uint64())


def _mix(seed: int, ids: pa.Array, column: int) -> pa.Array:
    """64 bits for each row, from SplitMix64."""
    position = pc.add(pc.multiply(ids, 3), column + 1).cast(pa.uint64())
    bits = pc.add(pc.multiply(position, _u64(0x9E3779B97F4A7C15)), _u64(seed))
    for shift, multiplier in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
        mixed = pc.bit_wise_xor(bits, pc.shift_right(bits, _u64(shift)))
        bits = pc.multiply(mixed, _u64(multiplier))
    return bits


def _draw(seed: int, ids: pa.Array, column: int, bound: int) -> pa.Array:
    """Draw number `column` of each row, below `bound`."""
    scaled = pc.multiply(pc.shift_right(_mix(seed, ids, column), _u64(32)), _u64(bound))
    return pc.shift_right(scaled, _u64(32)).cast(pa.int64())


def _required(columns: dict[str, pa.Array]) -> pa.Table:
    fields = [pa.field(name, column.type, nullable=False) for name, column in columns.items()]
    return pa.Table.from_arrays(list(columns.values()), schema=pa.schema(fields))


def generate(row_ids: Iterable[int], seed: int) -> pa.Table:
    ids = pa.array(row_ids, pa.int64())
    region = _draw(seed, ids, 0, 6)
    value = pc.add(pc.subtract(_draw(seed, ids, 1, 55_000), 5_000), pc.multiply(region, 7))
    return _required(
        {
            "id": ids,
            "ts_ms": pc.add(pc.multiply(ids, 60_000), 1_700_000_000_000),
            "region": pa.array(REGIONS).take(region),
            "value_i64": value,
            "flag": pc.less(_draw(seed, ids, 2, 100), 35),
        }
    )


def keyed(row_ids: Iterable[int], seed: int) -> pa.Table:
    """A unique key of 32 characters, which no seed changes, four numbers and four texts."""
    ids = pa.array(row_ids, pa.int64())

    def digits(bits: pa.Array, width: int) -> pa.Array:
        return pc.ascii_lpad(bits.cast(pa.string()), width, "0")

    columns = {"row_key": pc.ascii_reverse(digits(_mix(0, ids, 0), 32))}
    columns |= {f"n{n}": _draw(seed + n, ids, 1, 1_000_000) for n in range(4)}
    columns |= {f"s{n}": pc.ascii_reverse(digits(_mix(seed + n, ids, 2), 24)) for n in range(4)}
    return _required(columns)


def wide(row_ids: Iterable[int], seed: int) -> pa.Table:
    ids = pa.array(row_ids, pa.int64())
    return _required({f"c{n}": _draw(seed + n, ids, 0, 1000) for n in range(WIDE_COLUMNS)})


def bucketed(sales: pa.Table, buckets: int) -> pa.Table:
    """With the column `bucket`, which is the id's remainder by that power of two."""
    return sales.append_column("bucket", pc.bit_wise_and(sales["id"], buckets - 1))


def nested(row_ids: Iterable[int], seed: int) -> pa.Table:
    ids = pa.array(row_ids, pa.int64())
    point = pa.StructArray.from_arrays([_draw(seed, ids, n, 1000) for n in (0, 1)], ["x", "y"])
    starts = pa.array(range(0, 3 * len(ids) + 1, 3), pa.int32())
    tags = _draw(seed, pa.array(range(3 * len(ids)), pa.int64()), 2, 1000)
    return pa.table({"id": ids, "point": point, "tags": pa.ListArray.from_arrays(starts, tags)})


def changed(sales: pa.Table) -> pa.Table:
    """The same rows, in the same partitions, each with a value that is one higher."""
    return sales.set_column(3, sales.field(3), pc.add(sales["value_i64"], 1))


def changed_in(regions: list[str], count: int, seed: int) -> pa.Table:
    """Those of the first `count` sales that are in `regions`, changed."""
    sales = generate(range(count), seed)
    return changed(sales.filter(pc.is_in(sales["region"], pa.array(regions, pa.string()))))


def batches(count: int, batch_rows: int, seed: int) -> list[pa.Table]:
    """The first `count` rows, in batches of `batch_rows`."""
    return [
        generate(range(first, min(count, first + batch_rows)), seed)
        for first in range(0, count, batch_rows)
    ]
