"""The delta-rs workloads for wheels from PyPI. They mirror the Rust harness."""

import sys

import deltalake

if tuple(map(int, deltalake.__version__.split(".")[:2])) < (0, 24):
    sys.exit(f"the Python harness needs deltalake 0.24 or later, not {deltalake.__version__}")
