"""The sales rows. Each is a pure function of its id and the seed, as in the Rust harness."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

REGIONS = pa.array(["us", "eu", "apac", "latam", "mea", "ca"])
SCHEMA = pa.schema(
    pa.field(name, kind, nullable=False)
    for name, kind in [
        ("id", pa.int64()),
        ("ts_ms", pa.int64()),
        ("region", pa.string()),
        ("value_i64", pa.int64()),
        ("flag", pa.bool_()),
    ]
)


def _u64(value: int) -> pa.Scalar:
    return pa.scalar(value % 2**64, pa.uint64())


def _draw(seed: int, ids: pa.Array, column: int, bound: int) -> pa.Array:
    """Draw number `column` of each row, below `bound`, from SplitMix64."""
    position = pc.add(pc.multiply(ids, 3), column + 1).cast(pa.uint64())
    bits = pc.add(pc.multiply(position, _u64(0x9E3779B97F4A7C15)), _u64(seed))
    for shift, multiplier in [(30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)]:
        mixed = pc.bit_wise_xor(bits, pc.shift_right(bits, _u64(shift)))
        bits = pc.multiply(mixed, _u64(multiplier))
    scaled = pc.multiply(pc.shift_right(bits, _u64(32)), _u64(bound))
    return pc.shift_right(scaled, _u64(32)).cast(pa.int64())


def generate(row_ids: Iterable[int], seed: int) -> pa.Table:
    ids = pa.array(row_ids, pa.int64())
    region = _draw(seed, ids, 0, 6)
    columns = [
        ids,
        pc.add(pc.multiply(ids, 60_000), 1_700_000_000_000),
        REGIONS.take(region),
        pc.add(pc.subtract(_draw(seed, ids, 1, 55_000), 5_000), pc.multiply(region, 7)),
        pc.less(_draw(seed, ids, 2, 100), 35),
    ]
    return pa.Table.from_arrays(columns, schema=SCHEMA)


def batches(count: int, batch_rows: int, seed: int) -> list[pa.Table]:
    """The first `count` rows, in batches of `batch_rows`."""
    return [
        generate(range(first, min(count, first + batch_rows)), seed)
        for first in range(0, count, batch_rows)
    ]
