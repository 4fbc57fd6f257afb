//! Read the log alone. Listing the files is timed too, so that lazy loading hides nothing.

use std::collections::BTreeSet;

use deltalake::{checkpoints::create_checkpoint, DeltaTable};

use crate::{
    clock::Clock, compat, error::Result, fixtures, outcome::Outcome, tables, workspace::Workspace,
};

fn list_files(table: &DeltaTable, clock: Clock) -> Result<Outcome> {
    let files = tables::file_count(table)?;
    let elapsed = clock.stop()?;
    let version = compat::version(table)?;
    Ok(Outcome {
        elapsed,
        metrics: [("operations", 1), ("table_version", version)].into(),
        facts: vec![format!("version={version}"), format!("files={files}")],
        ..Outcome::default()
    })
}

pub async fn load(workspace: &Workspace, fixture: &str) -> Result<Outcome> {
    let location = workspace.fixture(fixture);

    let clock = Clock::start()?;
    list_files(&tables::open(&location).await?, clock)
}

pub async fn travel_to_first_version(workspace: &Workspace) -> Result<Outcome> {
    let mut table = tables::open(&workspace.fixture(fixtures::NARROW_SALES)).await?;

    let clock = Clock::start()?;
    table.load_version(0).await?;
    list_files(&table, clock)
}

/// A commit's time is its file's, so only a time after all of them has a known answer.
pub async fn travel_by_time(workspace: &Workspace) -> Result<Outcome> {
    let mut table = tables::unloaded(&workspace.fixture(fixtures::SHORTER_LOG))?;
    table.load_version(0).await?;

    let clock = Clock::start()?;
    table
        .load_with_datetime("2200-01-01T00:00:00Z".parse()?)
        .await?;
    list_files(&table, clock)
}

pub async fn catch_up(workspace: &Workspace) -> Result<Outcome> {
    let mut table = tables::unloaded(&workspace.fixture(fixtures::SHORTER_LOG))?;
    table.load_version(49).await?;

    let clock = Clock::start()?;
    table.update_incremental(None).await?;
    list_files(&table, clock)
}

pub async fn open_without_files(workspace: &Workspace) -> Result<Outcome> {
    let builder =
        compat::without_files(compat::builder(&workspace.fixture(fixtures::SHORTER_LOG))?)?;

    let clock = Clock::start()?;
    let version = compat::version(&builder.load().await?)?;
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [("table_version", version)].into(),
        facts: vec![format!("version={version}")],
        ..Outcome::default()
    })
}

pub async fn open_without_statistics(workspace: &Workspace) -> Result<Outcome> {
    let location = workspace.fixture(fixtures::CHECKPOINTED);
    let builder = compat::without_statistics(compat::builder(&location)?)?;

    let clock = Clock::start()?;
    list_files(&builder.load().await?, clock)
}

/// Some versions heed these settings as they load, and others as they read the history.
pub async fn load_with(
    workspace: &Workspace,
    log_buffer_size: Option<usize>,
    log_batch_size: Option<usize>,
) -> Result<Outcome> {
    let location = workspace.fixture(fixtures::SHORTER_LOG);
    let mut table = compat::with_log_settings(&location, log_buffer_size, log_batch_size)?;

    let clock = Clock::start()?;
    table.load().await?;
    let commits = compat::history_length(&table).await?;
    let mut outcome = list_files(&table, clock)?;
    outcome.facts.push(format!("commits={commits}"));
    Ok(outcome)
}

#[derive(Clone, Copy)]
pub enum Question {
    ScanPlan,
    Partitions,
    FileStatistics,
    Refresh,
}

async fn ask(table: &mut DeltaTable, question: Question) -> Result<u64> {
    Ok(match question {
        Question::ScanPlan => {
            tables::plan(table, "SELECT * FROM sales").await?;
            tables::file_count(table)?
        }
        Question::Partitions => {
            let files = table.get_file_uris_by_partitions(&[]).await?;
            BTreeSet::from_iter(files.iter().map(|file| file.rsplit('/').nth(1))).len() as u64
        }
        Question::FileStatistics => table.snapshot()?.add_actions_table(true)?.num_rows() as u64,
        Question::Refresh => {
            table.update_incremental(None).await?;
            compat::version(table)?
        }
    })
}

/// What has been loaded should not be read again.
pub async fn ask_loaded_table(
    workspace: &Workspace,
    fixture: &str,
    question: Question,
) -> Result<Outcome> {
    let mut table = workspace
        .once(tables::open(&workspace.fixture(fixture)))
        .await?;
    let mut counts = BTreeSet::new();

    let clock = Clock::start()?;
    for _ in 0..3 {
        counts.insert(ask(&mut table, question).await?);
    }
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [("operations", 3)].into(),
        facts: counts
            .iter()
            .map(|count| format!("count={count}"))
            .collect(),
        ..Outcome::default()
    })
}

pub async fn history(workspace: &Workspace) -> Result<Outcome> {
    let table = workspace
        .once(tables::open(&workspace.fixture(fixtures::LONG_LOG)))
        .await?;

    let clock = Clock::start()?;
    let commits = compat::history_length(&table).await?;
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [("rows_processed", commits as u64)].into(),
        facts: vec![format!("commits={commits}")],
        ..Outcome::default()
    })
}

pub async fn write_checkpoint(workspace: &Workspace) -> Result<Outcome> {
    let location = workspace.copy_of(fixtures::SHORTER_LOG).await?;
    let table = tables::open(&location).await?;

    let clock = Clock::start()?;
    create_checkpoint(&table, None).await?;
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [("operations", 1)].into(),
        changed_table: Some(location),
        ..Outcome::default()
    })
}
