//! One copy of a fixture table on disk, which serves all steps of a process.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::{fs, io, os::unix::fs::MetadataExt, time::SystemTime};

type Stamp = (u64, u64, SystemTime);

fn stamp(file: &Path) -> io::Result<Stamp> {
    let status = fs::metadata(file)?;
    Ok((status.ino(), status.len(), status.modified()?))
}

/// Undoing a step costs less than copying. Links would make a timed delete cheaper.
pub struct WorkingCopy {
    pub fixture: PathBuf,
    pub location: String,
    stamps: HashMap<PathBuf, Stamp>,
}

impl WorkingCopy {
    pub fn new(fixture: PathBuf, location: &str) -> io::Result<Self> {
        let mut copy = Self {
            fixture,
            location: location.into(),
            stamps: HashMap::new(),
        };
        copy.restore()?;
        Ok(copy)
    }

    /// So that nothing that the library remembers of a location helps the next step.
    pub fn move_to(&mut self, location: &str) -> io::Result<()> {
        fs::rename(&self.location, location)?;
        self.location = location.into();
        Ok(())
    }

    /// Removes what is new, and copies what is missing or was written to.
    pub fn restore(&mut self) -> io::Result<()> {
        restore(&self.fixture, Path::new(&self.location), &mut self.stamps)
    }
}

fn restore(source: &Path, target: &Path, stamps: &mut HashMap<PathBuf, Stamp>) -> io::Result<()> {
    fs::create_dir_all(target)?;
    let mut present = fs::read_dir(target)?
        .map(|entry| Ok(entry?.path()))
        .collect::<io::Result<HashSet<_>>>()?;
    for entry in fs::read_dir(source)? {
        let entry = entry?;
        let (original, copy) = (entry.path(), target.join(entry.file_name()));
        let is_present = present.remove(&copy);
        if entry.file_type()?.is_dir() {
            restore(&original, &copy, stamps)?;
        } else if !is_present || stamps.get(&original) != Some(&stamp(&copy)?) {
            fs::copy(&original, &copy)?;
            stamps.insert(original, stamp(&copy)?);
        }
    }
    for new in present {
        if new.is_dir() {
            fs::remove_dir_all(new)?;
        } else {
            fs::remove_file(new)?;
        }
    }
    Ok(())
}
