//! The lines of cases.jsonl.

use std::env;

use serde_json::Value;

fn entries() -> impl Iterator<Item = Value> {
    include_str!("cases.jsonl")
        .lines()
        .flat_map(serde_json::from_str)
}

/// An older agent would run the large cases as part of `all`, and without their data.
pub fn listed() -> impl Iterator<Item = Value> {
    entries().filter(|entry| env::var("BENCH_DATA").is_ok() || entry["data"].is_null())
}

pub fn entry(name: &str) -> Value {
    entries()
        .find(|entry| entry["case"] == name)
        .unwrap_or_default()
}
