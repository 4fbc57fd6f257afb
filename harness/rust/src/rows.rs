//! The sales rows. Each is a pure function of its id and the seed, the same as in the Python
//! harness.

use std::sync::Arc;

use deltalake::arrow::array::{ArrayRef, BooleanArray, Int64Array, RecordBatch, StringArray};

use crate::Result;

const REGIONS: [&str; 6] = ["us", "eu", "apac", "latam", "mea", "ca"];

/// Draw number `column` of row `id`, in `0..bound`, from SplitMix64.
fn draw(seed: u64, id: i64, column: u64, bound: u64) -> i64 {
    let position = id as u64 * 3 + column + 1;
    let mut bits = seed.wrapping_add(position.wrapping_mul(0x9E37_79B9_7F4A_7C15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^= bits >> 31;
    (((bits >> 32) * bound) >> 32) as i64
}

pub fn generate(ids: impl IntoIterator<Item = i64>, seed: u64) -> Result<RecordBatch> {
    let ids: Vec<i64> = ids.into_iter().collect();
    let each = || ids.iter().copied();
    let region = |id| draw(seed, id, 0, 6);
    let times = each().map(|id| 1_700_000_000_000 + 60_000 * id);
    let regions = each().map(|id| REGIONS[region(id) as usize]);
    let values = each().map(|id| draw(seed, id, 1, 55_000) - 5_000 + 7 * region(id));
    let flags: Vec<bool> = each().map(|id| draw(seed, id, 2, 100) < 35).collect();
    let columns: [(&str, ArrayRef); 5] = [
        ("id", Arc::new(Int64Array::from_iter_values(each()))),
        ("ts_ms", Arc::new(Int64Array::from_iter_values(times))),
        ("region", Arc::new(StringArray::from_iter_values(regions))),
        ("value_i64", Arc::new(Int64Array::from_iter_values(values))),
        ("flag", Arc::new(BooleanArray::from(flags))),
    ];
    let required = columns.map(|(name, column)| (name, column, false));
    Ok(RecordBatch::try_from_iter_with_nullable(required)?)
}

/// Rows `0..count`, in batches of `batch_rows`.
pub fn batches(count: i64, batch_rows: i64, seed: u64) -> Result<Vec<RecordBatch>> {
    (0..count)
        .step_by(batch_rows as usize)
        .map(|first| generate(first..count.min(first + batch_rows), seed))
        .collect()
}
