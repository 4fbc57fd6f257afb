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

use error::{Result, Unsupported};
use workspace::{variable, Workspace};

// As in the published wheels.
#[cfg(feature = "jemalloc")]
#[global_allocator]
static ALLOCATOR: tikv_jemallocator::Jemalloc = tikv_jemallocator::Jemalloc;

async fn answer(case: &suites::Run, request: &str, workspace: &Workspace) -> Result<Value> {
    // So that the set-up's requests to a store are not slowed down.
    clock::mark("stop")?;
    Ok(match (request, case(workspace).await) {
        (_, Err(why)) if why.is::<Unsupported>() => json!({"unsupported": why.to_string()}),
        (_, Err(error)) => return Err(error),
        ("time", Ok(outcome)) => {
            let elapsed_ms = outcome.elapsed.as_micros().max(1) as f64 / 1e3;
            json!({"elapsed_ms": elapsed_ms, "metrics": outcome.all_metrics()})
        }
        ("check", Ok(outcome)) => json!({"result_hash": outcome.result_hash().await?}),
        _ => return Err(format!("unknown request: {request}").into()),
    })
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
    for request in io::stdin().lines() {
        let line = format!("{}\n", answer(&case, &request?, &workspace).await?);
        workspace.clean_up().await?;
        answers.write_all(line.as_bytes())?;
    }
    Ok(())
}

async fn upload(workspace: &Workspace) -> Result<()> {
    for entry in fs::read_dir(&workspace.fixtures)? {
        let table = entry?;
        if table.file_type()?.is_dir() {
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
