"""Puts tpcgen-cli beside a harness, which needs it for the data of the suite `tpcds`."""

import os
import shutil
import sys
import zipfile
from pathlib import Path

from wheel_files import download

# Another version may write other rows.
REQUIREMENT = "tpcgen-cli==4.0.0"


def fetch() -> None:
    """All other suites work without it, so a machine that has no Python index can go on."""
    kept = Path(os.environ["BENCH_CACHE"], REQUIREMENT)
    # A cancelled fetch may have left half a file, which pip would take for the whole.
    if not any(map(zipfile.is_zipfile, kept.glob("*.whl"))):
        shutil.rmtree(kept, ignore_errors=True)
        if not download(kept, "--no-cache-dir", "--retries=1", REQUIREMENT):
            print(f"pip could not download {REQUIREMENT}, so tpcds can't run", file=sys.stderr)
            return
    shutil.copytree(kept, Path(os.environ["BENCH_DEPS"], "tpcgen"))


def install() -> None:
    for wheel in Path(os.environ["BENCH_DEPS"]).glob("tpcgen/*.whl"):
        with zipfile.ZipFile(wheel) as files:
            (name,) = (name for name in files.namelist() if name.endswith("/scripts/tpcgen-cli"))
            program = Path(os.environ["BENCH_OUT"], "tpcgen-cli")
            program.write_bytes(files.read(name))
            program.chmod(0o755)
