#!/usr/bin/python3
"""One job on four runners, beside the same job on one.

The cases sleep, so that four agents can share this machine without slowing each other.
"""

import json
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from measuring import BENCHCTL, ROOT, Targets, compared_cases, free_port, git

CASES = 16
RUNNERS = 4
CASE = "sleep 0.1; answer 100"


def make_project(folder: Path) -> None:
    repository = folder / "repo"
    (repository / "cases/sleep").mkdir(parents=True)
    for number in range(CASES):
        (repository / f"cases/sleep/case_{number}").write_text(CASE)
    git(repository, "init", "--quiet", "--initial-branch=main")
    for change in ("base", "candidate"):
        (repository / "note").write_text(change)
        git(repository, "add", "--all")
        git(repository, "commit", "--quiet", f"--message={change}")
    profile = {
        "name": "sleep",
        "repository": "repo",
        "files": str(ROOT / "tests/toy"),
        "build": 'cp -r . "$BENCH_OUT"',
        "harness": '"$BENCH_FILES/harness"',
    }
    (folder / "sleep.yaml").write_text(json.dumps(profile))


def main() -> None:
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as services:
        folder = Path(temporary)
        environment = {**os.environ, "DELTA_BENCH_HOME": str(folder / "home")}

        def run(*arguments: str) -> str:
            return subprocess.check_output(
                [BENCHCTL, *arguments], cwd=folder, env=environment, text=True
            )

        def serve(program: Path, config: Path, settings: str) -> None:
            config.write_text(config.read_text() + settings)
            service = subprocess.Popen([program, "--config", config], stderr=subprocess.DEVNULL)
            services.enter_context(service)
            services.callback(service.terminate)

        def seconds_on(runners: int) -> float:
            flags = ["--project=sleep", f"--runners={runners}", "--format=json"]
            start = time.monotonic()
            report = json.loads(run("compare", "main~", "main", *flags))
            seconds = time.monotonic() - start
            if len(compared_cases(report)) != CASES or len(report.get("parts", [0])) != runners:
                raise SystemExit(f"The job did not run {CASES} cases on {runners} runners.")
            return seconds

        make_project(folder)
        run("init", "site", *(f"--{kind}=127.0.0.1:{free_port()}" for kind in ("grpc", "http")))
        environment["DELTA_BENCH_CONFIG"] = str(folder / "site/operator.yaml")
        programs = ROOT / "build/bin"
        serve(
            programs / "bench-controller",
            folder / "site/controller.yaml",
            "projects: [../sleep.yaml]\n",
        )
        for name in (f"r{number}" for number in range(RUNNERS)):
            run("runner", "add", name, "--out", name)
            settings = f"machine_lock: {folder / name}.lock\nmin_free_disk_gb: 0.1\n"
            serve(programs / "bench-agent", folder / name / "agent.yaml", settings)

        one, several = seconds_on(1), seconds_on(RUNNERS)

    print(f"       one runner: {one:.0f} s; {RUNNERS} runners: {several:.0f} s")
    targets = Targets()
    targets.at_most(f"{RUNNERS} runners", 100 * several / one, 33.3, "% of one's time")
    targets.exit()


if __name__ == "__main__":
    main()
