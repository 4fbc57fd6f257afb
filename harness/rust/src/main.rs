//! The delta-rs workloads for git refs and crates, behind the harness protocol
//! (docs/projects.md).

mod catalog;
mod clock;
mod compat;
mod error;
mod fixtures;
mod handmade;
mod logs;
mod outcome;
mod results;
mod rows;
mod storage;
mod storage_options;
mod suites;
mod tables;
mod tpcds;
mod working_copy;
mod workspace;

use std::{env, ffi::c_int, fs, io, io::Write, os::fd::AsFd, process::ExitCode};

use serde_json::{json, Value};
use tokio::runtime::Runtime;

use error::Result;
use outcome::Outcome;
use workspace::{variable, Workspace};

// As in the published wheels.
#[cfg(feature = "jemalloc")]
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

async fn step(case: &suites::Run, workspace: &Workspace) -> Result<Outcome> {
    // So that the set-up's requests to a store are not slowed down.
    clock::mark("stop")?;
    workspace.clean_up().await?;
    case(workspace).await
}

async fn time_answer(name: &str, outcome: &mut Outcome, workspace: &Workspace) -> Result<Value> {
    if let Some(location) = &outcome.changed_table {
        outcome.metrics.extend(workspace.written(location).await?);
    }
    let mut answer = match results::is_cheap(outcome) {
        true => results::result_of(name, outcome, workspace).await?,
        false => json!({}),
    };
    answer["elapsed_ms"] = json!(outcome.elapsed.as_micros().max(1) as f64 / 1e3);
    answer["metrics"] = json!(outcome.all_metrics());
    Ok(answer)
}

/// Keeps standard output for the answers. Whatever delta-rs prints goes to standard error.
fn take_standard_output() -> io::Result<fs::File> {
    extern "C" {
        fn dup2(from: c_int, to: c_int) -> c_int;
    }
    let answers = io::stdout().as_fd().try_clone_to_owned()?;
    // SAFETY: it takes no pointer, and both descriptors stay open.
    if unsafe { dup2(2, 1) } < 0 {
        return Err(io::Error::last_os_error());
    }
    Ok(answers.into())
}

async fn serve(name: &str) -> Result<()> {
    let case = suites::find(name).ok_or_else(|| format!("there is no case named {name}"))?;
    let workspace = Workspace::from_environment()?;
    let mut answers = take_standard_output()?;
    // A check looks at the last timed step, and does the work only if it has none.
    let mut timed: Option<Outcome> = None;
    for request in io::stdin().lines() {
        let is_check = match request?.as_str() {
            "check" => true,
            "time" => false,
            other => return Err(format!("unknown request: {other}").into()),
        };
        let kept = timed.take().filter(|_| is_check);
        let outcome = match kept {
            Some(outcome) => Ok(outcome),
            None => step(&case, &workspace).await,
        };
        let answer = match outcome {
            Err(why) if error::is_unsupported(&*why) => json!({"unsupported": why.to_string()}),
            outcome if is_check => results::result_of(name, &outcome?, &workspace).await?,
            outcome => time_answer(name, timed.insert(outcome?), &workspace).await?,
        };
        answers.write_all(format!("{answer}\n").as_bytes())?;
    }
    workspace.clean_up().await
}

async fn upload(workspace: &Workspace) -> Result<()> {
    for entry in fs::read_dir(&workspace.fixtures)? {
        let table = entry?;
        if table.file_type()?.is_dir() && table.file_name() != results::ANSWERS {
            let location = workspace.fixture(&table.file_name().to_string_lossy());
            storage::remove(&location).await?;
            storage::copy(&table.path(), &location).await?;
        }
    }
    Ok(())
}

async fn dispatch(arguments: &[&str]) -> Result<()> {
    match arguments {
        ["list"] => catalog::entries().for_each(|entry| println!("{entry}")),
        ["data"] => match variable("BENCH_CASE") {
            Ok(case) => suites::memory::write_input(&Workspace::from_environment()?, &case).await?,
            Err(_) => fixtures::write_wanted(&Workspace::from_environment()?).await?,
        },
        ["upload"] => upload(&Workspace::from_environment()?).await?,
        ["clean"] => storage::remove(&variable("BENCH_SCRATCH_URL")?).await?,
        ["run", case] => serve(case).await?,
        _ => {
            return Err("usage: delta-bench-harness list | data | upload | clean | run CASE".into())
        }
    }
    Ok(())
}

fn run(arguments: &[&str]) -> Result<()> {
    Runtime::new()?.block_on(dispatch(arguments))
}

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match run(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
