//! Append to a new table, or overwrite a full one.

use std::time::{Duration, Instant};

use deltalake::DeltaTable;

use crate::{compat, fixtures, outcome::Outcome, rows, tables, workspace::Workspace, Result};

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

    let start = Instant::now();
    let table = tables::create(&location, batches).await?;
    outcome(workspace, start.elapsed(), &table, location, commits)
}

pub async fn overwrite(workspace: &Workspace) -> Result<Outcome> {
    let batch = rows::generate(0..workspace.row_count(), workspace.seed.wrapping_add(1))?;
    let location = workspace.copy_of(fixtures::NARROW_SALES)?;

    let start = Instant::now();
    let table = tables::overwrite(tables::open(&location).await?, batch).await?;
    outcome(workspace, start.elapsed(), &table, location, 1)
}
