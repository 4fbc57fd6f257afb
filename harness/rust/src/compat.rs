//! Everything that differs between delta-rs 0.29 and main. `build.rs` sets the `cfg` names.

use std::sync::Arc;

use deltalake::arrow::array::RecordBatch;
use deltalake::datafusion::{catalog::TableProvider, prelude::SessionContext};
use deltalake::datafusion::{execution::SendableRecordBatchStream, logical_expr::LogicalPlan};
use deltalake::delta_datafusion::DeltaCdfTableProvider;
use deltalake::parquet::file::properties::WriterPropertiesBuilder;
use deltalake::{ensure_table_uri, DeltaTable, DeltaTableBuilder, DeltaTableError};

use crate::error::{Result, Unsupported};
use crate::storage_options;

/// The value that has `write`, `merge`, `optimize` and `vacuum`: the table itself from 0.30.
#[cfg(operations_on_table)]
pub fn operations(table: DeltaTable) -> DeltaTable {
    table
}

#[cfg(not(operations_on_table))]
pub fn operations(table: DeltaTable) -> deltalake::DeltaOps {
    deltalake::DeltaOps(table)
}

/// For a table at `location`, with the job's storage options.
pub fn builder(location: &str) -> Result<DeltaTableBuilder> {
    let url = ensure_table_uri(location)?;
    #[cfg(from_url)]
    let builder = DeltaTableBuilder::from_url(url)?;
    #[cfg(not(from_url))]
    let builder = DeltaTableBuilder::from_uri(url)?;
    Ok(builder.with_storage_options(storage_options::from_environment()))
}

/// The table at `location`, which need have no commit yet.
pub async fn new_table(location: &str) -> Result<DeltaTable> {
    let mut table = builder(location)?.build()?;
    match table.load().await {
        Ok(()) | Err(DeltaTableError::NotATable(_)) => Ok(table),
        Err(error) => Err(error.into()),
    }
}

/// All changes, from version 0.
pub fn change_feed(table: DeltaTable) -> Result<Arc<dyn TableProvider>> {
    #[cfg(operations_on_table)]
    let feed = table.scan_cdf();
    #[cfg(not(operations_on_table))]
    let feed = operations(table).load_cdf();
    Ok(Arc::new(DeltaCdfTableProvider::try_new(
        feed.with_starting_version(0),
    )?))
}

#[allow(unused_variables, unreachable_code)]
pub async fn compact_log(table: &DeltaTable, last: u64) -> Result<()> {
    #[cfg(log_compaction)]
    return Ok(deltalake::protocol::log_compaction::compact_logs(table, 0, last, None).await?);
    Err(Unsupported("compact_logs").into())
}

#[allow(unused_variables, unreachable_code)]
pub fn without_files(builder: DeltaTableBuilder) -> Result<DeltaTableBuilder> {
    #[cfg(without_files)]
    return Ok(builder.without_files());
    Err(Unsupported("without_files").into())
}

#[allow(unused_variables, unreachable_code)]
pub fn without_statistics(builder: DeltaTableBuilder) -> Result<DeltaTableBuilder> {
    #[cfg(skip_stats)]
    return Ok(builder.with_skip_stats(true));
    Err(Unsupported("with_skip_stats").into())
}

/// Not yet loaded. The builder has no way to set the size of a batch.
#[allow(unused_variables, unreachable_code)]
pub fn with_log_settings(
    location: &str,
    buffer_size: Option<usize>,
    batch_size: Option<usize>,
) -> Result<DeltaTable> {
    #[cfg(log_settings)]
    {
        let mut config = deltalake::DeltaTableConfig::default();
        config.log_buffer_size = buffer_size.unwrap_or(config.log_buffer_size);
        config.log_batch_size = batch_size.unwrap_or(config.log_batch_size);
        return Ok(DeltaTable::new(builder(location)?.build_storage()?, config));
    }
    Err(Unsupported("log_buffer_size and log_batch_size").into())
}

/// How many commits the table's history has. Later versions give them as a stream.
pub async fn history_length(table: &DeltaTable) -> Result<usize> {
    #[cfg(history_is_stream)]
    let commits: Vec<_> = futures::TryStreamExt::try_collect(table.history(None)).await?;
    #[cfg(not(history_is_stream))]
    let commits = Vec::from_iter(table.history(None).await?);
    Ok(commits.len())
}

/// Appends what the plan yields, as it comes.
pub async fn write_plan(table: DeltaTable, plan: LogicalPlan) -> Result<DeltaTable> {
    let write = operations(table).write(Vec::<RecordBatch>::new());
    #[cfg(write_takes_plan)]
    let write = write.with_input_plan(plan);
    #[cfg(not(write_takes_plan))]
    let write = write.with_input_execution_plan(Arc::new(plan));
    Ok(write.await?)
}

/// Every row, without SQL.
pub async fn stream(table: DeltaTable) -> Result<SendableRecordBatchStream> {
    #[cfg(operations_on_table)]
    let scan = table.scan_table();
    #[cfg(not(operations_on_table))]
    let scan = operations(table).load();
    Ok(scan.await?.1)
}

/// The scan engine that this version recommends: a new one from 0.30.1.
#[cfg(table_provider_builder)]
pub async fn provider(
    table: &DeltaTable,
    session: &SessionContext,
) -> Result<Arc<dyn TableProvider>> {
    // Later versions register the store in the scan, and deprecate this call.
    #[allow(deprecated)]
    table.update_datafusion_session(&session.state())?;
    Ok(table.table_provider().await?)
}

#[cfg(not(table_provider_builder))]
pub async fn provider(table: &DeltaTable, _: &SessionContext) -> Result<Arc<dyn TableProvider>> {
    Ok(Arc::new(table.clone()))
}

#[allow(deprecated)]
pub fn with_row_groups_of(
    rows: usize,
    builder: WriterPropertiesBuilder,
) -> WriterPropertiesBuilder {
    #[cfg(row_group_row_count)]
    return builder.set_max_row_group_row_count(Some(rows));
    #[cfg(not(row_group_row_count))]
    builder.set_max_row_group_size(rows)
}

/// A file size as the API takes it: `u64`, or `NonZeroU64` from 0.31.1.
pub fn file_size<T: TryFrom<u64>>(bytes: u64) -> Result<T> {
    T::try_from(bytes).map_err(|_| "a file size must be above zero".into())
}

/// The table's version, which is `i64` before 0.32 and `u64` from then on.
pub fn version(table: &DeltaTable) -> Result<u64> {
    let version = table.version().ok_or("the table has no commit")?;
    Ok(i128::from(version).try_into()?)
}

/// The plan counter of scanned files, as the old and the new scan engine name it.
pub const FILES_SCANNED: [&str; 2] = ["files_scanned", "count_files_scanned"];
