//! What one step of a case took and yielded, and the digest of its logical result.

use std::{collections::BTreeMap, time::Duration};

use deltalake::arrow::{array::RecordBatch, util::display::array_value_to_string};
use sha2::{Digest, Sha256};

use crate::{tables, Result};

#[derive(Default)]
pub struct Outcome {
    pub elapsed: Duration,
    pub metrics: BTreeMap<&'static str, u64>,
    /// The rows that a query gave.
    pub rows: Vec<RecordBatch>,
    /// The location of a table that the step changed. Only a check reads it back.
    pub changed_table: Option<String>,
    /// Whatever else belongs to the result, such as `deleted=20`.
    pub facts: Vec<String>,
}

impl Outcome {
    /// SHA-256 of the sorted rows and facts as text, so that row order, file layout and Arrow
    /// types play no part.
    pub async fn result_hash(self) -> Result<String> {
        let mut batches = self.rows;
        if let Some(location) = self.changed_table {
            let table = tables::open(&location).await?;
            batches.extend(tables::query(&table, "SELECT * FROM sales").await?.0);
        }
        let mut lines = self.facts;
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
