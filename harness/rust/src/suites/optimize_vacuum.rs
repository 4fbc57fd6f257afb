//! Table maintenance.

use std::time::Duration;

use deltalake::operations::{optimize::OptimizeType, vacuum::VacuumMode};

use crate::{
    clock::Clock, compat, error::Result, fixtures, handmade, outcome::Outcome, tables,
    workspace::Workspace,
};

pub async fn compact(workspace: &Workspace, fixture: &str, commits_often: bool) -> Result<Outcome> {
    let location = workspace.copy_of(fixture).await?;
    let target_size = compat::file_size(1_000_000 * workspace.factor as u64)?;

    let clock = Clock::start()?;
    let optimize = compat::operations(tables::open(&location).await?).optimize();
    let optimize = match commits_often {
        true => optimize.with_min_commit_interval(Duration::from_micros(1)),
        false => optimize,
    };
    let (table, done) = optimize.with_target_size(target_size).await?;
    let elapsed = clock.stop()?;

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

pub async fn z_order(workspace: &Workspace, fixture: &str) -> Result<Outcome> {
    let location = workspace.copy_of(fixture).await?;
    let order = OptimizeType::ZOrder(vec!["value_i64".into(), "ts_ms".into()]);

    let clock = Clock::start()?;
    let optimize = compat::operations(tables::open(&location).await?).optimize();
    let (_, done) = optimize.with_type(order).await?;
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [
            ("files_added", done.num_files_added),
            ("files_removed", done.num_files_removed),
        ]
        .into(),
        changed_table: Some(location),
        ..Outcome::default()
    })
}

pub async fn vacuum(workspace: &Workspace, dry_run: bool) -> Result<Outcome> {
    let location = workspace.copy_of(fixtures::VACUUM_READY).await?;

    let clock = Clock::start()?;
    let (table, done) = compat::operations(tables::open(&location).await?)
        .vacuum()
        .with_retention_period(chrono::Duration::zero())
        .with_enforce_retention_duration(false)
        .with_dry_run(dry_run)
        .await?;
    let elapsed = clock.stop()?;

    let dead = done.files_deleted.len() as u64;
    let version = compat::version(&table)?;
    Ok(Outcome {
        elapsed,
        metrics: [
            ("rows_processed", dead),
            ("operations", 1),
            ("table_version", version),
        ]
        .into(),
        changed_table: Some(location),
        facts: vec![format!("dead={dead}")],
        ..Outcome::default()
    })
}

pub async fn vacuum_full(workspace: &Workspace) -> Result<Outcome> {
    let location = workspace.fixture(handmade::DEEP_PARTITIONS);

    let clock = Clock::start()?;
    let (_, done) = compat::operations(tables::open(&location).await?)
        .vacuum()
        .with_mode(VacuumMode::Full)
        .with_retention_period(chrono::Duration::zero())
        .with_enforce_retention_duration(false)
        .with_dry_run(true)
        .await?;
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [("rows_processed", done.files_deleted.len() as u64)].into(),
        facts: done.files_deleted,
        ..Outcome::default()
    })
}
