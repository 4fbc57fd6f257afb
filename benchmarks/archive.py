#!/usr/bin/python3
"""Archives millions of results on a real controller, and times its reads (docs/benchmarks.md)."""

import argparse
import json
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
PAGES = {
    "the page /": ["/"] * len(CASES),
    "the page of a job": [f"/jobs/{1 + 131 * n}" for n in range(len(CASES))],
    "the page of a case": [f"/history?case={case}" for case in CASES],
    "the page /storage": ["/storage"] * len(CASES),
}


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

    def __enter__(self) -> "Site":
        command = [f"{PROGRAMS}/bench-controller", f"--config={self.folder}/controller.yaml"]
        self.controller = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        self.benchctl("queue")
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


def export(site: Site, results: int, targets: Targets) -> None:
    """Meanwhile, it asks for what needs the queue and the database, as a lease does."""
    waits, start, exported = [], time.monotonic(), None
    with ThreadPoolExecutor() as pool:
        running = pool.submit(site.benchctl, "archive", "run", "--all")
        while not running.done():
            waits.append(milliseconds(partial(site.get, "/api/queue")))
            if not exported and b'archive_results{state="hot"} 0\n' in site.get("/metrics"):
                exported = time.monotonic() - start if time.monotonic() - start > 1 else None
            time.sleep(0.1)
    running.result()
    whole = time.monotonic() - start
    rate = results / (exported or whole)
    targets.holds(f"exported and validated: {rate:,.0f} a second (target: 100,000)", rate >= 1e5)
    print(f"       with compaction: {results / whole:,.0f} a second")
    print(
        f"       the queue meanwhile: {statistics.median(waits):.1f} ms, at most {max(waits):.0f}"
    )


def lists(site: Site) -> dict[str, list[str]]:
    def whole_series(case: str) -> str:
        history = f"/api/history?case={case}"
        series = json.loads(site.get(history + "&limit=1"))["lines"][0]["series"]["id"]
        return f"{history}&series={series}&limit=5000"

    runs = [f"/api/runs?before={100 * n}" for n in range(1, len(CASES) + 1)]
    return {"a series": list(map(whole_series, CASES)), "a page of runs": runs}


def time_reads(site: Site, reads: dict[str, list[str]], limit: float, targets: Targets) -> None:
    for what, paths in reads.items():
        times = [milliseconds(partial(site.get, path)) for path in paths]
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
            targets.at_most("on disk, with the database", size, 50, "bytes a result")
            time_reads(site, lists(site), 100, targets)
            time_reads(site, PAGES, 200, targets)
            findings = site.benchctl("archive", "audit")
            targets.holds("the audit finds each result once", findings["results"] == results)
            peak = peak_bytes(site.controller.pid) / 1e9
            targets.at_most("the controller's peak memory", peak, 1.5, "GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--imports", type=int, nargs="*", default=[1_000_000, 10_000_000])
    parser.add_argument("--comparisons", type=int, nargs="*", default=[200_000])
    sizes = vars(parser.parse_args())
    subprocess.run([ROOT / "scripts/build", "tests"], check=True, stdout=subprocess.DEVNULL)
    targets = Targets()
    for kind, counts in sizes.items():
        for results in counts:
            measure(kind, results, targets)
    targets.exit()


if __name__ == "__main__":
    main()
