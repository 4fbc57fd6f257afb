//! The job's options for its object store.

use std::{collections::HashMap, env};

pub fn from_environment() -> HashMap<String, String> {
    let lines = env::var("BENCH_STORAGE_OPTIONS").unwrap_or_default();
    let pairs = lines.lines().filter_map(|line| line.split_once('='));
    pairs
        .map(|(key, value)| (key.into(), value.into()))
        .collect()
}
