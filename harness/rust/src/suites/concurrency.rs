//! Several writers on one table. A step fails if a commit that was acknowledged is lost.

use std::time::{Duration, Instant};
use std::{ops::Range, sync::Arc, thread};

use deltalake::arrow::array::{ArrayRef, AsArray, Int64Array, RecordBatch};
use deltalake::datafusion::prelude::{col, SessionContext};
use deltalake::{arrow::datatypes::Int64Type, DeltaTable, DeltaTableError};
use tokio::runtime::Handle;

use crate::outcome::{percentile, Outcome};
use crate::{clock::Clock, compat, error::Result, tables, workspace::Workspace};

const ROWS: i64 = 1000;
const MOST_TRIES: u64 = 100;

#[derive(Clone, Copy, PartialEq)]
pub enum Work {
    Append,
    Increment,
    Read,
}

fn counters(batch: i64, value: i64) -> Result<RecordBatch> {
    let ids: ArrayRef = Arc::new(Int64Array::from_iter_values(
        batch * ROWS..(batch + 1) * ROWS,
    ));
    let values: ArrayRef = Arc::new(Int64Array::from_value(value, ROWS as usize));
    Ok(RecordBatch::try_from_iter([("id", ids), ("n", values)])?)
}

/// Each commit adds `ROWS` to the sum, so the version says what that must be.
async fn checked_version(table: &DeltaTable) -> Result<u64> {
    let (rows, _) = tables::query(table, "SELECT SUM(n) FROM sales").await?;
    let sum = rows[0].column(0).as_primitive::<Int64Type>().value(0);
    match compat::version(table)? {
        version if sum == version as i64 * ROWS => Ok(version),
        version => Err(format!("a commit was lost: the sum is {sum} at version {version}").into()),
    }
}

async fn once(table: DeltaTable, work: Work, number: i64) -> Result<()> {
    match work {
        Work::Append => drop(
            compat::operations(table)
                .write([counters(number, 1)?])
                .await?,
        ),
        Work::Increment => {
            let source = SessionContext::new().read_batch(counters(0, 1)?)?;
            compat::operations(table)
                .merge(source, col("t.id").eq(col("s.id")))
                .with_source_alias("s")
                .with_target_alias("t")
                .when_matched_update(|update| update.update("n", col("t.n") + col("s.n")))?
                .await?;
        }
        Work::Read => drop(checked_version(&table).await?),
    }
    Ok(())
}

/// Each time on the table as it is now. A conflict is tried again, as a user would.
async fn repeat(location: &str, work: Work, numbers: Range<i64>) -> Result<(Vec<Duration>, u64)> {
    let (mut latencies, mut retries) = (Vec::new(), 0);
    for number in numbers {
        let start = Instant::now();
        while let Err(error) = once(tables::open(location).await?, work, number).await {
            let is_conflict = matches!(
                error.downcast_ref(),
                Some(DeltaTableError::Transaction { .. })
            );
            retries += 1;
            if !is_conflict || retries == MOST_TRIES {
                return Err(error);
            }
        }
        latencies.push(start.elapsed());
    }
    Ok((latencies, retries))
}

pub async fn race(workspace: &Workspace, workers: &[Work], each: i64) -> Result<Outcome> {
    let location = workspace.empty_location()?;
    tables::create(&location, vec![counters(0, 0)?], None).await?;
    let (runtime, shared) = (&Handle::current(), location.as_str());

    let clock = Clock::start()?;
    // Threads, since not every version's operations can move between a runtime's.
    let tallies = thread::scope(|scope| {
        let running = Vec::from_iter(workers.iter().zip(0..).map(|(&work, n)| {
            let numbers = 1 + n * each..1 + (n + 1) * each;
            scope.spawn(move || runtime.block_on(repeat(shared, work, numbers)))
        }));
        Vec::from_iter(running.into_iter().map(|worker| worker.join()))
    });
    let elapsed = clock.stop()?;

    let (mut latencies, mut retries) = (Vec::new(), 0);
    for tally in tallies {
        let (more, tries) = tally.map_err(|_| "a worker panicked")??;
        latencies.extend(more);
        retries += tries;
    }
    let commits = workers.iter().filter(|&&work| work != Work::Read).count() as u64 * each as u64;
    let version = checked_version(&tables::open(&location).await?).await?;
    if version != commits {
        return Err(format!("a commit was lost: the version is {version}, not {commits}").into());
    }
    let rate = (latencies.len() as f64 / elapsed.as_secs_f64() * 10.0).round() / 10.0;
    Ok(Outcome {
        elapsed,
        metrics: [("operations", latencies.len() as u64), ("retries", retries)].into(),
        measures: [
            ("operations_per_second", rate),
            ("p99_ms", percentile(&mut latencies, 99)),
        ]
        .into(),
        changed_table: Some(location),
        ..Outcome::default()
    })
}
