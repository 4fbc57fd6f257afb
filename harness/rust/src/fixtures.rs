//! The tables that the cases start from (docs/workloads.md).

use deltalake::checkpoints::create_checkpoint;

use crate::workspace::{variable, Workspace};
use crate::{compat, error::Result, handmade, logs, rows, storage, tables, tpcds};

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

async fn write_large(workspace: &Workspace) -> Result<()> {
    let sales = rows::generate(0..workspace.large_count(), workspace.seed)?;
    let batches = vec![rows::bucketed(sales, 1024)?];
    tables::create(&workspace.fixture(LARGE), batches, Some("bucket")).await?;
    logs::write_checkpoint(
        &workspace.fixtures.join(LARGE_CHECKPOINT),
        100_000,
        32,
        false,
    )
}

pub async fn write_all(workspace: &Workspace) -> Result<()> {
    let count = workspace.row_count();
    for (name, files) in [
        (NARROW_SALES, FILES),
        (MERGE_TARGET, FILES),
        (SMALL_FILES, 2 * FILES),
        (VACUUM_READY, FILES),
    ] {
        let batches = rows::batches(count, count / files, workspace.seed)?;
        let table = tables::create(&workspace.fixture(name), batches, None).await?;
        if name == VACUUM_READY {
            tables::overwrite(table, rows::generate(0..count / 4, workspace.seed)?).await?;
        }
    }
    let seed = workspace.seed;
    let partitioned = rows::generate(0..workspace.partitioned_count(), seed)?;
    let small_files = rows::batches(count, count / 10, seed)?;
    let keyed = rows::keyed(0..workspace.keyed_count(), seed)?;
    let wide = rows::wide(0..10_000 * workspace.large_factor, seed)?;
    for (name, batches, partition_by) in [
        (PARTITIONED, vec![partitioned], Some("region")),
        (PARTITIONED_SMALL_FILES, small_files, Some("region")),
        (MANY_FILES, vec![rows::generate(0..200, seed)?], Some("id")),
        (KEYED, vec![keyed], None),
        (WIDE, vec![wide], None),
        (
            NESTED,
            vec![rows::nested(workspace.keyed_count(), seed)?],
            None,
        ),
    ] {
        tables::create(&workspace.fixture(name), batches, partition_by).await?;
    }
    logs::write_commits(&workspace.fixtures.join(LONG_LOG), 500, None)?;
    logs::write_checkpoint(&workspace.fixtures.join(CHECKPOINTED), 20_000, 32, false)?;
    write_changes(workspace).await?;
    handmade::write_all(workspace)?;
    let wide_statistics = workspace.fixtures.join(handmade::WIDE_STATISTICS);
    storage::copy(&wide_statistics, &workspace.fixture(PARSED_STATISTICS)).await?;
    for name in [PARSED_STATISTICS, handmade::EXPIRED_LOG] {
        create_checkpoint(&tables::open(&workspace.fixture(name)).await?, None).await?;
    }
    for wanted in variable("BENCH_DATA").unwrap_or_default().split(' ') {
        match wanted {
            "large" => write_large(workspace).await?,
            "tpcds" => tpcds::write_all(workspace).await?,
            _ => {}
        }
    }
    // To the byte as the Python harness writes it, since its digest names the fixtures.
    let manifest = format!(r#"{{"rows": {count}}}"#);
    std::fs::write(workspace.fixture("manifest.json"), manifest)?;
    Ok(())
}
