"""The harness that Delta Bench and the best-of-5 rule run."""

import os
import runpy
from pathlib import Path

from planted import plant

plant(Path(os.environ["BENCH_OUT"]))
runpy.run_module("delta_harness", run_name="__main__")
