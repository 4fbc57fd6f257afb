//! Some tables of TPC-DS, from tpcgen-cli.

use std::{path::Path, process::Command};

use deltalake::datafusion::prelude::{ParquetReadOptions, SessionConfig, SessionContext};

use crate::workspace::{variable, Workspace};
use crate::{compat, error::Result};

pub const TABLES: [&str; 6] = [
    "store_sales",
    "web_returns",
    "date_dim",
    "item",
    "customer",
    "customer_address",
];

pub fn fixture(table: &str) -> String {
    format!("tpcds_{table}_delta")
}

pub async fn write_all(workspace: &Workspace) -> Result<()> {
    let program = Path::new(&variable("BENCH_OUT")?).join("tpcgen-cli");
    if !program.exists() {
        return Err(
            "tpcds needs tpcgen-cli, which pip could not download. See the log of the fetch."
                .into(),
        );
    }
    let folder = variable("BENCH_SCRATCH")?;
    let status = Command::new(program)
        .args([
            "tpcds",
            "parquet",
            "--output-dir",
            &folder,
            "--tables",
            &TABLES.join(","),
        ])
        .arg(format!(
            "--scale-factor={:.1}",
            0.3 * workspace.large_factor as f64
        ))
        .status()?;
    if !status.success() {
        return Err(format!("tpcgen-cli failed: {status}").into());
    }
    // Older versions take no string views.
    let views = "datafusion.execution.parquet.schema_force_view_types";
    let session = SessionContext::new_with_config(SessionConfig::new().set_bool(views, false));
    for name in TABLES {
        let file = format!("{folder}/{name}.parquet");
        let rows = session
            .read_parquet(file, ParquetReadOptions::default())
            .await?;
        let table = compat::new_table(&workspace.fixture(&fixture(name))).await?;
        compat::write_plan(table, rows.into_unoptimized_plan()).await?;
    }
    Ok(())
}
