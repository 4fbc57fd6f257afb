#!/usr/bin/python3
"""Runs every case once on each release, and lists those that fail or lack the known answer."""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile

from measuring import BENCHCTL


def releases() -> list[str]:
    command = [sys.executable, "-m", "pip", "index", "versions", "deltalake"]
    listing = subprocess.check_output(command, text=True, stderr=subprocess.DEVNULL)
    versions = re.findall(
        r"\d+\.\d+\.\d+", listing.partition("Available versions")[2].split("\n")[0]
    )
    return versions[versions.index("0.24.0") :: -1]


def findings(version: str, suite: str) -> list[str]:
    command = [str(BENCHCTL), "run", f"pypi:{version}", suite, "--iters=1", "--format=json"]
    with tempfile.TemporaryDirectory() as folder:
        environment = {**os.environ, "DELTA_BENCH_HOME": folder}
        done = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True, check=False
        )
    if done.returncode != 0:
        return [done.stderr[-1000:]]
    cases = json.loads(done.stdout)["cases"]
    return [
        f"{case['case']}: {case['message']}"
        for case in cases
        if case["status"] in ("mismatch", "failed")
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("versions", nargs="*", help="by default, all from 0.24.0 on")
    parser.add_argument("--suite", default="all")
    wanted = parser.parse_args()
    for version in wanted.versions or releases():
        found = findings(version, wanted.suite)
        print(f"== {version}: {len(found)} findings", *found, sep="\n", flush=True)


if __name__ == "__main__":
    main()
