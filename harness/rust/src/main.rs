//! The delta-rs workloads for git refs and crates, behind the harness protocol
//! (docs/projects.md).

mod compat;
mod fixtures;
mod outcome;
mod rows;
mod suites;
mod tables;
mod workspace;

use std::{env, io, process::ExitCode};

use serde_json::json;
use tokio::runtime::Runtime;

use suites::CASES;
use workspace::Workspace;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn serve(name: &str) -> Result<()> {
    let case = CASES
        .iter()
        .find(|case| case.name == name)
        .ok_or_else(|| format!("there is no case named {name}"))?;
    let workspace = Workspace::from_environment()?;
    let runtime = Runtime::new()?;
    for request in io::stdin().lines() {
        let request = request?;
        if request != "time" && request != "check" {
            return Err(format!("unknown request: {request}").into());
        }
        let outcome = runtime.block_on((case.run)(&workspace))?;
        let answer = if request == "time" {
            json!({"elapsed_ms": outcome.elapsed.as_secs_f64() * 1e3, "metrics": outcome.metrics})
        } else {
            json!({"result_hash": runtime.block_on(outcome.result_hash())?})
        };
        println!("{answer}");
    }
    Ok(())
}

fn dispatch(arguments: &[&str]) -> Result<()> {
    match arguments {
        ["list"] => {
            for case in CASES {
                println!("{}", json!({"suite": case.suite, "case": case.name}));
            }
            Ok(())
        }
        ["data"] => Runtime::new()?.block_on(fixtures::write_all(&Workspace::from_environment()?)),
        ["run", case] => serve(case),
        _ => Err("usage: delta-bench-harness list | data | run CASE".into()),
    }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    match dispatch(&arguments.iter().map(String::as_str).collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}
