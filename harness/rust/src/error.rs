//! Any error ends the harness with its message, so one type serves for all.

pub type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
