//! Merge on `id` into a table of 20 files, each of which holds one range of ids.

use std::{ops::Range, time::Instant};

use deltalake::datafusion::prelude::{col, SessionContext};

use crate::{compat, fixtures, outcome::Outcome, rows, tables, workspace::Workspace, Result};

const COLUMNS: [&str; 5] = ["id", "ts_ms", "region", "value_i64", "flag"];

enum Action {
    Delete,
    Upsert { new_rows: usize },
}

/// New ids come after the last file's, so the other 19 files can be pruned.
fn last_file(workspace: &Workspace) -> Range<i64> {
    let count = workspace.row_count();
    count - count / fixtures::FILES..count
}

/// `percent` of `ids`, evenly spread.
fn share(ids: Range<i64>, percent: i64) -> Vec<i64> {
    ids.filter(|id| id * percent % 100 < percent).collect()
}

async fn merge(workspace: &Workspace, mut ids: Vec<i64>, action: Action) -> Result<Outcome> {
    if let Action::Upsert { new_rows } = action {
        ids.extend((workspace.row_count()..).take(new_rows));
    }
    let source_rows = ids.len() as u64;
    let batch = rows::generate(ids, workspace.seed.wrapping_add(1))?;
    let source = SessionContext::new().read_batch(batch)?;
    let location = workspace.copy_of(fixtures::MERGE_TARGET)?;

    let start = Instant::now();
    let merge = compat::operations(tables::open(&location).await?)
        .merge(source, col("target.id").eq(col("source.id")))
        .with_source_alias("source")
        .with_target_alias("target");
    let merge = match action {
        Action::Delete => merge.when_matched_delete(|delete| delete)?,
        Action::Upsert { .. } => merge
            .when_matched_update(|update| {
                update
                    .update("value_i64", col("source.value_i64"))
                    .update("flag", col("source.flag"))
            })?
            .when_not_matched_insert(|insert| {
                COLUMNS.iter().fold(insert, |insert, &name| {
                    insert.set(name, col(format!("source.{name}")))
                })
            })?,
    };
    let (table, done) = merge.await?;
    let elapsed = start.elapsed();

    let pruned = done.num_target_files_skipped_during_scan;
    Ok(Outcome {
        elapsed,
        metrics: [
            ("rows_processed", source_rows),
            ("operations", 1),
            ("table_version", compat::version(&table)?),
            ("rows_updated", done.num_target_rows_updated as u64),
            ("rows_inserted", done.num_target_rows_inserted as u64),
            ("rows_deleted", done.num_target_rows_deleted as u64),
            ("files_removed", done.num_target_files_removed as u64),
            ("files_scanned", done.num_target_files_scanned as u64),
            ("files_pruned", pruned as u64),
            ("scan_time_ms", done.scan_time_ms),
            ("rewrite_time_ms", done.rewrite_time_ms),
        ]
        .into(),
        changed_table: Some(location),
        ..Outcome::default()
    })
}

pub async fn delete_in_one_file(workspace: &Workspace) -> Result<Outcome> {
    merge(workspace, share(last_file(workspace), 5), Action::Delete).await
}

pub async fn upsert_in_one_file(workspace: &Workspace) -> Result<Outcome> {
    let ids = share(last_file(workspace), 10);
    let new_rows = ids.len();
    merge(workspace, ids, Action::Upsert { new_rows }).await
}

pub async fn upsert_everywhere(workspace: &Workspace, percent: i64) -> Result<Outcome> {
    let ids = share(0..workspace.row_count(), percent);
    let new_rows = ids.len() / 10;
    merge(workspace, ids, Action::Upsert { new_rows }).await
}
