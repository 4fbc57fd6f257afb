//! Merges: on `id` into 20 files with one range of ids each, on text, and into partitions.

use std::ops::Range;

use deltalake::arrow::{array::RecordBatch, compute::concat_batches};
use deltalake::datafusion::prelude::{col, SessionContext};
use deltalake::{operations::merge::MergeBuilder, DeltaTable};

use crate::{clock::Clock, compat, fixtures, outcome::Outcome, rows, tables, tpcds};
use crate::{error::Result, workspace::Workspace};

enum Action {
    Delete,
    /// Updates two columns, and inserts the rest.
    Upsert,
    /// Updates all columns where the predicate holds, and inserts the rest.
    UpsertAll(Option<&'static str>),
    /// The same for all rows, and deletes the unmatched ones of the target where this holds.
    Mirror(&'static str),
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

/// Prepares the source and the predicate, and gives the merge that is to be timed.
fn prepare(
    batch: RecordBatch,
    keys: &[&str],
    action: Action,
) -> Result<impl FnOnce(DeltaTable) -> Result<MergeBuilder>> {
    let schema = batch.schema();
    let source = SessionContext::new().read_batch(batch)?;
    let of_source = |name: &str| col(format!("source.{name}"));
    let equalities = keys
        .iter()
        .map(|key| col(format!("target.{key}")).eq(of_source(key)));
    let predicate = equalities
        .reduce(|all, next| all.and(next))
        .ok_or("a merge needs a key")?;

    Ok(move |table| {
        let columns = Vec::from_iter(schema.fields().iter().map(|field| field.name().as_str()));
        let merge = compat::operations(table)
            .merge(source, predicate)
            .with_source_alias("source")
            .with_target_alias("target");
        let (updated, condition) = match action {
            Action::Delete => return Ok(merge.when_matched_delete(|delete| delete)?),
            Action::Upsert => (&["value_i64", "flag"][..], None),
            Action::UpsertAll(condition) => (&columns[..], condition),
            Action::Mirror(_) => (&columns[..], None),
        };
        let merge = merge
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
            })?;
        Ok(match action {
            Action::Mirror(sql) => {
                merge.when_not_matched_by_source_delete(|it| it.predicate(sql))?
            }
            _ => merge,
        })
    })
}

async fn timed(
    location: String,
    batch: RecordBatch,
    keys: &[&str],
    action: Action,
) -> Result<Outcome> {
    let source_rows = batch.num_rows() as u64;
    let merge = prepare(batch, keys, action)?;

    let clock = Clock::start()?;
    let (table, done) = merge(tables::open(&location).await?)?.await?;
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
    let make = async { rows::generate(ids, workspace.seed.wrapping_add(1)) };
    let source = workspace.once(make).await?;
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
    let make = async { rows::keyed(ids, workspace.seed.wrapping_add(1)) };
    let source = workspace.once(make).await?;
    let location = workspace.copy_of(fixtures::KEYED).await?;
    timed(location, source, &["row_key"], Action::UpsertAll(None)).await
}

pub async fn upsert_partitions(
    workspace: &Workspace,
    fixture: &str,
    regions: &[&str],
) -> Result<Outcome> {
    let make = async { rows::changed(workspace.partitioned_count(), workspace.seed, regions) };
    let source = workspace.once(make).await?;
    let location = workspace.copy_of(fixture).await?;
    timed(
        location,
        source,
        &["ts_ms", "region", "id"],
        Action::UpsertAll(None),
    )
    .await
}

const UPDATE_FEW: Action = Action::UpsertAll(Some("source.id % 1000 = 0"));

pub async fn update_if(workspace: &Workspace) -> Result<Outcome> {
    let make = async { rows::sales(0..workspace.row_count(), workspace.seed, 1) };
    let source = workspace.once(make).await?;
    let location = workspace.copy_of(fixtures::MERGE_TARGET).await?;
    timed(location, source, &["region", "id"], UPDATE_FEW).await
}

pub async fn upsert_many_partitions(workspace: &Workspace) -> Result<Outcome> {
    let make = async { rows::sales((0..200).step_by(10), workspace.seed, 1) };
    let source = workspace.once(make).await?;
    let location = workspace.copy_of(fixtures::MANY_FILES).await?;
    timed(location, source, &["id"], Action::UpsertAll(None)).await
}

pub async fn delete_unmatched(workspace: &Workspace) -> Result<Outcome> {
    let make = async { rows::changed(workspace.partitioned_count(), workspace.seed, &["eu"]) };
    let source = workspace.once(make).await?;
    let location = workspace.copy_of(fixtures::PARTITIONED).await?;
    timed(
        location,
        source,
        &["region", "id"],
        Action::Mirror("target.id % 10 = 0"),
    )
    .await
}

/// The source has one in `every` of the rows. If it has all, few of them are updated.
pub async fn upsert_large(workspace: &Workspace, every: usize) -> Result<Outcome> {
    let ids = (0..workspace.large_count()).step_by(every);
    let make = async { rows::bucketed(rows::sales(ids, workspace.seed, 1)?, 1024) };
    let source = workspace.once(make).await?;
    let action = if every == 1 {
        UPDATE_FEW
    } else {
        Action::UpsertAll(None)
    };
    let location = workspace.copy_of(fixtures::LARGE).await?;
    timed(location, source, &["bucket", "id"], action).await
}

pub async fn long_run(workspace: &Workspace, merges: i64) -> Result<Outcome> {
    let make = async { rows::batches(100 * merges, 100, workspace.seed.wrapping_add(1)) };
    let sources = workspace.once(make).await?;
    let operations = sources.len() as u64;
    let location = workspace.copy_of(fixtures::MERGE_TARGET).await?;
    let mut table = tables::open(&location).await?;

    let clock = Clock::start()?;
    for source in sources {
        (table, _) = prepare(source, &["id"], Action::UpsertAll(None))?(table)?.await?;
    }
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [
            ("operations", operations),
            ("table_version", compat::version(&table)?),
        ]
        .into(),
        changed_table: Some(location),
        ..Outcome::default()
    })
}

pub async fn upsert_web_returns(workspace: &Workspace) -> Result<Outcome> {
    let location = workspace.copy_of(&tpcds::fixture("web_returns")).await?;
    let changed = "SELECT * EXCLUDE (wr_return_quantity), CAST(101 AS INT) AS wr_return_quantity
        FROM sales WHERE wr_order_number % 10 = 0";
    let source = workspace
        .once(async {
            let (batches, plan) = tables::query(&tables::open(&location).await?, changed).await?;
            Ok(concat_batches(&plan.schema(), &batches)?)
        })
        .await?;
    let keys = ["wr_item_sk", "wr_order_number"];
    timed(location, source, &keys, Action::UpsertAll(None)).await
}
