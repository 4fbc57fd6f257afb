#!/usr/bin/python3
"""Archives millions of results on a real controller, and times its reads (docs/benchmarks.md)."""

import argparse
import json
import re
import statistics
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from measuring import ROOT, Targets, free_port, peak_bytes

PROGRAMS = ROOT / "build/bin"
# Each read is of another case or job.
CASES = [f"merge_upsert_variant_{n:02}" for n in range(15)]
# Half of BenchDB's times. Each page has 200 ms.
MILLISECONDS = {"a series": 165, "a page of runs": 85}


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state = folder / "state"
        self.http = f"127.0.0.1:{free_port()}"
        addresses = [f"--grpc=127.0.0.1:{free_port()}", f"--http={self.http}"]
        made = subprocess.check_output([PROGRAMS / "benchctl", "init", folder, *addresses])
        self.token = made.decode().split()[-1]
        self.state.mkdir(exist_ok=True)

    def seed(self, kind: str, results: int) -> None:
        subprocess.run(
            [PROGRAMS / "archive-seeder", self.state / "bench.db", kind, str(results)], check=True
        )

    def start(self) -> None:
        command = [f"{PROGRAMS}/bench-controller", f"--config={self.folder}/controller.yaml"]
        self.controller = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        self.benchctl("queue")
        while not re.search(rb"volume_bytes [1-9]", self.get("/metrics")):
            time.sleep(0.1)  # Until then, its gauges are 0.

    def __enter__(self) -> "Site":
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.controller.terminate()
        self.controller.wait()

    def benchctl(self, *arguments: str) -> dict[str, Any]:
        flags = [f"--config={self.folder}/operator.yaml", "--format=json"]
        return dict(
            json.loads(subprocess.check_output([PROGRAMS / "benchctl", *arguments, *flags]))
        )

    def get(self, path: str) -> bytes:
        opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        opener.addheaders = [("Authorization", f"Bearer {self.token}")]
        with opener.open(f"http://{self.http}{path}") as reply:
            return bytes(reply.read())

    def bytes_on_disk(self) -> int:
        return sum(file.stat().st_size for file in self.state.rglob("*") if file.is_file())


def milliseconds(work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    return (time.monotonic() - start) * 1e3


def hot_results(site: Site) -> float:
    gauge = re.search(rb'archive_results\{state="hot"\} (\S+)', site.get("/metrics"))
    return float(gauge[1]) if gauge else 0


def export(site: Site, results: int, targets: Targets) -> None:
    """Kills the controller half-way. Meanwhile it asks for the queue, as a lease needs that too."""
    waits, start, exported, was_killed = [], time.monotonic(), None, False
    with ThreadPoolExecutor() as pool:
        running = pool.submit(site.benchctl, "archive", "run", "--all")
        while not running.done():
            waits.append(milliseconds(partial(site.get, "/api/queue")))
            hot = hot_results(site)
            if not was_killed and 0 < hot <= results / 2:
                site.controller.kill()
                site.controller.wait()
                site.start()  # benchctl asks again by itself.
                was_killed = True
            elif was_killed and not exported and hot == 0:
                exported = time.monotonic() - start
            time.sleep(0.1)
    running.result()
    whole = time.monotonic() - start
    rate = results / (exported or whole)
    targets.holds("the controller got a SIGKILL half-way", was_killed)
    targets.holds(f"exported and validated: {rate:,.0f} a second (target: 59,000)", rate >= 59e3)
    print(f"       with compaction: {results / whole:,.0f} a second")
    print(
        f"       the queue meanwhile: {statistics.median(waits):.1f} ms, at most {max(waits):.0f}"
    )


def lists(site: Site, jobs: int) -> dict[str, list[str]]:
    def whole_series(case: str) -> str:
        history = f"/api/history?case={case}"
        series = json.loads(site.get(history + "&limit=1"))["lines"][0]["series"]["id"]
        return f"{history}&series={series}"

    series = list(map(whole_series, CASES))
    spread = [1 + jobs * n // len(CASES) for n in range(len(CASES))]
    return {
        "a series": [f"{path}&limit=5000" for path in series],
        "a page of runs": [f"/api/runs?before={job + 100}" for job in spread],
        "the page /": ["/"] * len(CASES),
        "a search for a commit": [f"/?q={n:02}ab" for n in range(len(CASES))],
        "the page of a job": [f"/jobs/{job}" for job in spread],
        "the page /history": ["/history"] * len(CASES),
        "the page of a case": [f"/history?case={case}" for case in CASES],
        "the page of a series": [path.removeprefix("/api") for path in series],
        "the page /storage": ["/storage"] * len(CASES),
    }


def time_reads(site: Site, reads: dict[str, list[str]], targets: Targets) -> None:
    for what, paths in reads.items():
        times = [milliseconds(partial(site.get, path)) for path in paths]
        limit = MILLISECONDS.get(what, 200)
        targets.at_most(
            f"{what} (worst {max(times):.0f}), median", statistics.median(times), limit, "ms"
        )


def measure(kind: str, results: int, targets: Targets) -> None:
    print(f"{results:,} results, of {kind}", flush=True)
    with tempfile.TemporaryDirectory(dir="/var/tmp") as folder:
        site = Site(Path(folder) / "site")
        site.seed(kind, results)
        with site:
            export(site, results, targets)
            size = site.bytes_on_disk() / results
            targets.at_most("on disk, with the database", size, 61, "bytes a result")
            time_reads(site, lists(site, results // 100), targets)
            findings = site.benchctl("archive", "audit")
            targets.holds("the audit finds each result once", findings["results"] == results)
            peak = peak_bytes(site.controller.pid) / 1e9
            print(f"       the controller's peak memory: {peak:.2f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--imports", type=int, nargs="*", default=[100_000_000])
    parser.add_argument("--comparisons", type=int, nargs="*", default=[400_000])
    sizes = vars(parser.parse_args())
    subprocess.run([ROOT / "scripts/build", "tests"], check=True, stdout=subprocess.DEVNULL)
    targets = Targets()
    for kind, counts in sizes.items():
        for results in counts:
            measure(kind, results, targets)
    targets.exit()


if __name__ == "__main__":
    main()
