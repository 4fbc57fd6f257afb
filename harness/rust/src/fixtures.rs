//! The tables that the cases start from (docs/workloads.md).

use crate::{rows, tables, workspace::Workspace, Result};

pub const NARROW_SALES: &str = "narrow_sales_delta";
pub const MERGE_TARGET: &str = "merge_target_delta";
pub const SMALL_FILES: &str = "optimize_small_files_delta";
pub const VACUUM_READY: &str = "vacuum_ready_delta";

/// Files, and commits, in each table but `SMALL_FILES`.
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
        let table = tables::create(&workspace.fixture(name), batches).await?;
        if name == VACUUM_READY {
            tables::overwrite(table, rows::generate(0..count / 4, workspace.seed)?).await?;
        }
    }
    let manifest = serde_json::json!({ "rows": count });
    std::fs::write(workspace.fixture("manifest.json"), manifest.to_string())?;
    Ok(())
}
