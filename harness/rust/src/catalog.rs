//! The lines of cases.jsonl.

use serde_json::Value;

pub fn entries() -> impl Iterator<Item = Value> {
    include_str!("cases.jsonl")
        .lines()
        .flat_map(serde_json::from_str)
}

pub fn entry(name: &str) -> Value {
    entries()
        .find(|entry| entry["case"] == name)
        .unwrap_or_default()
}
