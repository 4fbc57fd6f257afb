//! Delta logs written by hand, so that every version reads the same bytes.

use std::{fs, path::Path, sync::Arc};

use deltalake::arrow::datatypes::{DataType, Field, Schema};
use deltalake::arrow::json::ReaderBuilder;
use deltalake::parquet::file::properties::{EnabledStatistics, WriterProperties};
use deltalake::parquet::{arrow::ArrowWriter, basic::Compression};
use serde_json::{json, Value};

use crate::error::Result;

const PARTITIONS: u64 = 50;
pub const TIME: u64 = 1_700_000_000_000;

fn usual() -> Value {
    json!({
        "columns": [["id", "long"], ["text", "string"], ["p", "long"]],
        "partitionColumns": ["p"],
        "configuration": {"delta.checkpointInterval": "10000"},
    })
}

/// The first actions of a table that is described as in headers.json.
pub fn header(table: &Value) -> Vec<Value> {
    let or = |value: &Value, usual| {
        if value.is_null() {
            usual
        } else {
            value.clone()
        }
    };
    let columns = table["columns"].as_array().into_iter().flatten();
    let fields = Vec::from_iter(columns.map(|column| {
        json!({"name": column[0], "type": column[1], "nullable": true, "metadata": or(&column[2], json!({}))})
    }));
    let plain = json!({"minReaderVersion": 1, "minWriterVersion": 2});
    vec![
        json!({"protocol": or(&table["protocol"], plain)}),
        json!({"metaData": {
            "id": "00000000-0000-4000-8000-000000000000",
            "format": {"provider": "parquet", "options": {}},
            "schemaString": json!({"type": "struct", "fields": fields}).to_string(),
            "partitionColumns": or(&table["partitionColumns"], json!([])),
            "configuration": or(&table["configuration"], json!({})),
            "createdTime": TIME,
        }}),
    ]
}

pub fn add(file: u64, text: &str) -> Value {
    let (first, last, partition) = (10 * file, 10 * file + 9, file % PARTITIONS);
    let stats = [
        format!(r#"{{"numRecords":10,"minValues":{{"id":{first},"text":"{text}"}},"#),
        format!(r#""maxValues":{{"id":{last},"text":"{text}"}},"#),
        r#""nullCount":{"id":0,"text":0}}"#.into(),
    ];
    json!({"add": {
        "path": format!("p={partition}/part-{file:08}.parquet"),
        "partitionValues": {"p": partition.to_string()},
        "size": 1000,
        "modificationTime": TIME,
        "dataChange": true,
        "stats": stats.concat(),
    }})
}

pub fn write_commit(
    table: &Path,
    version: u64,
    actions: impl IntoIterator<Item = Value>,
) -> Result<()> {
    fs::create_dir_all(table.join("_delta_log"))?;
    let info = json!({"commitInfo": {"timestamp": TIME + version, "operation": "WRITE"}});
    let lines = Vec::from_iter(
        [info]
            .into_iter()
            .chain(actions)
            .map(|action| action.to_string()),
    );
    let file = table.join(format!("_delta_log/{version:020}.json"));
    Ok(fs::write(file, lines.join("\n"))?)
}

/// Of one file each.
pub fn write_commits(table: &Path, commits: u64, described: Option<&Value>) -> Result<()> {
    let mut first = header(described.unwrap_or(&usual()));
    for version in 0..commits {
        write_commit(
            table,
            version,
            first.drain(..).chain([add(version, "text")]),
        )?;
    }
    Ok(())
}

fn checkpoint_schema() -> Schema {
    let of = |kind: DataType| move |name: &str| Field::new(name, kind.clone(), true);
    let (text, whole) = (of(DataType::Utf8), of(DataType::Int64));
    let (flag, small) = (of(DataType::Boolean), of(DataType::Int32));
    let key = || text("key").with_nullable(false);
    let texts = |name| Field::new_map(name, "key_value", key(), text("value"), false, true);
    let group = |name, fields: Vec<Field>| Field::new_struct(name, fields, true);
    let add = vec![
        text("path"),
        texts("partitionValues"),
        whole("size"),
        whole("modificationTime"),
        flag("dataChange"),
        text("stats"),
    ];
    let remove = vec![text("path"), whole("deletionTimestamp"), flag("dataChange")];
    let metadata = vec![
        text("id"),
        text("name"),
        text("description"),
        text("schemaString"),
        group("format", vec![text("provider"), texts("options")]),
        whole("createdTime"),
        Field::new_list("partitionColumns", text("element"), true),
        texts("configuration"),
    ];
    let protocol = vec![small("minReaderVersion"), small("minWriterVersion")];
    Schema::new(vec![
        group("add", add),
        group("remove", remove),
        group("metaData", metadata),
        group("protocol", protocol),
    ])
}

/// Of version 0. Each file's statistics have two texts of that length.
pub fn write_checkpoint(
    table: &Path,
    files: u64,
    text_bytes: u64,
    compressible: bool,
) -> Result<()> {
    let text = |file: u64| match compressible {
        true => "a".repeat(text_bytes as usize),
        false => format!("{:016x}", file.wrapping_mul(0x9E37_79B9_7F4A_7C15))
            .repeat(text_bytes as usize / 16),
    };
    write_commit(table, 0, header(&usual()))?;
    let schema = Arc::new(checkpoint_schema());
    let codec = match compressible {
        true => Compression::ZSTD(Default::default()),
        false => Compression::UNCOMPRESSED,
    };
    let properties = WriterProperties::builder()
        .set_compression(codec)
        .set_statistics_enabled(EnabledStatistics::None);
    let file = fs::File::create(table.join(format!("_delta_log/{:020}.checkpoint.parquet", 0)))?;
    let mut writer = ArrowWriter::try_new(file, schema.clone(), Some(properties.build()))?;
    let mut write_group = |actions: Vec<Value>| -> Result<()> {
        let mut decoder = ReaderBuilder::new(schema.clone()).build_decoder()?;
        decoder.serialize(&actions)?;
        writer.write(&decoder.flush()?.ok_or("a group has no action")?)?;
        Ok(writer.flush()?)
    };
    write_group(header(&usual()))?;
    let in_group = 8_000_000 / text_bytes;
    for first in (0..files).step_by(in_group as usize) {
        write_group(
            (first..files.min(first + in_group))
                .map(|n| add(n, &text(n)))
                .collect(),
        )?;
    }
    writer.close()?;
    let pointer = json!({"version": 0, "size": files + 2});
    Ok(fs::write(
        table.join("_delta_log/_last_checkpoint"),
        pointer.to_string(),
    )?)
}
