//! Times a step, and tells the agent which part of it to count, sample and slow down.

use std::os::{fd::FromRawFd, unix::net::UnixDatagram};
use std::time::{Duration, Instant};
use std::{env, mem::ManuallyDrop};

use crate::error::Result;

pub fn mark(word: &str) -> Result<()> {
    if let Ok(fd) = env::var("BENCH_MARKS_FD") {
        // SAFETY: the agent has opened it for this, and it is never closed.
        let marks = ManuallyDrop::new(unsafe { UnixDatagram::from_raw_fd(fd.parse()?) });
        marks.send(word.as_bytes())?;
        marks.recv(&mut [0])?;
    }
    Ok(())
}

pub struct Clock(Instant);

impl Clock {
    pub fn start() -> Result<Self> {
        mark("wait")?;
        mark("start")?;
        Ok(Self(Instant::now()))
    }

    pub fn stop(self) -> Result<Duration> {
        let elapsed = self.0.elapsed();
        mark("stop")?;
        mark("wait")?;
        Ok(elapsed)
    }
}
