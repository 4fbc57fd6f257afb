#!/usr/bin/python3
"""Type-checks the Rust harness against real delta-rs, at each commit where one of its probes turns.

Usage: api_changes.py CLONE. It starts with the oldest release that the harness supports.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from measuring import BENCHCTL, ROOT, Targets

OLDEST = "rust-v0.29.0"
PROFILE = """
name: delta-rs-checked
extends: delta-rs
build: >-
  PYTHONPATH="$BENCH_FILES" /usr/bin/python3 -B -c 'import cargo_steps as steps;
  steps.prepare_offline_build(); steps.cargo("check", "--frozen", cwd=steps.PROJECT)'
harness: >-
  echo '{"suite": "api", "case": "compiles"}'; :
"""


def turning_points(clone: str) -> list[str]:
    probes = re.findall(
        r'"(\w+)",\s+"(pub [^"]+)"', (ROOT / "harness/rust/build.rs").read_text(encoding="utf-8")
    )
    log = ["git", "-C", clone, "log", "--reverse", "--format=%h", f"{OLDEST}..HEAD"]
    turning = {
        commit
        for folder, text in probes
        for commit in subprocess.check_output(
            [*log, f"-S{text}", "--", f"crates/core/src/{folder}"], text=True
        ).split()
    }
    if not turning:
        sys.exit(f"No probe of harness/rust/build.rs turns in {clone}. Is its history complete?")
    history = subprocess.check_output(log, text=True).split()
    return [OLDEST, *(commit for commit in history if commit in turning)]


def main() -> None:
    (clone,) = sys.argv[1:]
    targets = Targets()
    with tempfile.TemporaryDirectory() as temporary:
        profile = Path(temporary, "profile.yaml")
        profile.write_text(PROFILE)
        environment = {"DELTA_BENCH_HOME": temporary, **os.environ}
        for commit in turning_points(clone):
            command = [
                str(BENCHCTL),
                "list",
                "--ref",
                commit,
                f"--project={profile}",
                f"--repo={clone}",
            ]
            done = subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=False)
            targets.holds(f"the harness compiles against {commit}", done.returncode == 0)
    targets.exit()


if __name__ == "__main__":
    main()
