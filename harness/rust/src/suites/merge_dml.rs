//! Merges: on `id` into 20 files with one range of ids each, on text, and into partitions.

use std::ops::Range;

use deltalake::arrow::array::RecordBatch;
use deltalake::datafusion::prelude::{col, SessionContext};

use crate::{clock::Clock, compat, fixtures, outcome::Outcome, rows, tables};
use crate::{error::Result, workspace::Workspace};

enum Action {
    Delete,
    /// Updates two columns, and inserts the rest.
    Upsert,
    /// Updates all columns where the predicate holds, and inserts the rest.
    UpsertAll(Option<&'static str>),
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

async fn timed(
    location: String,
    batch: RecordBatch,
    keys: &[&str],
    action: Action,
) -> Result<Outcome> {
    let source_rows = batch.num_rows() as u64;
    let schema = batch.schema();
    let columns = Vec::from_iter(schema.fields().iter().map(|field| field.name().as_str()));
    let source = SessionContext::new().read_batch(batch)?;
    let of_source = |name: &str| col(format!("source.{name}"));
    let equalities = keys
        .iter()
        .map(|key| col(format!("target.{key}")).eq(of_source(key)));
    let predicate = equalities
        .reduce(|all, next| all.and(next))
        .ok_or("a merge needs a key")?;
    let (updated, condition) = match action {
        Action::UpsertAll(condition) => (&columns[..], condition),
        _ => (&["value_i64", "flag"][..], None),
    };

    let clock = Clock::start()?;
    let merge = compat::operations(tables::open(&location).await?)
        .merge(source, predicate)
        .with_source_alias("source")
        .with_target_alias("target");
    let merge = match action {
        Action::Delete => merge.when_matched_delete(|delete| delete)?,
        _ => merge
            .when_matched_update(|update| {
                let update = condition
                    .into_iter()
                    .fold(update, |it, sql| it.predicate(sql));
                updated
                    .iter()
                    .fold(update, |it, &name| it.update(name, of_source(name)))
            })?
            .when_not_matched_insert(|insert| {
                columns
                    .iter()
                    .fold(insert, |it, &name| it.set(name, of_source(name)))
            })?,
    };
    let (table, done) = merge.await?;
    let elapsed = clock.stop()?;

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

async fn merge(
    workspace: &Workspace,
    ids: Vec<i64>,
    new_rows: usize,
    action: Action,
) -> Result<Outcome> {
    let ids = ids
        .into_iter()
        .chain((workspace.row_count()..).take(new_rows));
    let source = rows::generate(ids, workspace.seed.wrapping_add(1))?;
    timed(
        workspace.copy_of(fixtures::MERGE_TARGET).await?,
        source,
        &["id"],
        action,
    )
    .await
}

pub async fn delete_in_one_file(workspace: &Workspace) -> Result<Outcome> {
    merge(workspace, share(last_file(workspace), 5), 0, Action::Delete).await
}

pub async fn upsert_in_one_file(workspace: &Workspace) -> Result<Outcome> {
    let ids = share(last_file(workspace), 10);
    let new_rows = ids.len();
    merge(workspace, ids, new_rows, Action::Upsert).await
}

pub async fn upsert_everywhere(workspace: &Workspace, percent: i64) -> Result<Outcome> {
    let ids = share(0..workspace.row_count(), percent);
    let new_rows = ids.len() / 10;
    merge(workspace, ids, new_rows, Action::Upsert).await
}

pub async fn upsert_by_text(workspace: &Workspace) -> Result<Outcome> {
    let ids = (0..workspace.keyed_count()).step_by(60);
    let source = rows::keyed(ids, workspace.seed.wrapping_add(1))?;
    let location = workspace.copy_of(fixtures::KEYED).await?;
    Ok(Outcome {
        digest_sql: Some(rows::KEYED_DIGEST),
        ..timed(location, source, &["row_key"], Action::UpsertAll(None)).await?
    })
}

async fn into_partitions(
    workspace: &Workspace,
    regions: &[&str],
    keys: &[&str],
    condition: Option<&'static str>,
) -> Result<Outcome> {
    let source = rows::changed(workspace.partitioned_count(), workspace.seed, regions)?;
    let location = workspace.copy_of(fixtures::PARTITIONED).await?;
    Ok(Outcome {
        digest_sql: Some(rows::SALES_DIGEST),
        ..timed(location, source, keys, Action::UpsertAll(condition)).await?
    })
}

pub async fn upsert_partitions(workspace: &Workspace, regions: &[&str]) -> Result<Outcome> {
    into_partitions(workspace, regions, &["ts_ms", "region", "id"], None).await
}

pub async fn update_if(workspace: &Workspace) -> Result<Outcome> {
    let condition = Some("source.id % 1000 = 0");
    into_partitions(workspace, &rows::REGIONS, &["region", "id"], condition).await
}
