//! Any error ends the harness with its message, so one type serves for all.

use std::fmt;

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

/// This version can't do the case. It alone does not end the harness.
#[derive(Debug)]
pub struct Unsupported(pub &'static str);

impl fmt::Display for Unsupported {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "this version has no {}", self.0)
    }
}

impl std::error::Error for Unsupported {}

/// Also if the library refuses a table for one of its features.
pub fn is_unsupported(why: &(dyn std::error::Error + 'static)) -> bool {
    why.is::<Unsupported>() || why.to_string().contains(" features required: [")
}
