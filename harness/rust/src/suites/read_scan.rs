//! Open a table, plan a query and run it.

use deltalake::arrow::array::RecordBatch;
use deltalake::datafusion::physical_plan::ExecutionPlan;

use crate::{
    clock::Clock, compat, error::Result, fixtures, outcome::Outcome, tables, tpcds,
    workspace::Workspace,
};

/// The sum of a counter over the plan, or `None` if no node has it.
fn counter(plan: &dyn ExecutionPlan, name: &str) -> Option<u64> {
    let own = plan.metrics().and_then(|metrics| metrics.sum_by_name(name));
    plan.children()
        .into_iter()
        .filter_map(|child| counter(child.as_ref(), name))
        .chain(own.map(|value| value.as_usize() as u64))
        .reduce(|sum, value| sum + value)
}

pub async fn scan(workspace: &Workspace, fixture: &str, sql: &str) -> Result<Outcome> {
    let location = workspace.fixture(fixture);

    let clock = Clock::start()?;
    let table = tables::open(&location).await?;
    let (rows, plan) = tables::query(&table, sql).await?;
    let elapsed = clock.stop()?;

    let active = tables::file_count(&table)?;
    let scanned = compat::FILES_SCANNED
        .iter()
        .find_map(|name| counter(plan.as_ref(), name));
    let pruned = scanned.and_then(|scanned| active.checked_sub(scanned));
    let row_count = rows.iter().map(|batch| batch.num_rows() as u64).sum();
    let metrics = [
        ("rows_processed", Some(row_count)),
        ("files_scanned", scanned),
        ("files_pruned", pruned),
        ("bytes_scanned", counter(plan.as_ref(), "bytes_scanned")),
    ];
    Ok(Outcome {
        elapsed,
        metrics: metrics
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .collect(),
        rows,
        ..Outcome::default()
    })
}

pub async fn stream(workspace: &Workspace) -> Result<Outcome> {
    let clock = Clock::start()?;
    let count = tables::count_streamed(&workspace.fixture(fixtures::KEYED)).await?;
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [("rows_processed", count)].into(),
        facts: vec![format!("rows={count}")],
        ..Outcome::default()
    })
}

fn queried(clock: Clock, rows: Vec<RecordBatch>) -> Result<Outcome> {
    Ok(Outcome {
        elapsed: clock.stop()?,
        rows,
        ..Outcome::default()
    })
}

pub async fn change_feed(workspace: &Workspace, predicate: &str) -> Result<Outcome> {
    let sql = format!(
        "SELECT _change_type, COUNT(*), SUM(value_i64) FROM feed WHERE {predicate} GROUP BY 1"
    );

    let clock = Clock::start()?;
    let session = tables::session();
    let table = tables::open(&workspace.fixture(fixtures::CHANGES)).await?;
    session.register_table("feed", compat::change_feed(table)?)?;
    queried(clock, session.sql(&sql).await?.collect().await?)
}

pub async fn query_tpcds(workspace: &Workspace, sql: &str) -> Result<Outcome> {
    let is_named = |name: &&str| sql.split([' ', ')']).any(|word| word == *name);

    let clock = Clock::start()?;
    let session = tables::session();
    for name in tpcds::TABLES.into_iter().filter(is_named) {
        let table = tables::open(&workspace.fixture(&tpcds::fixture(name))).await?;
        tables::register(&session, name, &table).await?;
    }
    queried(clock, session.sql(sql).await?.collect().await?)
}
