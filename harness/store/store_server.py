"""The S3 server of a job that has a latency and no store. It is MinIO, as conda-forge builds it.

`fetch` puts it into $BENCH_DEPS. `serve` prints its address once it answers, and nothing more.
"""

import asyncio
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import closing
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path

# It has conditional puts, without which delta-rs can't commit safely.
SERVER = "minio-server=2025.01.20.14.49.07"
CONDA_CLIENT = "py-rattler==0.30.0"
BUCKET = "tables"
PROGRAM = Path(os.environ["BENCH_DEPS"], "minio")


async def install(work: Path) -> None:
    import rattler

    gateway = rattler.Gateway(cache_dir=work / "index")
    machine = rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [SERVER], gateway, virtual_packages=machine)
    await rattler.install(records, work / "prefix", cache_dir=work / "cache", show_progress=False)


def fetch() -> None:
    work = PROGRAM.with_name("work")
    pip = [sys.executable, "-m", "pip", "install", "--quiet", "--only-binary=:all:"]
    pip += ["--no-cache-dir", "--root-user-action=ignore", f"--target={work}", CONDA_CLIENT]
    if subprocess.run(pip, check=False).returncode != 0:
        sys.exit(f"pip could not install {CONDA_CLIENT}, which fetches the server.")
    sys.path.append(str(work))
    try:
        asyncio.run(install(work))
    except Exception as error:  # Its errors have no common base.
        sys.exit(f"{error}\nconda-forge is out of reach. Allow it, or pass a --storage-backend.")
    shutil.copy(work / "prefix/bin/minio", PROGRAM)
    shutil.rmtree(work)


def answers(port: int) -> bool:
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        try:
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status == HTTPStatus.OK
        except ConnectionError:
            return False


def serve() -> None:
    Path("data", BUCKET).mkdir(parents=True)
    variables = {
        "HOME": os.getcwd(),
        "MINIO_ROOT_USER": os.environ["AWS_ACCESS_KEY_ID"],
        "MINIO_ROOT_PASSWORD": os.environ["AWS_SECRET_ACCESS_KEY"],
        "MINIO_BROWSER": "off",
        "MINIO_UPDATE": "off",
    }
    with socket.create_server(("127.0.0.1", 0)) as unused:
        port = unused.getsockname()[1]
    command = [str(PROGRAM), "server", "--quiet", f"--address=127.0.0.1:{port}", "data"]
    with open("log", "wb") as log:
        server = subprocess.Popen(command, env=variables, stdout=log, stderr=log)
    while not answers(port):
        if server.poll() is not None:
            sys.exit(Path("log").read_text(errors="replace"))
        time.sleep(0.05)
    print(f"http://127.0.0.1:{port}", flush=True)
    server.wait()


if __name__ == "__main__":
    {"fetch": fetch, "serve": serve}[sys.argv[1]]()
