#!/usr/bin/python3
"""What it costs to build delta-rs as its wheels are built, and what that does to the cases.

Usage: published_build.py CLONE [FLAG...], where the flags are such as --case or --budget.

The report's base is the clone's HEAD as it is usually built here, and its candidate is the same
commit as published.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import BENCHCTL, compare, profile_of_builds


def main() -> None:
    clone, *flags = sys.argv[1:]
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(os.environ.setdefault("DELTA_BENCH_HOME", temporary))
        builds = []
        for project in ("delta-rs", "delta-rs-published"):
            once = [f"--project={project}", "--case=metadata_table_load", "--max-pairs=1"]
            build = compare(home, "HEAD", "HEAD", "--repo", clone, *once).report["base"]["build"]
            took = "was cached" if build["cached"] else f"took {build['seconds']:.0f} s"
            print(f"The build of {project} {took}.", flush=True)
            builds.append(build)
        profile = profile_of_builds(Path(temporary), home, *builds)
        command = [str(BENCHCTL), "compare", "base", "candidate", f"--project={profile}", *flags]
        sys.exit(subprocess.call(command))


if __name__ == "__main__":
    main()
