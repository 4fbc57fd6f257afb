//! DELETE and UPDATE with a predicate.

use crate::{clock::Clock, compat, fixtures, outcome::Outcome, tables};
use crate::{error::Result, workspace::Workspace};

pub async fn delete(workspace: &Workspace, fixture: &str, predicate: &str) -> Result<Outcome> {
    let location = workspace.copy_of(fixture).await?;

    let clock = Clock::start()?;
    let delete = compat::operations(tables::open(&location).await?).delete();
    let (_, done) = delete.with_predicate(predicate).await?;
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [
            ("files_added", done.num_added_files as u64),
            ("files_removed", done.num_removed_files as u64),
        ]
        .into(),
        changed_table: Some(location),
        ..Outcome::default()
    })
}

async fn update(location: String, column: &str, predicate: &str) -> Result<Outcome> {
    let clock = Clock::start()?;
    let (_, done) = compat::operations(tables::open(&location).await?)
        .update()
        .with_predicate(predicate)
        .with_update(column, format!("{column} + 1"))
        .await?;
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [
            ("rows_updated", done.num_updated_rows as u64),
            ("files_removed", done.num_removed_files as u64),
        ]
        .into(),
        changed_table: Some(location),
        ..Outcome::default()
    })
}

pub async fn update_sales(workspace: &Workspace, predicate: &str) -> Result<Outcome> {
    let location = workspace.copy_of(fixtures::PARTITIONED).await?;
    update(location, "value_i64", predicate).await
}

pub async fn update_by_text(workspace: &Workspace) -> Result<Outcome> {
    let location = workspace.copy_of(fixtures::KEYED).await?;
    update(location, "n0", "row_key < '001'").await
}
