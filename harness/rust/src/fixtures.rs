//! The tables that the cases start from (docs/workloads.md).

use crate::{error::Result, logs, rows, tables, workspace::Workspace};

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

/// Files, and commits, in the tables of N rows but `SMALL_FILES`.
pub const FILES: i64 = 20;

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
    ] {
        tables::create(&workspace.fixture(name), batches, partition_by).await?;
    }
    logs::write_commits(&workspace.fixtures.join(LONG_LOG), 500, 1)?;
    logs::write_checkpoint(&workspace.fixtures.join(CHECKPOINTED), 20_000, 32, false)?;
    // To the byte as the Python harness writes it, since its digest names the fixtures.
    let manifest = format!(r#"{{"rows": {count}}}"#);
    std::fs::write(workspace.fixture("manifest.json"), manifest)?;
    Ok(())
}
