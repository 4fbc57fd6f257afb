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

/// Those that the cases of `all` need, with spaces between them.
pub fn usual_tables() -> String {
    let usual = entries().filter(|entry| entry.get("set").is_none());
    let tables = usual.filter_map(|entry| entry["data"].as_str().map(String::from));
    Vec::from_iter(tables).join(" ")
}
