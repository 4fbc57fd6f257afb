#!/usr/bin/python3
"""Times a burst of 1,000 signed deliveries, each a new command that is stored before the answer.

The database is SQLite, unless DELTA_BENCH_DATABASE names another. GitHub's API is down throughout,
which a delivery does not notice.
"""

import asyncio
import hmac
import json
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from measuring import BENCHCTL, ROOT, Targets, free_port

DELIVERIES = 1000
SECRET = b"secret"


def delivery(comment: int) -> bytes:
    payload = {
        "action": "created",
        "repository": {"full_name": "example/toy"},
        "issue": {"number": 1 + comment % 50, "pull_request": {}},
        "comment": {"id": comment, "body": "run benchmark", "user": {"login": "maintainer"}},
        # A real one has about 250 fields, and 12 KB.
        **{f"field_{n}": f"https://example.org/some/url/{n}" for n in range(250)},
    }
    body = json.dumps(payload).encode()
    head = (
        "POST /github/webhook HTTP/1.1\r\nX-GitHub-Event: issue_comment\r\n"
        f"X-Hub-Signature-256: sha256={hmac.new(SECRET, body, 'sha256').hexdigest()}\r\n"
        f"Content-Type: application/json\r\nContent-Length: {len(body)}\r\n\r\n"
    )
    return head.encode() + body


async def send(port: int, requests: Iterator[bytes], milliseconds: list[float]) -> None:
    for request in requests:
        start = time.monotonic()
        reader, writer = await asyncio.open_connection("127.0.0.1", port)
        writer.write(request)
        answer = await reader.read()
        milliseconds.append(1000 * (time.monotonic() - start))
        writer.close()
        if not answer.startswith(b"HTTP/1.1 202"):
            raise SystemExit(f"a delivery was not stored: {answer!r}")


async def burst(port: int, senders: int) -> tuple[float, float]:
    """Gives the 99th percentile in milliseconds, and the seconds in all."""
    requests = iter([delivery(senders * DELIVERIES + n) for n in range(DELIVERIES)])
    milliseconds: list[float] = []
    start = time.monotonic()
    await asyncio.gather(*(send(port, requests, milliseconds) for _ in range(senders)))
    return sorted(milliseconds)[DELIVERIES * 99 // 100], time.monotonic() - start


def main() -> None:
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder, socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        site, port = Path(folder) / "site", free_port()
        addresses = [f"--grpc=127.0.0.1:{free_port()}", f"--http=127.0.0.1:{port}"]
        subprocess.run([BENCHCTL, "init", site, *addresses], check=True, stdout=subprocess.DEVNULL)
        (site / "secret").write_bytes(SECRET)
        github = {
            "api_url": f"http://127.0.0.1:{deaf.getsockname()[1]}",
            "repository": "example/toy",
            "webhook_secret_file": "secret",
            "token_file": "secret",
        }
        with (site / "controller.yaml").open("a") as config:
            config.write(f"github: {json.dumps(github)}\n")
        command = [ROOT / "build/bin/bench-controller", "--config", config.name]
        with subprocess.Popen(
            list(map(str, command)), stderr=subprocess.PIPE, text=True
        ) as controller:
            try:
                if not any("listening" in line for line in controller.stderr or []):
                    raise SystemExit("the controller did not start")
                for senders in (10, 50, 100):
                    p99, seconds = asyncio.run(burst(port, senders))
                    targets.at_most(f"{senders} at a time, in {seconds:.2f} s, p99", p99, 100, "ms")
                p99, seconds = asyncio.run(burst(port, DELIVERIES))
                print(f"       all at once, in {seconds:.2f} s, p99: {p99:.0f} ms")
            finally:
                controller.terminate()
    targets.exit()


if __name__ == "__main__":
    main()
