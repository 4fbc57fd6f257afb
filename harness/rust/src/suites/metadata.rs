//! Read the log alone. Listing the files is timed too, so that lazy loading hides nothing.

use std::time::Instant;

use deltalake::DeltaTable;

use crate::{compat, fixtures, outcome::Outcome, tables, workspace::Workspace, Result};

fn list_files(table: &DeltaTable, start: Instant) -> Result<Outcome> {
    let files = tables::file_count(table)?;
    let elapsed = start.elapsed();
    let version = compat::version(table)?;
    Ok(Outcome {
        elapsed,
        metrics: [("operations", 1), ("table_version", version)].into(),
        facts: vec![format!("version={version}"), format!("files={files}")],
        ..Outcome::default()
    })
}

pub async fn load(workspace: &Workspace) -> Result<Outcome> {
    let location = workspace.fixture(fixtures::NARROW_SALES);

    let start = Instant::now();
    list_files(&tables::open(&location).await?, start)
}

pub async fn travel_to_first_version(workspace: &Workspace) -> Result<Outcome> {
    let mut table = tables::open(&workspace.fixture(fixtures::NARROW_SALES)).await?;

    let start = Instant::now();
    table.load_version(0).await?;
    list_files(&table, start)
}
