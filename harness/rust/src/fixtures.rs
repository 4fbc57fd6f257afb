//! The tables that the cases start from (docs/workloads.md).

use std::collections::BTreeSet;

use deltalake::{arrow::array::RecordBatch, checkpoints::create_checkpoint};

use crate::workspace::{variable, Workspace};
use crate::{
    catalog, compat, error::Result, handmade, logs, results, rows, storage, tables, tpcds,
};

pub const NARROW_SALES: &str = "narrow_sales_delta";
pub const MERGE_TARGET: &str = "merge_target_delta";
pub const SMALL_FILES: &str = "optimize_small_files_delta";
pub const VACUUM_READY: &str = "vacuum_ready_delta";
pub const PARTITIONED: &str = "partitioned_delta";
pub const PARTITIONED_SMALL_FILES: &str = "partitioned_small_files_delta";
pub const MANY_FILES: &str = "many_files_delta";
pub const KEYED: &str = "keyed_delta";
pub const WIDE: &str = "wide_delta";
pub const LONG_LOG: &str = "long_log_delta";
pub const SHORTER_LOG: &str = "shorter_log_delta";
pub const CHECKPOINTED: &str = "checkpointed_delta";
pub const CHANGES: &str = "changes_delta";
pub const LARGE: &str = "large_delta";
pub const LARGE_CHECKPOINT: &str = "large_checkpoint_delta";
const NESTED: &str = "nested_delta";
const PARSED_STATISTICS: &str = "parsed_statistics_delta";

/// Files, and commits, in the tables of N rows but `SMALL_FILES`.
pub const FILES: i64 = 20;

async fn write_changes(workspace: &Workspace) -> Result<()> {
    let table = compat::operations(compat::new_table(&workspace.fixture(CHANGES)).await?)
        .write([rows::generate(
            0..workspace.partitioned_count(),
            workspace.seed,
        )?])
        .with_partition_columns(["region"])
        .with_configuration([("delta.enableChangeDataFeed", Some("true"))])
        .await?;
    let update = compat::operations(table)
        .update()
        .with_predicate("id % 10 = 0");
    let (table, _) = update.with_update("value_i64", "value_i64 + 1").await?;
    compat::operations(table)
        .delete()
        .with_predicate("id % 100 = 1")
        .await?;
    Ok(())
}

/// The commits of a table that delta-rs writes, and the column that partitions it.
fn commits(name: &str, of: &Workspace) -> Result<Option<(Vec<RecordBatch>, Option<&'static str>)>> {
    let (count, seed) = (of.row_count(), of.seed);
    let sales = |rows| rows::generate(0..rows, seed);
    Ok(Some(match name {
        NARROW_SALES | MERGE_TARGET | VACUUM_READY => {
            (rows::batches(count, count / FILES, seed)?, None)
        }
        SMALL_FILES => (rows::batches(count, count / (2 * FILES), seed)?, None),
        PARTITIONED => (vec![sales(of.partitioned_count())?], Some("region")),
        PARTITIONED_SMALL_FILES => (rows::batches(count, count / 10, seed)?, Some("region")),
        MANY_FILES => (vec![sales(200)?], Some("id")),
        KEYED => (vec![rows::keyed(0..of.keyed_count(), seed)?], None),
        WIDE => (vec![rows::wide(0..10_000 * of.large_factor, seed)?], None),
        NESTED => (vec![rows::nested(of.keyed_count(), seed)?], None),
        LARGE => (
            vec![rows::bucketed(sales(of.large_count())?, 1024)?],
            Some("bucket"),
        ),
        _ => return Ok(None),
    }))
}

async fn write(name: &str, workspace: &Workspace) -> Result<()> {
    let (folder, location) = (workspace.fixtures.join(name), workspace.fixture(name));
    if let Some((batches, partition_by)) = commits(name, workspace)? {
        let table = tables::create(&location, batches, partition_by).await?;
        if name == VACUUM_READY {
            let quarter = rows::generate(0..workspace.row_count() / 4, workspace.seed)?;
            tables::overwrite(table, quarter).await?;
        }
    }
    match name {
        LONG_LOG => logs::write_commits(&folder, 500, None),
        SHORTER_LOG => logs::write_commits(&folder, 150, None),
        CHECKPOINTED => logs::write_checkpoint(&folder, 20_000, 32, false),
        LARGE_CHECKPOINT => logs::write_checkpoint(&folder, 100_000, 32, false),
        CHANGES => write_changes(workspace).await,
        "tpcds" => tpcds::write_all(workspace).await,
        _ => handmade::write(name, workspace),
    }
}

/// The tables that the job's cases name in their `data`.
pub async fn write_wanted(workspace: &Workspace) -> Result<()> {
    let named = variable("BENCH_DATA")
        .ok()
        .filter(|words| !words.is_empty());
    let words = named.unwrap_or_else(catalog::usual_tables);
    let wanted = BTreeSet::from_iter(words.split_whitespace());
    for name in &wanted {
        write(name, workspace).await?;
    }
    if wanted.contains(PARSED_STATISTICS) {
        let wide_statistics = workspace.fixtures.join(handmade::WIDE_STATISTICS);
        storage::copy(&wide_statistics, &workspace.fixture(PARSED_STATISTICS)).await?;
    }
    for name in wanted.intersection(&[PARSED_STATISTICS, handmade::EXPIRED_LOG].into()) {
        create_checkpoint(&tables::open(&workspace.fixture(name)).await?, None).await?;
    }
    results::referee(["answers"].into_iter().chain(wanted))?;
    // To the byte as the Python harness writes it, since its digest names the fixtures.
    let manifest = format!(r#"{{"rows": {}}}"#, workspace.row_count());
    std::fs::write(workspace.fixture("manifest.json"), manifest)?;
    Ok(())
}
