//! Everything that differs between delta-rs 0.29 and main. `build.rs` sets the two `cfg` names.

use std::sync::Arc;

use deltalake::datafusion::{catalog::TableProvider, prelude::SessionContext};
use deltalake::{ensure_table_uri, DeltaTable};

use crate::Result;

/// The value that has `write`, `merge`, `optimize` and `vacuum`: the table itself from 0.30.
#[cfg(operations_on_table)]
pub fn operations(table: DeltaTable) -> DeltaTable {
    table
}

#[cfg(not(operations_on_table))]
pub fn operations(table: DeltaTable) -> deltalake::DeltaOps {
    deltalake::DeltaOps(table)
}

/// A table at `location` that has no commit yet.
pub async fn new_table(location: &str) -> Result<DeltaTable> {
    let url = ensure_table_uri(location)?;
    #[cfg(operations_on_table)]
    let table = DeltaTable::try_from_url(url).await?;
    #[cfg(not(operations_on_table))]
    let table = deltalake::DeltaOps::try_from_uri(url).await?.0;
    Ok(table)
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
