//! Work whose memory should not grow with its input, of `$BENCH_INPUT_MB` before compression.

use deltalake::datafusion::prelude::{ParquetReadOptions, SessionContext};

use crate::workspace::{variable, Workspace};
use crate::{clock::Clock, compat, error::Result, logs, outcome::Outcome, rows, tables};

const INPUT: &str = "input";
const FILE_BYTES: i64 = 16_000_000;
const ACTION_BYTES_BESIDES_TEXT: u64 = 160;

pub async fn write_input(workspace: &Workspace, case: &str) -> Result<()> {
    let bytes = variable("BENCH_INPUT_MB")?.parse::<u64>()? * 1_000_000;
    if case.contains("checkpoint") {
        let compressible = case.contains("compressible");
        let text_bytes = if compressible { 16_000 } else { 160 };
        let files = bytes / (2 * text_bytes + ACTION_BYTES_BESIDES_TEXT);
        let table = workspace.fixtures.join(INPUT);
        return logs::write_checkpoint(&table, files, text_bytes, compressible);
    }
    let count = bytes as i64 / rows::KEYED_ROW_BYTES;
    let in_file = FILE_BYTES / rows::KEYED_ROW_BYTES;
    for first in (0..count).step_by(in_file as usize) {
        let batch = rows::keyed(first..count.min(first + in_file), workspace.seed)?;
        tables::create(&workspace.fixture(INPUT), vec![batch], None).await?;
    }
    Ok(())
}

fn processed(clock: Clock, rows: u64) -> Result<Outcome> {
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [("rows_processed", rows)].into(),
        ..Outcome::default()
    })
}

pub async fn read_checkpoint(workspace: &Workspace) -> Result<Outcome> {
    let clock = Clock::start()?;
    let files = tables::file_count(&tables::open(&workspace.fixture(INPUT)).await?)?;
    processed(clock, files)
}

pub async fn scan(workspace: &Workspace) -> Result<Outcome> {
    let clock = Clock::start()?;
    let count = tables::count_streamed(&workspace.fixture(INPUT)).await?;
    processed(clock, count)
}

pub async fn write(workspace: &Workspace) -> Result<Outcome> {
    let files = format!("{}/", workspace.fixture(INPUT));
    let session = SessionContext::new();
    let source = session
        .read_parquet(files, ParquetReadOptions::default())
        .await?;
    let table = compat::new_table(&workspace.empty_location()?).await?;

    let clock = Clock::start()?;
    compat::write_plan(table, source.into_unoptimized_plan()).await?;
    Ok(Outcome {
        elapsed: clock.stop()?,
        metrics: [("operations", 1)].into(),
        ..Outcome::default()
    })
}
