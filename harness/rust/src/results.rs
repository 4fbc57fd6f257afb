//! Hands a step's result to the agent, with the known answer (docs/workloads.md).

use std::path::{Path, PathBuf};
use std::{fs, process::Command, process::Stdio};

use deltalake::arrow::array::{Array, RecordBatch};
use deltalake::arrow::{datatypes::DataType, util::display::array_value_to_string};
use serde_json::{json, Value};

use crate::workspace::{variable, Workspace};
use crate::{error::Result, outcome::Outcome, storage};

pub const ANSWERS: &str = "answers";
/// More would take as long as a step, and are left to the check.
const MOST_ROWS_OF_TIMED_STEP: usize = 1000;

pub fn referee<'a>(arguments: impl IntoIterator<Item = &'a str>) -> Result<Vec<u8>> {
    let mut command = Command::new(Path::new(&variable("BENCH_OUT")?).join("referee"));
    let done = command.args(arguments).stderr(Stdio::inherit()).output()?;
    match done.status.success() {
        true => Ok(done.stdout),
        false => Err(format!("the referee failed: {}", done.status).into()),
    }
}

pub fn is_cheap(outcome: &Outcome) -> bool {
    let rows: usize = outcome.rows.iter().map(RecordBatch::num_rows).sum();
    rows <= MOST_ROWS_OF_TIMED_STEP && outcome.changed_table.is_none()
}

fn cell(column: &dyn Array, row: usize) -> Result<String> {
    if column.is_null(row) {
        return Ok("null".into());
    }
    let (text, kind) = (array_value_to_string(column, row)?, column.data_type());
    let is_bare = kind.is_integer() || kind.is_floating() || *kind == DataType::Boolean;
    Ok(if is_bare {
        text
    } else {
        json!(text).to_string()
    })
}

fn sorted_lines(outcome: &Outcome) -> Result<Vec<String>> {
    let mut lines = Vec::from_iter(
        outcome
            .facts
            .iter()
            .map(|fact| format!("{}\n", json!(fact))),
    );
    for batch in &outcome.rows {
        for row in 0..batch.num_rows() {
            let cells = batch.columns().iter().map(|column| cell(column, row));
            lines.push(format!(
                "[{}]\n",
                cells.collect::<Result<Vec<_>>>()?.join(",")
            ));
        }
    }
    lines.sort_unstable();
    Ok(lines)
}

/// The fields of the answer that hold it.
pub async fn result_of(case: &str, outcome: &Outcome, workspace: &Workspace) -> Result<Value> {
    let scratch = PathBuf::from(variable("BENCH_SCRATCH")?);
    if let Some(location) = &outcome.changed_table {
        let mut folder = location.clone();
        if storage::is_url(location) {
            folder = scratch.join("downloaded").display().to_string();
            storage::download(location, &folder).await?;
        }
        let facts = outcome.facts.iter().map(String::as_str);
        let said = referee(["check", case, &folder].into_iter().chain(facts))?;
        return Ok(serde_json::from_slice(&said)?);
    }
    let mut fields = json!({"result_rows": "result"});
    let known = fs::read_to_string(workspace.fixtures.join(ANSWERS).join(case)).ok();
    if let Some(known) = &known {
        fs::write(scratch.join("right"), known)?;
        fields["right_rows"] = "right".into();
    }
    let header = known
        .as_ref()
        .and_then(|text| text.lines().next())
        .unwrap_or("[]");
    let rows = sorted_lines(outcome)?.concat();
    fs::write(scratch.join("result"), format!("{header}\n{rows}"))?;
    Ok(fields)
}
