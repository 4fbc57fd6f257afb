//! Finds out which delta-rs API is under test, for `src/compat.rs`.
//!
//! It reads the source, because signatures change in patch releases and a branch's version number
//! lags its code.

use std::{env, fs, io, path::Path};

/// A `cfg` name, the folder of `deltalake-core` to search, and the text that turns it on.
const PROBES: [(&str, &str, &str); 10] = [
    ("from_url", "table", "pub fn from_url("),
    ("operations_on_table", "operations", "pub fn scan_table("),
    (
        "table_provider_builder",
        "delta_datafusion",
        "pub fn table_provider(",
    ),
    ("history_is_stream", "table", "pub fn history("),
    ("write_takes_plan", "operations", "pub fn with_input_plan("),
    ("log_compaction", "protocol", "pub async fn compact_logs("),
    ("without_files", "table", "pub fn without_files("),
    ("skip_stats", "table", "pub fn with_skip_stats("),
    ("log_settings", "table", "pub log_batch_size:"),
    ("row_group_row_count", "", "set_max_row_group_row_count("),
];

fn mentions(path: &Path, text: &str) -> io::Result<bool> {
    if path.is_file() {
        return Ok(String::from_utf8_lossy(&fs::read(path)?).contains(text));
    }
    for entry in fs::read_dir(path)? {
        if mentions(&entry?.path(), text)? {
            return Ok(true);
        }
    }
    Ok(false)
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-env-changed=DELTALAKE_CORE_SRC");
    let source = env::var("DELTALAKE_CORE_SRC")?;
    for (name, folder, text) in PROBES {
        println!("cargo::rustc-check-cfg=cfg({name})");
        if mentions(&Path::new(&source).join(folder), text)? {
            println!("cargo::rustc-cfg={name}");
        }
    }
    Ok(())
}
