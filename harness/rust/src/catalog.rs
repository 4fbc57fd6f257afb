//! The lines of cases.jsonl.

use std::env;

use serde_json::Value;

fn entries() -> impl Iterator<Item = Value> {
    include_str!("cases.jsonl")
        .lines()
        .flat_map(serde_json::from_str)
}

/// An agent that knows no sets would run the large cases as part of `all`.
pub fn listed() -> impl Iterator<Item = Value> {
    entries().filter(|entry| env::var("BENCH_DATA").is_ok() || entry["set"].is_null())
}

pub fn entry(name: &str) -> Value {
    entries()
        .find(|entry| entry["case"] == name)
        .unwrap_or_default()
}
