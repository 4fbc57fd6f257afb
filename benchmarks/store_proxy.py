#!/usr/bin/python3
"""What the agent's proxy adds to a request: the same GETs, from a sandbox and from outside it."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread
from urllib.parse import urlsplit

REQUESTS = 2000
BODY = bytes(16_000)


class Store(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self) -> None:
        self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n" % len(BODY) + BODY)


def median_milliseconds(address: str, url: str) -> float:
    connection, times = HTTPConnection(address), []
    for _ in range(REQUESTS):
        start = time.perf_counter()
        connection.request("GET", url)
        body = connection.getresponse().read()
        times.append(time.perf_counter() - start)
        if body != BODY:  # A refusal would be quick too.
            sys.exit(f"{url} answered {body[:200]!r}")
    return statistics.median(times) * 1e3


def harness(verb: str) -> None:
    if verb == "list":
        print(json.dumps({"suite": "proxy", "case": "get"}))
    for _ in sys.stdin if verb == "run" else ():
        options = dict(line.split("=") for line in os.environ["BENCH_STORAGE_OPTIONS"].split())
        proxy = urlsplit(os.environ["http_proxy"]).netloc
        elapsed = median_milliseconds(proxy, options["endpoint"] + "/b/file")
        print(json.dumps({"elapsed_ms": elapsed}), flush=True)


def main() -> None:
    from measuring import BENCHCTL, Targets, git  # The sandbox has only this file.

    with (
        ThreadingHTTPServer(("127.0.0.1", 0), Store) as store,
        tempfile.TemporaryDirectory() as top,
    ):
        Thread(target=store.serve_forever, daemon=True).start()
        address, folder = f"127.0.0.1:{store.server_port}", Path(top)
        git(folder, "init", "--quiet", "--initial-branch=main")
        (folder / "harness.py").write_bytes(Path(__file__).read_bytes())
        git(folder, "add", ".")
        git(folder, "commit", "--quiet", "--message=Add the harness")
        profile = {"name": "proxy", "repository": ".", "build": 'cp harness.py "$BENCH_OUT"'}
        profile["harness"] = 'python3 "$BENCH_OUT/harness.py"'
        (folder / "profile.yaml").write_text(json.dumps(profile))
        options = f"table_root=s3://b endpoint=http://{address} region=x"
        options += " access_key_id=x secret_access_key=x"
        variables = {
            "DELTA_BENCH_HOME": f"{top}/home",
            "BENCH_STORAGE_OPTIONS": options.replace(" ", "\n"),
        }
        command = [
            str(BENCHCTL),
            "run",
            "--project=profile.yaml",
            "--storage-backend=s3",
            "--format=json",
        ]
        report = json.loads(
            subprocess.check_output(command, cwd=top, env={**os.environ, **variables})
        )
        direct = median_milliseconds(address, "/b/file")
    targets = Targets()
    targets.at_most("added to a GET of 16 kB", report["cases"][0]["time"]["base"] - direct, 1, "ms")
    targets.exit()


if __name__ == "__main__":
    harness(sys.argv[1]) if sys.argv[1:] else main()
