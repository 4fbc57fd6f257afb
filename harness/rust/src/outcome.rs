//! What one step of a case took and yielded.

use std::{collections::BTreeMap, time::Duration};

use deltalake::arrow::array::RecordBatch;

use crate::{error::Result, tables};

#[derive(Default)]
pub struct Outcome {
    pub elapsed: Duration,
    pub metrics: BTreeMap<&'static str, u64>,
    /// Metrics that are no whole numbers.
    pub measures: BTreeMap<&'static str, f64>,
    /// The rows that a query gave.
    pub rows: Vec<RecordBatch>,
    /// The location of a table that the step changed. The referee reads it back.
    pub changed_table: Option<String>,
    /// Whatever else belongs to the result, such as `deleted=20`.
    pub facts: Vec<String>,
}

/// Of some latencies, in milliseconds to a tenth.
pub fn percentile(latencies: &mut [Duration], percent: usize) -> f64 {
    latencies.sort_unstable();
    (latencies[latencies.len() * percent / 100].as_secs_f64() * 1e4).round() / 10.0
}

impl Outcome {
    pub async fn of_log(elapsed: Duration, location: &str) -> Result<Self> {
        let version = tables::logged_version(location).await?;
        Ok(Self {
            elapsed,
            metrics: [("operations", 1), ("table_version", version)].into(),
            changed_table: Some(location.into()),
            ..Self::default()
        })
    }

    pub fn all_metrics(&self) -> BTreeMap<&'static str, f64> {
        let whole = self.metrics.iter().map(|(&name, &n)| (name, n as f64));
        whole.chain(self.measures.clone()).collect()
    }
}
