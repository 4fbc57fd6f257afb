#!/usr/bin/python3
"""Counts false alarms between builds of real delta-rs that differ only in code that never runs.

Usage: code_layout.py CLONE [FLAG...], where the flags are for `benchctl compare`, such as --case.

One build compiles the harness, and links it 11 times. Each link has functions that nothing calls,
of random sizes and between the crates, so all that follows them lies elsewhere in memory.
"""

import os
import random
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

PAIRS = 10
PROFILE = """
name: delta-rs
extends: delta-rs
files: files
build: /usr/bin/python3 -B "$BENCH_FILES/code_layout.py" --build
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


def build() -> None:
    """The profile's `build`, in the sandbox."""
    import cargo_cache
    import cargo_steps

    cargo_steps.prepare_offline_build()
    flags = ["--frozen", "--release", "--", "-Csave-temps", "--print=link-args"]
    command = shlex.split(cargo_cache.cargo("rustc", *flags, cwd=cargo_steps.PROJECT))
    for seed in range(PAIRS + 1):
        link_with_dead_code(command, seed, Path(os.environ["BENCH_OUT"], f"linked-{seed}"))


def main() -> None:
    from measuring import ROOT, Targets, compare, compared_cases

    clone, *flags = sys.argv[1:]
    with tempfile.TemporaryDirectory() as temporary:
        files = shutil.copytree(ROOT / "harness/rust", Path(temporary, "files"))
        shutil.copy(__file__, files)
        profile = Path(temporary, "profile.yaml")
        profile.write_text(PROFILE.replace("{root}", str(ROOT)))
        home = Path(os.environ.get("DELTA_BENCH_HOME", temporary))
        alarms = unsettled = 0
        for pair in range(PAIRS):
            sides = [f"--base-env=LINK={pair}", f"--candidate-env=LINK={pair + 1}"]
            report = compare(
                home, "HEAD", "HEAD", "--project", profile, "--repo", clone, *sides, *flags
            ).report
            verdicts = [
                case[measure]["verdict"]
                for case in compared_cases(report)
                for measure in ("time", "memory")
            ]
            alarms += "worse" in verdicts or "better" in verdicts
            unsettled += verdicts.count("inconclusive")
            times = (
                f"{case['time']['ratio'] - 1:+.1%} {case['time']['verdict']}"
                for case in report["cases"]
            )
            print(f"       links {pair} and {pair + 1}: {', '.join(times)}", flush=True)
    targets = Targets()
    targets.holds(f"{alarms} of {PAIRS} reports have a false alarm (target: none)", alarms == 0)
    # A run that is too short for any verdict has no false alarm either.
    targets.holds(f"{unsettled} measures are inconclusive (target: none)", unsettled == 0)
    targets.exit()


if __name__ == "__main__":
    build() if sys.argv[1:] == ["--build"] else main()
