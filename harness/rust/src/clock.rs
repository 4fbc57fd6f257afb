//! Times a step, and tells the agent which part of it to count, sample and slow down.

use std::io::{Read, Write};
use std::os::{fd::FromRawFd, unix::net::UnixDatagram};
use std::time::{Duration, Instant};
use std::{env, mem::ManuallyDrop, net::TcpStream};

use crate::error::Result;

pub fn tell_meter(word: &str) -> Result<()> {
    if let Ok(address) = env::var("BENCH_METER") {
        let mut meter = TcpStream::connect(address)?;
        meter.write_all(format!("GET /{word} HTTP/1.0\r\n\r\n").as_bytes())?;
        meter.read_exact(&mut [0])?;
    }
    Ok(())
}

fn mark(word: &str) -> Result<()> {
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
        tell_meter("start")?;
        mark("start")?;
        Ok(Self(Instant::now()))
    }

    pub fn stop(self) -> Result<Duration> {
        let elapsed = self.0.elapsed();
        mark("stop")?;
        tell_meter("stop")?;
        Ok(elapsed)
    }
}
