//! Opening, writing and querying tables, as several suites need it.

use std::sync::Arc;

use deltalake::arrow::array::RecordBatch;
use deltalake::datafusion::physical_plan::{collect, ExecutionPlan};
use deltalake::datafusion::prelude::SessionContext;
use deltalake::{ensure_table_uri, open_table, protocol::SaveMode, DeltaTable};

use crate::{compat, Result};

pub async fn open(location: &str) -> Result<DeltaTable> {
    Ok(open_table(ensure_table_uri(location)?).await?)
}

pub fn file_count(table: &DeltaTable) -> Result<u64> {
    Ok(table.get_file_uris()?.count() as u64)
}

/// Makes a table with one commit for each batch.
pub async fn create(location: &str, batches: Vec<RecordBatch>) -> Result<DeltaTable> {
    let mut table = compat::new_table(location).await?;
    for batch in batches {
        table = compat::operations(table).write([batch]).await?;
    }
    Ok(table)
}

pub async fn overwrite(table: DeltaTable, batch: RecordBatch) -> Result<DeltaTable> {
    let write = compat::operations(table).write([batch]);
    Ok(write.with_save_mode(SaveMode::Overwrite).await?)
}

/// Runs `sql` on the table, named `sales`. The plan that comes back holds the counters.
pub async fn query(
    table: &DeltaTable,
    sql: &str,
) -> Result<(Vec<RecordBatch>, Arc<dyn ExecutionPlan>)> {
    let session: SessionContext =
        deltalake::delta_datafusion::DeltaSessionContext::default().into();
    session.register_table("sales", compat::provider(table, &session).await?)?;
    let plan = session.sql(sql).await?.create_physical_plan().await?;
    Ok((collect(plan.clone(), session.task_ctx()).await?, plan))
}
