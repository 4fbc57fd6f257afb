//! Mending a table, and tidying its log.

use deltalake::kernel::{DataType, StructField};
use deltalake::{
    checkpoints::cleanup_metadata, operations::convert_to_delta::ConvertToDeltaBuilder,
};

use crate::{clock::Clock, compat, error::Result, fixtures, outcome::Outcome};
use crate::{storage, storage_options, tables, workspace::Workspace};

pub enum Change {
    Restore,
    Repair,
    CompactLog,
    CleanUpLog,
}

pub async fn change_log(workspace: &Workspace, fixture: &str, change: Change) -> Result<Outcome> {
    let location = workspace.copy_of(fixture).await?;

    let clock = Clock::start()?;
    let table = tables::open(&location).await?;
    match change {
        Change::Restore => {
            _ = compat::operations(table)
                .restore()
                .with_version_to_restore(100)
                .await?
        }
        Change::Repair => _ = compat::operations(table).filesystem_check().await?,
        Change::CompactLog => compat::compact_log(&table, 149).await?,
        Change::CleanUpLog => _ = cleanup_metadata(&table, None).await?,
    }
    Outcome::of_log(clock.stop()?, &location).await
}

pub async fn convert(workspace: &Workspace) -> Result<Outcome> {
    let location = workspace.copy_of(fixtures::MANY_FILES).await?;
    storage::remove(&format!("{location}/_delta_log")).await?;

    let clock = Clock::start()?;
    ConvertToDeltaBuilder::new()
        .with_location(&location)
        .with_storage_options(storage_options::from_environment())
        .with_partition_schema([StructField::new("id", DataType::LONG, true)])
        .await?;
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [("operations", 1)].into(),
        changed_table: Some(location),
        ..Outcome::default()
    })
}
