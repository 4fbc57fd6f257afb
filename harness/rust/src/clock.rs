//! Times a step, and tells the agent's proxy which requests to count and slow down.

use std::io::{Read, Write};
use std::time::{Duration, Instant};
use std::{env, net::TcpStream};

use crate::error::Result;

pub fn tell_meter(word: &str) -> Result<()> {
    if let Ok(address) = env::var("BENCH_METER") {
        let mut meter = TcpStream::connect(address)?;
        meter.write_all(format!("GET /{word} HTTP/1.0\r\n\r\n").as_bytes())?;
        meter.read_exact(&mut [0])?;
    }
    Ok(())
}

pub struct Clock(Instant);

impl Clock {
    pub fn start() -> Result<Self> {
        tell_meter("start")?;
        Ok(Self(Instant::now()))
    }

    pub fn stop(self) -> Result<Duration> {
        let elapsed = self.0.elapsed();
        tell_meter("stop")?;
        Ok(elapsed)
    }
}
