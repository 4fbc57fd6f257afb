//! Opening, writing and querying tables, as several suites need it.

use std::sync::Arc;

use deltalake::arrow::array::RecordBatch;
use deltalake::datafusion::physical_plan::{collect, ExecutionPlan};
use deltalake::datafusion::prelude::SessionContext;
use deltalake::{protocol::SaveMode, DeltaTable};

use crate::{compat, error::Result, storage};

pub async fn open(location: &str) -> Result<DeltaTable> {
    Ok(compat::builder(location)?.load().await?)
}

/// The table with no version loaded, for the caller to choose one.
pub fn unloaded(location: &str) -> Result<DeltaTable> {
    Ok(compat::builder(location)?.build()?)
}

/// From the names of the log's files, which is far quicker than to load the table.
pub async fn logged_version(location: &str) -> Result<u64> {
    let names = storage::names(&format!("{location}/_delta_log")).await?;
    let versions = names
        .iter()
        .filter_map(|name| name.strip_suffix(".json")?.parse::<u64>().ok());
    Ok(versions.max().ok_or("the table has no commit")?)
}

pub fn file_count(table: &DeltaTable) -> Result<u64> {
    Ok(table.get_file_uris()?.count() as u64)
}

/// Makes a table with one commit for each batch.
pub async fn create(
    location: &str,
    batches: Vec<RecordBatch>,
    partition_by: Option<&str>,
) -> Result<DeltaTable> {
    let mut table = compat::new_table(location).await?;
    for batch in batches {
        let write = compat::operations(table).write([batch]);
        table = write.with_partition_columns(partition_by).await?;
    }
    Ok(table)
}

pub async fn overwrite(table: DeltaTable, batch: RecordBatch) -> Result<DeltaTable> {
    let write = compat::operations(table).write([batch]);
    Ok(write.with_save_mode(SaveMode::Overwrite).await?)
}

pub fn session() -> SessionContext {
    deltalake::delta_datafusion::DeltaSessionContext::default().into()
}

pub async fn register(session: &SessionContext, name: &str, table: &DeltaTable) -> Result<()> {
    session.register_table(name, compat::provider(table, session).await?)?;
    Ok(())
}

/// Plans `sql` on the table, named `sales`.
pub async fn plan(
    table: &DeltaTable,
    sql: &str,
) -> Result<(SessionContext, Arc<dyn ExecutionPlan>)> {
    let session = session();
    register(&session, "sales", table).await?;
    let plan = session.sql(sql).await?.create_physical_plan().await?;
    Ok((session, plan))
}

/// Runs it too. The plan that comes back holds the counters.
pub async fn query(
    table: &DeltaTable,
    sql: &str,
) -> Result<(Vec<RecordBatch>, Arc<dyn ExecutionPlan>)> {
    let (session, plan) = plan(table, sql).await?;
    Ok((collect(plan.clone(), session.task_ctx()).await?, plan))
}

/// Streams every row, and keeps none.
pub async fn count_streamed(location: &str) -> Result<u64> {
    let batches = compat::stream(open(location).await?).await?;
    let add = |count, batch: RecordBatch| async move { Ok(count + batch.num_rows() as u64) };
    Ok(futures::TryStreamExt::try_fold(batches, 0, add).await?)
}
