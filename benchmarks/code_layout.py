#!/usr/bin/python3
"""Compares builds of real delta-rs that differ only in code that never runs.

Flags that this script does not know, such as --case, go to `benchctl compare`.

One build compiles the harness, and links it again for each run. Each link has functions that
nothing calls, of random sizes and between the crates, so all that follows them lies elsewhere.
"""

import argparse
import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PROFILE = """
name: delta-rs
extends: delta-rs
files: files
build: /usr/bin/python3 -B "$BENCH_FILES/code_layout.py" --build {runs}
harness: '"$BENCH_OUT/linked-${LINK:-0}"'
catalog: {root}/harness/cases.jsonl
"""


def link_with_dead_code(command: list[str], seed: int, program: Path) -> None:
    """`command` is rustc's own, with its variables."""
    chance = random.Random(seed)
    words = []
    for number, word in enumerate(command):
        if word.endswith((".o", ".rlib")) and chance.random() < 0.3:
            name = f"unused_{number}"
            source = (
                f".text\n.globl {name}\n{name}: .skip {chance.randrange(16, 8192)}, 0x90\nret\n"
            )
            subprocess.run(
                ["as", "--noexecstack", "-o", f"{program}.{name}.o"],
                input=source,
                text=True,
                check=True,
            )
            words += [f"{program}.{name}.o", f"-Wl,--undefined={name}"]
        words.append(word)
    words[words.index("-o") + 1] = str(program)
    subprocess.run(["env", *words], check=True)
    for file in program.parent.glob(f"{program.name}.*.o"):
        file.unlink()


def build(runs: int) -> None:
    """The profile's `build`, in the sandbox."""
    import cargo_cache
    import cargo_steps

    cargo_steps.prepare_offline_build()
    flags = ["--frozen", "--release", "--", "-Csave-temps", "--print=link-args"]
    command = shlex.split(cargo_cache.cargo("rustc", *flags, cwd=cargo_steps.PROJECT))
    for seed in range(runs + 1):
        link_with_dead_code(command, seed, Path(os.environ["BENCH_OUT"], f"linked-{seed}"))


def main() -> None:
    from measuring import ROOT, Targets, compare

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clone")
    parser.add_argument("--runs", type=int, default=10)
    wanted, flags = parser.parse_known_args()
    reports = []
    with tempfile.TemporaryDirectory() as temporary:
        files = shutil.copytree(ROOT / "harness/rust", Path(temporary, "files"))
        shutil.copy(__file__, files)
        profile = Path(temporary, "profile.yaml")
        profile.write_text(PROFILE.replace("{root}", str(ROOT)).replace("{runs}", str(wanted.runs)))
        home = Path(os.environ.get("DELTA_BENCH_HOME", temporary))
        for run in range(wanted.runs):
            sides = [f"--base-env=LINK={run}", f"--candidate-env=LINK={run + 1}"]
            report = compare(
                home, "HEAD", "HEAD", "--project", profile, "--repo", wanted.clone, *sides, *flags
            ).report
            print(f"       {report['measuring']['seconds']:.0f} s: {report['summary']}", flush=True)
            reports.append(report)
    alarms = sum(
        any(
            case.get(measure, {}).get("verdict") in ("worse", "better")
            for case in report["cases"]
            for measure in ("time", "memory")
        )
        for report in reports
    )
    targets = Targets()
    targets.holds(
        f"{alarms} of {wanted.runs} reports have a false alarm (target: none)", alarms == 0
    )
    targets.clearing(reports)
    targets.exit()


if __name__ == "__main__":
    build(int(sys.argv[2])) if sys.argv[1:2] == ["--build"] else main()
