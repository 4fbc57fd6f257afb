//! Table maintenance.

use std::{fs, time::Instant};

use crate::{compat, fixtures, outcome::Outcome, tables, workspace::Workspace, Result};

pub async fn compact(workspace: &Workspace) -> Result<Outcome> {
    let location = workspace.copy_of(fixtures::SMALL_FILES)?;
    let target_size = compat::file_size(1_000_000 * workspace.factor as u64)?;

    let start = Instant::now();
    let optimize = compat::operations(tables::open(&location).await?).optimize();
    let (table, done) = optimize.with_target_size(target_size).await?;
    let elapsed = start.elapsed();

    let compacted = done.num_files_added < done.num_files_removed;
    Ok(Outcome {
        elapsed,
        metrics: [
            ("rows_processed", done.total_considered_files as u64),
            ("operations", done.num_files_added + done.num_files_removed),
            ("table_version", compat::version(&table)?),
            ("files_added", done.num_files_added),
            ("files_removed", done.num_files_removed),
        ]
        .into(),
        changed_table: Some(location),
        facts: vec![format!("compacted={compacted}")],
        ..Outcome::default()
    })
}

pub async fn vacuum(workspace: &Workspace, dry_run: bool) -> Result<Outcome> {
    let location = workspace.copy_of(fixtures::VACUUM_READY)?;

    let start = Instant::now();
    let (table, done) = compat::operations(tables::open(&location).await?)
        .vacuum()
        .with_retention_period(chrono::Duration::zero())
        .with_enforce_retention_duration(false)
        .with_dry_run(dry_run)
        .await?;
    let elapsed = start.elapsed();

    let dead = done.files_deleted.len() as u64;
    let mut on_disk = 0;
    for entry in fs::read_dir(&location)? {
        on_disk += u64::from(entry?.path().extension() == Some("parquet".as_ref()));
    }
    let dead_on_disk = on_disk.saturating_sub(tables::file_count(&table)?);
    Ok(Outcome {
        elapsed,
        metrics: [
            ("rows_processed", dead),
            ("operations", 1),
            ("table_version", compat::version(&table)?),
        ]
        .into(),
        changed_table: Some(location),
        facts: vec![format!("dead={dead}"), format!("left={dead_on_disk}")],
        ..Outcome::default()
    })
}
