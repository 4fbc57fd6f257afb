//! The scale, seed and locations that the agent gives to a harness process.

use std::cell::{Cell, OnceCell, RefCell};
use std::{any::Any, env, future::Future, path::PathBuf};

use crate::{error::Result, storage, working_copy::WorkingCopy};

pub struct Workspace {
    /// 1, 10 or 100. It multiplies rows, never files or commits.
    pub factor: i64,
    /// 1, 3 or 10, for the tables that are large to begin with.
    pub large_factor: i64,
    pub seed: u64,
    pub fixtures: PathBuf,
    locations_used: Cell<u32>,
    input: OnceCell<Box<dyn Any>>,
    copy: RefCell<Option<WorkingCopy>>,
    original: OnceCell<PathBuf>,
}

pub fn variable(name: &str) -> Result<String> {
    env::var(name).map_err(|_| format!("{name} is not set").into())
}

impl Workspace {
    pub fn from_environment() -> Result<Self> {
        let (factor, large_factor) = match variable("BENCH_SCALE")?.as_str() {
            "sf1" => (1, 1),
            "sf10" => (10, 3),
            "sf100" => (100, 10),
            other => return Err(format!("unknown scale {other}: use sf1, sf10 or sf100").into()),
        };
        Ok(Self {
            factor,
            large_factor,
            seed: variable("BENCH_SEED")?.parse()?,
            fixtures: variable("BENCH_FIXTURES")?.into(),
            locations_used: Cell::new(0),
            input: OnceCell::new(),
            copy: RefCell::new(None),
            original: OnceCell::new(),
        })
    }

    pub fn row_count(&self) -> i64 {
        10_000 * self.factor
    }

    pub fn partitioned_count(&self) -> i64 {
        100_000 * self.large_factor
    }

    pub fn keyed_count(&self) -> i64 {
        300_000 * self.large_factor
    }

    pub fn large_count(&self) -> i64 {
        1_000_000 * self.large_factor
    }

    /// The case's one input, which its first step makes and no step may change.
    pub async fn once<T: Clone + 'static>(
        &self,
        make: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        if self.input.get().is_none() {
            _ = self.input.set(Box::new(make.await?));
        }
        let input = self.input.get().and_then(|input| input.downcast_ref());
        Ok(T::clone(input.ok_or("a case may keep only one input")?))
    }

    /// To read only.
    pub fn fixture(&self, table: &str) -> String {
        let root = variable("BENCH_FIXTURES_URL").unwrap_or(self.fixtures.display().to_string());
        format!("{root}/{table}")
    }

    fn location(&self) -> Result<String> {
        let scratch = variable("BENCH_SCRATCH_URL").or_else(|_| variable("BENCH_SCRATCH"))?;
        Ok(format!("{scratch}/{:06}", self.locations_used.get()))
    }

    /// A location of this step's own.
    pub fn empty_location(&self) -> Result<String> {
        self.locations_used.set(self.locations_used.get() + 1);
        self.location()
    }

    /// Takes back the last step.
    pub async fn clean_up(&self) -> Result<()> {
        if self.locations_used.get() == 0 {
            return Ok(());
        }
        let location = self.location()?;
        if let Some(copy) = self.copy.borrow_mut().as_mut() {
            if copy.location == location {
                return Ok(copy.restore()?);
            }
        }
        storage::remove(&location).await
    }

    /// The location of a fresh, writable copy of a fixture table.
    pub async fn copy_of(&self, table: &str) -> Result<String> {
        let (fixture, location) = (self.fixtures.join(table), self.empty_location()?);
        _ = self.original.set(fixture.clone());
        if storage::is_url(&location) {
            storage::copy(&fixture, &location).await?;
            return Ok(location);
        }
        match &mut *self.copy.borrow_mut() {
            Some(copy) if copy.fixture == fixture => copy.move_to(&location)?,
            other => *other = Some(WorkingCopy::new(fixture, &location)?),
        }
        Ok(location)
    }

    /// The metrics of the Parquet files that a step has added to that table.
    pub async fn written(&self, location: &str) -> Result<[(&'static str, u64); 2]> {
        let is_old = |name| self.original.get().is_some_and(|it| it.join(name).exists());
        let all = storage::sizes(location).await?;
        let new = all
            .iter()
            .filter(|(name, _)| name.ends_with(".parquet") && !is_old(name));
        let sizes = Vec::from_iter(new.map(|(_, size)| *size));
        Ok([
            ("files_written", sizes.len() as u64),
            ("bytes_written", sizes.iter().sum()),
        ])
    }
}
