//! The scale, seed and folders that the agent gives to a harness process.

use std::{env, fs, io, path::Path};

use crate::Result;

pub struct Workspace {
    /// 1, 10 or 100. It multiplies rows, never files or commits.
    pub factor: i64,
    pub seed: u64,
    fixtures: String,
}

fn variable(name: &str) -> Result<String> {
    env::var(name).map_err(|_| format!("{name} is not set").into())
}

fn copy_folder(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir(to)?;
    for entry in fs::read_dir(from)? {
        let entry = entry?;
        let target = to.join(entry.file_name());
        if entry.file_type()?.is_dir() {
            copy_folder(&entry.path(), &target)?;
        } else {
            fs::copy(entry.path(), target)?;
        }
    }
    Ok(())
}

impl Workspace {
    pub fn from_environment() -> Result<Self> {
        let factor = match variable("BENCH_SCALE")?.as_str() {
            "sf1" => 1,
            "sf10" => 10,
            "sf100" => 100,
            other => return Err(format!("unknown scale {other}: use sf1, sf10 or sf100").into()),
        };
        Ok(Self {
            factor,
            seed: variable("BENCH_SEED")?.parse()?,
            fixtures: variable("BENCH_FIXTURES")?,
        })
    }

    pub fn row_count(&self) -> i64 {
        10_000 * self.factor
    }

    pub fn fixture(&self, table: &str) -> String {
        format!("{}/{table}", self.fixtures)
    }

    /// A location that holds nothing. What the last step left there is removed.
    pub fn empty_location(&self) -> Result<String> {
        let location = format!("{}/table", variable("BENCH_SCRATCH")?);
        if Path::new(&location).exists() {
            fs::remove_dir_all(&location)?;
        }
        Ok(location)
    }

    /// The location of a fresh, writable copy of a fixture table.
    pub fn copy_of(&self, table: &str) -> Result<String> {
        let location = self.empty_location()?;
        copy_folder(Path::new(&self.fixture(table)), Path::new(&location))?;
        Ok(location)
    }
}
