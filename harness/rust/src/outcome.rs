//! What one step of a case took and yielded, and the digest of its logical result.

use std::{collections::BTreeMap, time::Duration};

use deltalake::arrow::{array::RecordBatch, util::display::array_value_to_string};
use futures::future::LocalBoxFuture;
use sha2::{Digest, Sha256};

use crate::{compat, error::Result, storage, tables};

#[derive(Default)]
pub struct Outcome {
    pub elapsed: Duration,
    pub metrics: BTreeMap<&'static str, u64>,
    /// Metrics that are no whole numbers.
    pub measures: BTreeMap<&'static str, f64>,
    /// The rows that a query gave.
    pub rows: Vec<RecordBatch>,
    /// The location of a table that the step changed. Only a check reads it back.
    pub changed_table: Option<String>,
    /// How it is read back, if not row by row. A large table is summed up.
    pub digest_sql: Option<&'static str>,
    /// Whatever else belongs to the result, such as `deleted=20`.
    pub facts: Vec<String>,
    /// The facts that take work to find. Only a check awaits them.
    pub read_facts: Option<LocalBoxFuture<'static, Result<Vec<String>>>>,
}

/// Of some latencies, in milliseconds to a tenth.
pub fn percentile(latencies: &mut [Duration], percent: usize) -> f64 {
    latencies.sort_unstable();
    (latencies[latencies.len() * percent / 100].as_secs_f64() * 1e4).round() / 10.0
}

impl Outcome {
    /// For a table that has no data files, so that its result is what its log holds.
    pub async fn of_log(elapsed: Duration, location: &str) -> Result<Self> {
        let version = tables::logged_version(location).await?;
        let location = location.to_string();
        let read_facts = async move {
            let table = tables::open(&location).await?;
            let (version, files) = (compat::version(&table)?, tables::file_count(&table)?);
            let names = storage::names(&location).await?;
            let logged = names.iter().filter(|name| name.ends_with(".json")).count();
            Ok(vec![format!(
                "version={version} files={files} logged={logged}"
            )])
        };
        Ok(Self {
            elapsed,
            metrics: [("operations", 1), ("table_version", version)].into(),
            read_facts: Some(Box::pin(read_facts)),
            ..Self::default()
        })
    }

    pub fn all_metrics(&self) -> BTreeMap<&'static str, f64> {
        let whole = self.metrics.iter().map(|(&name, &n)| (name, n as f64));
        whole.chain(self.measures.clone()).collect()
    }

    /// SHA-256 of the sorted rows and facts as text, so that row order, file layout and Arrow
    /// types play no part.
    pub async fn result_hash(self) -> Result<String> {
        let mut batches = self.rows;
        if let Some(location) = self.changed_table {
            let table = tables::open(&location).await?;
            let sql = self.digest_sql.unwrap_or("SELECT * FROM sales");
            batches.extend(tables::query(&table, sql).await?.0);
        }
        let mut lines = self.facts;
        if let Some(facts) = self.read_facts {
            lines.extend(facts.await?);
        }
        for batch in batches {
            for row in 0..batch.num_rows() {
                let mut cells = Vec::new();
                for column in batch.columns() {
                    cells.push(array_value_to_string(column, row)?);
                }
                lines.push(cells.join(","));
            }
        }
        lines.sort_unstable();
        Ok(format!("{:x}", Sha256::digest(lines.join("\n"))))
    }
}
