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
from pathlib import Path
from typing import Any

from measuring import ROOT, Targets, free_port

PROGRAMS = ROOT / "build/bin"
READS = 15


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.state = folder / "state"
        self.http = f"127.0.0.1:{free_port()}"
        addresses = [f"--grpc=127.0.0.1:{free_port()}", f"--http={self.http}"]
        subprocess.run(
            [PROGRAMS / "benchctl", "init", folder, *addresses], check=True, capture_output=True
        )
        self.state.mkdir(exist_ok=True)

    def seed(self, kind: str, results: int) -> None:
        subprocess.run(
            [PROGRAMS / "archive-seeder", self.state / "bench.db", kind, str(results)], check=True
        )

    def __enter__(self) -> "Site":
        command = [PROGRAMS / "bench-controller", f"--config={self.folder}/controller.yaml"]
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
        with opener.open(f"http://{self.http}{path}") as reply:
            return bytes(reply.read())

    def peak_gigabytes(self) -> float:
        status = Path(f"/proc/{self.controller.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e9

    def bytes_on_disk(self) -> int:
        return sum(file.stat().st_size for file in self.state.rglob("*") if file.is_file())


def milliseconds(work: Callable[[], object]) -> float:
    start = time.monotonic()
    work()
    return (time.monotonic() - start) * 1e3


def export(site: Site, results: int, targets: Targets) -> None:
    """Meanwhile, it asks for a page that needs the queue and the database, as a lease does."""
    waits = []
    with ThreadPoolExecutor() as pool:
        running = pool.submit(milliseconds, lambda: site.benchctl("archive", "run", "--all"))
        while not running.done():
            waits.append(milliseconds(lambda: site.get("/api/queue")))
            time.sleep(0.05)
    rate = results / running.result() * 1e3
    targets.holds(f"exported, validated and compacted: {rate:,.0f} a second (100,000)", rate >= 1e5)
    print(
        f"       the queue meanwhile: {statistics.median(waits):.1f} ms, at most {max(waits):.0f}"
    )


def time_reads(site: Site, paths: dict[str, str], limit: float, targets: Targets) -> None:
    """Each read is of another case or job: {n} in a path stands for its number."""
    for what, path in paths.items():
        times = [milliseconds(lambda url=path.format(n=n + 1): site.get(url)) for n in range(READS)]  # type: ignore[misc]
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
            history = "/api/history?case=merge_upsert_variant_{n:02}"
            lists = {
                "a series": history + "&limit=5000&series=first",
                "a page of runs": "/api/runs?before={n}00",
            }
            time_reads(site, lists, 100, targets)
            findings = site.benchctl("archive", "audit")
            targets.holds("the audit finds each result once", findings["results"] == results)
            targets.at_most("the controller's peak memory", site.peak_gigabytes(), 1.5, "GB")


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
