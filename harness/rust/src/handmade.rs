//! The tables of headers.json, which not every version of delta-rs can write.

use std::{fs, path::Path, sync::Arc};

use deltalake::arrow::array::RecordBatch;
use deltalake::parquet::{
    arrow::ArrowWriter, basic::Compression, file::properties::WriterProperties,
};
use serde_json::{json, Map, Value};

use crate::{error::Result, logs, rows, workspace::Workspace};

const DELETION_VECTORS: &str = "deletion_vectors_delta";
const COLUMN_MAPPING: &str = "column_mapping_delta";
pub const ROW_GROUPS: &str = "row_groups_delta";
pub const CONSTRAINED: &str = "constrained_delta";
pub const SMALL_TARGET: &str = "small_target_delta";
pub const DEEP_PARTITIONS: &str = "deep_partitions_delta";
pub const EXPIRED_LOG: &str = "expired_log_delta";
pub const TOMBSTONES: &str = "tombstones_delta";
pub const WIDE_STATISTICS: &str = "wide_statistics_delta";

fn add(path: &str, size: u64, stats: Value) -> Value {
    json!({"add": {
        "path": path,
        "partitionValues": {},
        "size": size,
        "modificationTime": logs::TIME,
        "dataChange": true,
        "stats": stats.to_string(),
    }})
}

fn sales_files(table: &Path, described: &Value, batches: Vec<RecordBatch>) -> Result<Vec<Value>> {
    fs::create_dir(table)?;
    let prefix = if table.ends_with(COLUMN_MAPPING) {
        "col-"
    } else {
        ""
    };
    let groups = if table.ends_with(ROW_GROUPS) { 100 } else { 1 };
    let mut adds = Vec::new();
    for (number, batch) in batches.iter().enumerate() {
        let fields = batch.schema_ref().fields().iter();
        let names = fields.map(|field| format!("{prefix}{}", field.name()));
        let renamed =
            RecordBatch::try_from_iter(names.zip(batch.columns().iter().map(Arc::clone)))?;
        let name = format!("part-{number}.parquet");
        let properties = WriterProperties::builder().set_compression(Compression::SNAPPY);
        let file = fs::File::create(table.join(&name))?;
        let mut writer = ArrowWriter::try_new(file, renamed.schema(), Some(properties.build()))?;
        let in_group = batch.num_rows() / groups;
        for group in 0..groups {
            writer.write(&renamed.slice(group * in_group, in_group))?;
            writer.flush()?;
        }
        writer.close()?;
        let size = fs::metadata(table.join(&name))?.len();
        let mut action = add(&name, size, json!({"numRecords": batch.num_rows()}));
        if let Some(vector) = described.get("deletionVector") {
            action["add"]["deletionVector"] = vector.clone();
        }
        adds.push(action);
    }
    Ok(adds)
}

/// Nothing reads these files. Every fifth partition also has one that the log does not know.
fn deep_files(table: &Path) -> Result<Vec<Value>> {
    let mut adds = Vec::new();
    for number in 0..1000 {
        let [year, month, day] = [100, 10, 1].map(|place| (number / place % 10).to_string());
        let folder = format!("year={year}/month={month}/day={day}");
        fs::create_dir_all(table.join(&folder))?;
        fs::write(table.join(&folder).join("part.parquet"), "-")?;
        if number % 5 == 0 {
            fs::write(table.join(&folder).join("stray.parquet"), "-")?;
        }
        let mut action = add(
            &format!("{folder}/part.parquet"),
            1,
            json!({"numRecords": 1}),
        );
        action["add"]["partitionValues"] = json!({"year": year, "month": month, "day": day});
        adds.push(action);
    }
    Ok(adds)
}

fn wide_statistics(file: u64, columns: &[String]) -> Value {
    let each = |value: u64| Map::from_iter(columns.iter().map(|name| (name.clone(), json!(value))));
    let stats = json!({
        "numRecords": 10,
        "minValues": each(10 * file),
        "maxValues": each(10 * file + 9),
        "nullCount": each(0),
    });
    add(&format!("part-{file}.parquet"), 1000, stats)
}

fn remove(file: u64) -> Value {
    let path = &logs::add(file, "text")["add"]["path"];
    json!({"remove": {"path": path, "deletionTimestamp": logs::TIME, "dataChange": true}})
}

/// Does nothing for any other name.
pub fn write(name: &str, workspace: &Workspace) -> Result<()> {
    let mut headers: Value = serde_json::from_str(include_str!("headers.json"))?;
    let (table, count) = (workspace.fixtures.join(name), workspace.keyed_count());
    let columns = Vec::from_iter((0..300).map(|n| format!("c{n}")));
    headers[WIDE_STATISTICS]["columns"] =
        columns.iter().map(|name| json!([name, "long"])).collect();
    let sales = |files: i64| {
        let batches = rows::batches(count, count / files, workspace.seed)?;
        sales_files(&table, &headers[name], batches)
    };

    let adds = match name {
        DELETION_VECTORS | COLUMN_MAPPING => sales(10)?,
        ROW_GROUPS => sales(1)?,
        CONSTRAINED | SMALL_TARGET => vec![],
        DEEP_PARTITIONS => deep_files(&table)?,
        WIDE_STATISTICS => Vec::from_iter((0..100).map(|file| wide_statistics(file, &columns))),
        TOMBSTONES => Vec::from_iter((0..5000).map(|file| logs::add(file, "text"))),
        EXPIRED_LOG => return logs::write_commits(&table, 500, Some(&headers[name])),
        _ => return Ok(()),
    };
    logs::write_commit(&table, 0, [logs::header(&headers[name]), adds].concat())?;
    if name == TOMBSTONES {
        logs::write_commit(&table, 1, (0..4500).map(remove))?;
    }
    Ok(())
}
