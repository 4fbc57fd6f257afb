"""The delta-rs workloads for wheels from PyPI. They mirror the Rust harness."""

import os
import sys

import deltalake

# A job's PYTHONPATH comes before the build.
if os.path.dirname(deltalake.__path__[0]) != os.path.dirname(__path__[0]):
    sys.exit(
        f"deltalake was loaded from {deltalake.__path__[0]}, and not from this side's build. "
        "Give PYTHONPATH a folder that has only the other packages."
    )
if tuple(map(int, deltalake.__version__.split(".")[:2])) < (0, 24):
    sys.exit(f"the Python harness needs deltalake 0.24 or later, not {deltalake.__version__}")
