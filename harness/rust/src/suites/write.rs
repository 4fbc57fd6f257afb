//! Write new tables, and append to or overwrite full ones.

use std::{sync::Arc, time::Duration};

use deltalake::arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use deltalake::arrow::json::ArrayWriter;
use deltalake::kernel::transaction::CommitProperties;
use deltalake::parquet::{basic::Compression, file::properties::WriterProperties};
use deltalake::writer::{DeltaWriter, JsonWriter, RecordBatchWriter};
use deltalake::{
    checkpoints::create_checkpoint, operations::write::SchemaMode, protocol::SaveMode, DeltaTable,
};

use crate::{
    clock::Clock,
    compat,
    error::{Result, Unsupported},
    fixtures, handmade,
    outcome::Outcome,
    rows, tables,
    workspace::Workspace,
};

fn outcome(
    workspace: &Workspace,
    elapsed: Duration,
    table: &DeltaTable,
    location: String,
    commits: u64,
) -> Result<Outcome> {
    let version = compat::version(table)?;
    Ok(Outcome {
        elapsed,
        metrics: [
            ("rows_processed", workspace.row_count() as u64),
            ("operations", commits),
            ("table_version", version),
        ]
        .into(),
        changed_table: Some(location),
        ..Outcome::default()
    })
}

pub async fn append(workspace: &Workspace, batch_rows_at_sf1: i64) -> Result<Outcome> {
    let batch_rows = batch_rows_at_sf1 * workspace.factor;
    let make = async { rows::batches(workspace.row_count(), batch_rows, workspace.seed) };
    let batches = workspace.once(make).await?;
    let commits = batches.len() as u64;
    let location = workspace.empty_location()?;

    let clock = Clock::start()?;
    let table = tables::create(&location, batches, None).await?;
    outcome(workspace, clock.stop()?, &table, location, commits)
}

pub async fn overwrite(workspace: &Workspace) -> Result<Outcome> {
    let make = async { rows::generate(0..workspace.row_count(), workspace.seed.wrapping_add(1)) };
    let batch = workspace.once(make).await?;
    let location = workspace.copy_of(fixtures::NARROW_SALES).await?;

    let clock = Clock::start()?;
    let table = tables::overwrite(tables::open(&location).await?, batch).await?;
    outcome(workspace, clock.stop()?, &table, location, 1)
}

fn written(elapsed: Duration, rows: usize, location: String) -> Outcome {
    Outcome {
        elapsed,
        metrics: [("rows_processed", rows as u64), ("operations", 1)].into(),
        changed_table: Some(location),
        ..Outcome::default()
    }
}

async fn create(
    workspace: &Workspace,
    batch: RecordBatch,
    partition_by: Option<&str>,
) -> Result<Outcome> {
    let (location, rows) = (workspace.empty_location()?, batch.num_rows());

    let clock = Clock::start()?;
    tables::create(&location, vec![batch], partition_by).await?;
    Ok(written(clock.stop()?, rows, location))
}

pub async fn partitioned(workspace: &Workspace) -> Result<Outcome> {
    let make = async { rows::generate(0..workspace.partitioned_count(), workspace.seed) };
    let batch = workspace.once(make).await?;
    create(workspace, batch, Some("region")).await
}

pub async fn large(workspace: &Workspace) -> Result<Outcome> {
    let make = async { rows::keyed(0..workspace.keyed_count(), workspace.seed) };
    let batch = workspace.once(make).await?;
    create(workspace, batch, None).await
}

pub async fn wide(workspace: &Workspace) -> Result<Outcome> {
    let make = async { rows::wide(0..10_000 * workspace.large_factor, workspace.seed) };
    let batch = workspace.once(make).await?;
    create(workspace, batch, None).await
}

pub async fn with_settings(workspace: &Workspace) -> Result<Outcome> {
    let make = async { rows::generate(0..workspace.partitioned_count(), workspace.seed) };
    let batch = workspace.once(make).await?;
    let (location, rows) = (workspace.empty_location()?, batch.num_rows());
    let zstd = WriterProperties::builder().set_compression(Compression::ZSTD(Default::default()));
    let settings = compat::with_row_groups_of(5000, zstd).build();

    let clock = Clock::start()?;
    let write = compat::operations(compat::new_table(&location).await?).write([batch]);
    write.with_writer_properties(settings).await?;
    Ok(written(clock.stop()?, rows, location))
}

pub async fn replace_partition(workspace: &Workspace) -> Result<Outcome> {
    let make = async { rows::changed(workspace.partitioned_count(), workspace.seed, &["eu"]) };
    let batch = workspace.once(make).await?;
    let (location, rows) = (
        workspace.copy_of(fixtures::PARTITIONED).await?,
        batch.num_rows(),
    );

    let clock = Clock::start()?;
    compat::operations(tables::open(&location).await?)
        .write([batch])
        .with_save_mode(SaveMode::Overwrite)
        .with_replace_where("region = 'eu'")
        .await?;
    Ok(written(clock.stop()?, rows, location))
}

pub async fn many_partitions(workspace: &Workspace, is_large: bool) -> Result<Outcome> {
    let (count, buckets) = match is_large {
        true => (workspace.large_count(), 1024),
        false => (workspace.partitioned_count(), 128),
    };
    let make = async { rows::bucketed(rows::generate(0..count, workspace.seed)?, buckets) };
    let batch = workspace.once(make).await?;
    create(workspace, batch, Some("bucket")).await
}

async fn append_to(
    location: String,
    batch: RecordBatch,
    mode: Option<SchemaMode>,
) -> Result<Outcome> {
    let rows = batch.num_rows();

    let clock = Clock::start()?;
    let write = compat::operations(tables::open(&location).await?).write([batch]);
    let table = mode
        .into_iter()
        .fold(write, |it, mode| it.with_schema_mode(mode))
        .await?;
    let mut done = written(clock.stop()?, rows, location);
    done.metrics
        .insert("files_after", tables::file_count(&table)?);
    Ok(done)
}

pub async fn evolve_schema(workspace: &Workspace) -> Result<Outcome> {
    let (count, seed) = (
        workspace.partitioned_count(),
        workspace.seed.wrapping_add(1),
    );
    let make = async { rows::bucketed(rows::generate(0..count, seed)?, 8) };
    let batch = workspace.once(make).await?;
    let location = workspace.copy_of(fixtures::NARROW_SALES).await?;
    append_to(location, batch, Some(SchemaMode::Merge)).await
}

pub async fn under_constraints(workspace: &Workspace) -> Result<Outcome> {
    let make = async { rows::generate(0..workspace.partitioned_count(), workspace.seed) };
    let batch = workspace.once(make).await?;
    append_to(workspace.copy_of(handmade::CONSTRAINED).await?, batch, None).await
}

pub async fn small_target_files(workspace: &Workspace) -> Result<Outcome> {
    let make = async { rows::generate(0..workspace.keyed_count(), workspace.seed) };
    let batch = workspace.once(make).await?;
    let location = workspace.copy_of(handmade::SMALL_TARGET).await?;
    append_to(location, batch, None).await
}

pub async fn long_run(workspace: &Workspace, rows_at_sf1: i64, commits: usize) -> Result<Outcome> {
    let make = async { rows::keyed(0..rows_at_sf1 * workspace.large_factor, workspace.seed) };
    let batch = workspace.once(make).await?;
    let (location, rows) = (workspace.empty_location()?, commits * batch.num_rows());

    let clock = Clock::start()?;
    tables::create(&location, vec![batch; commits], None).await?;
    let mut done = written(clock.stop()?, rows, location);
    done.metrics.insert("operations", commits as u64);
    Ok(done)
}

pub async fn through_batch_writer(workspace: &Workspace) -> Result<Outcome> {
    let count = workspace.partitioned_count();
    let make = async { rows::batches(count, 8192, workspace.seed.wrapping_add(1)) };
    let batches = workspace.once(make).await?;
    let location = workspace.copy_of(fixtures::PARTITIONED).await?;

    let clock = Clock::start()?;
    let mut table = tables::open(&location).await?;
    let mut writer = RecordBatchWriter::for_table(&table)?;
    for batch in batches {
        writer.write(batch).await?;
    }
    writer.flush_and_commit(&mut table).await?;
    Ok(written(clock.stop()?, count as usize, location))
}

pub async fn through_json_writer(workspace: &Workspace) -> Result<Outcome> {
    let count = workspace.partitioned_count() / 5;
    // The writer consumes the values, and a second set of them would add to the peak of memory.
    let text = workspace
        .once(async {
            let mut text = ArrayWriter::new(Vec::new());
            text.write(&rows::generate(0..count, workspace.seed.wrapping_add(1))?)?;
            text.finish()?;
            Ok(Arc::new(text.into_inner()))
        })
        .await?;
    let values: Vec<serde_json::Value> = serde_json::from_slice(&text)?;
    let location = workspace.copy_of(fixtures::PARTITIONED).await?;

    let clock = Clock::start()?;
    let mut table = tables::open(&location).await?;
    let mut writer = JsonWriter::for_table(&table)?;
    writer.write(values).await?;
    writer.flush_and_commit(&mut table).await?;
    Ok(written(clock.stop()?, count as usize, location))
}

pub async fn through_sql(workspace: &Workspace) -> Result<Outcome> {
    let (count, seed) = (
        workspace.partitioned_count(),
        workspace.seed.wrapping_add(1),
    );
    let make = async { rows::generate(0..count, seed) };
    let batch = workspace.once(make).await?;
    let (location, rows) = (
        workspace.copy_of(fixtures::PARTITIONED).await?,
        batch.num_rows(),
    );
    let session = tables::session();
    session.register_batch("source", batch)?;

    let clock = Clock::start()?;
    tables::register(&session, "sales", &tables::open(&location).await?).await?;
    let sql = "INSERT INTO sales (id, ts_ms, region, value_i64, flag) SELECT * FROM source";
    match session.sql(sql).await?.collect().await {
        Err(error) if error.to_string().contains("not implemented") => {
            Err(Unsupported("INSERT").into())
        }
        Err(error) => Err(error.into()),
        Ok(_) => Ok(written(clock.stop()?, rows, location)),
    }
}

fn one_row() -> Result<RecordBatch> {
    let one: ArrayRef = Arc::new(Int64Array::from(vec![1]));
    let text: ArrayRef = Arc::new(StringArray::from(vec!["text"]));
    Ok(RecordBatch::try_from_iter([
        ("id", one.clone()),
        ("text", text),
        ("p", one),
    ])?)
}

pub async fn append_one_row(
    workspace: &Workspace,
    fixture: &str,
    writes_checkpoint: bool,
) -> Result<Outcome> {
    let (location, batch) = (workspace.copy_of(fixture).await?, one_row()?);

    let clock = Clock::start()?;
    let table = compat::operations(tables::open(&location).await?)
        .write([batch])
        .await?;
    if writes_checkpoint {
        create_checkpoint(&table, None).await?;
    }
    Outcome::of_log(clock.stop()?, &location).await
}

pub async fn append_from_behind(workspace: &Workspace) -> Result<Outcome> {
    let (location, batch) = (workspace.copy_of(fixtures::SHORTER_LOG).await?, one_row()?);
    let mut table = tables::unloaded(&location)?;
    table.load_version(49).await?;

    let clock = Clock::start()?;
    let patient = CommitProperties::default().with_max_retries(200);
    compat::operations(table)
        .write([batch])
        .with_commit_properties(patient)
        .await?;
    Outcome::of_log(clock.stop()?, &location).await
}

pub async fn append_to_long_log(workspace: &Workspace) -> Result<Outcome> {
    let (location, batch) = (workspace.copy_of(fixtures::SHORTER_LOG).await?, one_row()?);
    let mut table = tables::open(&location).await?;

    let clock = Clock::start()?;
    for _ in 0..3 {
        table = compat::operations(table).write([batch.clone()]).await?;
    }
    let elapsed = clock.stop()?;
    let version = compat::version(&table)?;
    Ok(Outcome {
        elapsed,
        metrics: [("operations", 3), ("table_version", version)].into(),
        changed_table: Some(location),
        ..Outcome::default()
    })
}
