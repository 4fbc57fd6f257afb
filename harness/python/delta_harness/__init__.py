"""The delta-rs workloads for wheels from PyPI. They mirror the Rust harness."""
