//! Write new tables, and append to or overwrite full ones.

use std::{sync::Arc, time::Duration};

use deltalake::arrow::array::{ArrayRef, Int64Array, RecordBatch, StringArray};
use deltalake::{protocol::SaveMode, DeltaTable};

use crate::{
    clock::Clock, compat, error::Result, fixtures, outcome::Outcome, rows, tables,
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
        facts: vec![format!("version={version}")],
        ..Outcome::default()
    })
}

pub async fn append(workspace: &Workspace, batch_rows_at_sf1: i64) -> Result<Outcome> {
    let batch_rows = batch_rows_at_sf1 * workspace.factor;
    let batches = rows::batches(workspace.row_count(), batch_rows, workspace.seed)?;
    let commits = batches.len() as u64;
    let location = workspace.empty_location()?;

    let clock = Clock::start()?;
    let table = tables::create(&location, batches, None).await?;
    outcome(workspace, clock.stop()?, &table, location, commits)
}

pub async fn overwrite(workspace: &Workspace) -> Result<Outcome> {
    let batch = rows::generate(0..workspace.row_count(), workspace.seed.wrapping_add(1))?;
    let location = workspace.copy_of(fixtures::NARROW_SALES).await?;

    let clock = Clock::start()?;
    let table = tables::overwrite(tables::open(&location).await?, batch).await?;
    outcome(workspace, clock.stop()?, &table, location, 1)
}

fn written(elapsed: Duration, rows: usize, location: String, digest_sql: &'static str) -> Outcome {
    Outcome {
        elapsed,
        metrics: [("rows_processed", rows as u64), ("operations", 1)].into(),
        changed_table: Some(location),
        digest_sql: Some(digest_sql),
        ..Outcome::default()
    }
}

async fn create(
    workspace: &Workspace,
    batch: RecordBatch,
    partition_by: Option<&str>,
    digest_sql: &'static str,
) -> Result<Outcome> {
    let (location, rows) = (workspace.empty_location()?, batch.num_rows());

    let clock = Clock::start()?;
    tables::create(&location, vec![batch], partition_by).await?;
    Ok(written(clock.stop()?, rows, location, digest_sql))
}

pub async fn partitioned(workspace: &Workspace) -> Result<Outcome> {
    let batch = rows::generate(0..workspace.partitioned_count(), workspace.seed)?;
    create(workspace, batch, Some("region"), rows::SALES_DIGEST).await
}

pub async fn large(workspace: &Workspace) -> Result<Outcome> {
    let batch = rows::keyed(0..workspace.keyed_count(), workspace.seed)?;
    create(workspace, batch, None, rows::KEYED_DIGEST).await
}

pub async fn wide(workspace: &Workspace) -> Result<Outcome> {
    let batch = rows::wide(0..10_000 * workspace.large_factor, workspace.seed)?;
    create(workspace, batch, None, rows::WIDE_DIGEST).await
}

pub async fn replace_partition(workspace: &Workspace) -> Result<Outcome> {
    let batch = rows::changed(workspace.partitioned_count(), workspace.seed, &["eu"])?;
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
    Ok(written(clock.stop()?, rows, location, rows::SALES_DIGEST))
}

pub async fn append_to_long_log(workspace: &Workspace) -> Result<Outcome> {
    let one: ArrayRef = Arc::new(Int64Array::from(vec![1]));
    let text: ArrayRef = Arc::new(StringArray::from(vec!["text"]));
    let batch = RecordBatch::try_from_iter([("id", one.clone()), ("text", text), ("p", one)])?;
    let mut table = tables::open(&workspace.copy_of(fixtures::LONG_LOG).await?).await?;

    let clock = Clock::start()?;
    for _ in 0..3 {
        table = compat::operations(table).write([batch.clone()]).await?;
    }
    let elapsed = clock.stop()?;
    let version = compat::version(&table)?;
    Ok(Outcome {
        elapsed,
        metrics: [("operations", 3), ("table_version", version)].into(),
        facts: vec![format!("version={version}")],
        ..Outcome::default()
    })
}
