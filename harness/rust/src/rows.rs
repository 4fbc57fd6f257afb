//! The rows of all tables. Each is a pure function of its id and the seed, the same as in the
//! Python harness.

use std::{iter::successors, sync::Arc};

use deltalake::arrow::array::{ArrayRef, AsArray, BooleanArray, Int64Array, ListArray};
use deltalake::arrow::array::{RecordBatch, StringArray, StringBuilder, StructArray};
use deltalake::arrow::datatypes::Int64Type;

use crate::error::Result;

pub const REGIONS: [&str; 6] = ["us", "eu", "apac", "latam", "mea", "ca"];
pub const KEYED_ROW_BYTES: i64 = 160;
const WIDE_COLUMNS: u64 = 200;

/// 64 bits for row `id`, from SplitMix64.
fn mix(seed: u64, id: i64, column: u64) -> u64 {
    let position = id as u64 * 3 + column + 1;
    let mut bits = seed.wrapping_add(position.wrapping_mul(0x9E37_79B9_7F4A_7C15));
    bits = (bits ^ (bits >> 30)).wrapping_mul(0xBF58_476D_1CE4_E5B9);
    bits = (bits ^ (bits >> 27)).wrapping_mul(0x94D0_49BB_1331_11EB);
    bits ^ (bits >> 31)
}

/// Draw number `column` of row `id`, in `0..bound`.
fn draw(seed: u64, id: i64, column: u64, bound: u64) -> i64 {
    (((mix(seed, id, column) >> 32) * bound) >> 32) as i64
}

fn required(columns: impl IntoIterator<Item = (impl AsRef<str>, ArrayRef)>) -> Result<RecordBatch> {
    let columns = columns
        .into_iter()
        .map(|(name, column)| (name, column, false));
    Ok(RecordBatch::try_from_iter_with_nullable(columns)?)
}

fn numbers(ids: &[i64], seed: u64, column: u64, bound: u64) -> ArrayRef {
    Arc::new(Int64Array::from_iter_values(
        ids.iter().map(|&id| draw(seed, id, column, bound)),
    ))
}

/// The digits of each draw, the last first.
fn texts(ids: &[i64], seed: u64, column: u64, width: usize) -> ArrayRef {
    let mut column_of_texts = StringBuilder::with_capacity(ids.len(), ids.len() * width);
    let mut text = String::new();
    for &id in ids {
        text.clear();
        let rests = successors(Some(mix(seed, id, column)), |rest| Some(rest / 10));
        text.extend(
            rests
                .take(width)
                .map(|rest| char::from(b'0' + (rest % 10) as u8)),
        );
        column_of_texts.append_value(&text);
    }
    Arc::new(column_of_texts.finish())
}

/// A unique key of 32 characters, which no seed changes, four numbers and four texts.
pub fn keyed(ids: impl IntoIterator<Item = i64>, seed: u64) -> Result<RecordBatch> {
    let ids = &Vec::from_iter(ids);
    let nth = |n| seed.wrapping_add(n);
    let mut columns = vec![("row_key".to_string(), texts(ids, 0, 0, 32))];
    columns.extend((0..4).map(|n| (format!("n{n}"), numbers(ids, nth(n), 1, 1_000_000))));
    columns.extend((0..4).map(|n| (format!("s{n}"), texts(ids, nth(n), 2, 24))));
    required(columns)
}

pub fn wide(ids: impl IntoIterator<Item = i64>, seed: u64) -> Result<RecordBatch> {
    let ids = &Vec::from_iter(ids);
    let column = |n| (format!("c{n}"), numbers(ids, seed.wrapping_add(n), 0, 1000));
    required((0..WIDE_COLUMNS).map(column))
}

pub fn nested(count: i64, seed: u64) -> Result<RecordBatch> {
    let ids = Vec::from_iter(0..count);
    let [x, y] = [0, 1].map(|column| numbers(&ids, seed, column, 1000));
    let point = StructArray::from(RecordBatch::try_from_iter([("x", x), ("y", y)])?);
    let tags = |id| Some((3 * id..3 * id + 3).map(move |tag| Some(draw(seed, tag, 2, 1000))));
    let tags = ListArray::from_iter_primitive::<Int64Type, _, _>((0..count).map(tags));
    let columns: [(&str, ArrayRef); 3] = [
        ("id", Arc::new(Int64Array::from(ids))),
        ("point", Arc::new(point)),
        ("tags", Arc::new(tags)),
    ];
    Ok(RecordBatch::try_from_iter(columns)?)
}

/// With the column `bucket`, which is the id's remainder by that number.
pub fn bucketed(sales: RecordBatch, buckets: i64) -> Result<RecordBatch> {
    let ids = sales.column(0).as_primitive::<Int64Type>();
    let bucket: ArrayRef = Arc::new(ids.unary::<_, Int64Type>(|id| id % buckets));
    let fields = sales.schema_ref().fields().iter();
    let columns = fields.zip(sales.columns());
    let columns = columns.map(|(field, column)| (field.name().as_str(), column.clone(), false));
    let columns = columns.chain([("bucket", bucket, true)]);
    Ok(RecordBatch::try_from_iter_with_nullable(columns)?)
}

/// Those of the first `count` sales that are in `regions`, each with a value that is one higher.
pub fn changed(count: i64, seed: u64, regions: &[&str]) -> Result<RecordBatch> {
    let is_wanted = |&id: &i64| regions.contains(&REGIONS[draw(seed, id, 0, 6) as usize]);
    sales((0..count).filter(is_wanted), seed, 1)
}

pub fn generate(ids: impl IntoIterator<Item = i64>, seed: u64) -> Result<RecordBatch> {
    sales(ids, seed, 0)
}

/// Each with a value that is higher by `rise`.
pub fn sales(ids: impl IntoIterator<Item = i64>, seed: u64, rise: i64) -> Result<RecordBatch> {
    let ids: Vec<i64> = ids.into_iter().collect();
    let each = || ids.iter().copied();
    let region = |id| draw(seed, id, 0, 6);
    let times = each().map(|id| 1_700_000_000_000 + 60_000 * id);
    let regions = each().map(|id| REGIONS[region(id) as usize]);
    let values = each().map(|id| draw(seed, id, 1, 55_000) - 5_000 + 7 * region(id) + rise);
    let flags: Vec<bool> = each().map(|id| draw(seed, id, 2, 100) < 35).collect();
    let columns: [(&str, ArrayRef); 5] = [
        ("id", Arc::new(Int64Array::from_iter_values(each()))),
        ("ts_ms", Arc::new(Int64Array::from_iter_values(times))),
        ("region", Arc::new(StringArray::from_iter_values(regions))),
        ("value_i64", Arc::new(Int64Array::from_iter_values(values))),
        ("flag", Arc::new(BooleanArray::from(flags))),
    ];
    required(columns)
}

/// Rows `0..count`, in batches of `batch_rows`.
pub fn batches(count: i64, batch_rows: i64, seed: u64) -> Result<Vec<RecordBatch>> {
    (0..count)
        .step_by(batch_rows as usize)
        .map(|first| generate(first..count.min(first + batch_rows), seed))
        .collect()
}
