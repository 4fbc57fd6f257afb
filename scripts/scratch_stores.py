"""Throw-away object stores on loopback: MinIO from conda-forge, and Azurite from npm."""

import os
import secrets
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import conda_tools

AZURITE = "azurite@3.35.0"


@dataclass
class Server:
    port: int
    user: str
    secret: str


def azurite_program() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "delta-bench-dev"
    prefix = cache / AZURITE
    if not (prefix / "complete").exists():
        install = ["npm", "install", "--loglevel=error", "--ignore-scripts", f"--prefix={prefix}"]
        subprocess.run([*install, AZURITE], check=True, stdout=subprocess.DEVNULL)
        (prefix / "complete").touch()
    return prefix / "node_modules/.bin/azurite-blob"


def new_server(user: str) -> Server:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return Server(probe.getsockname()[1], user, secrets.token_hex(16))


@contextmanager
def serving(
    server: Server, command: list[str | Path], variables: dict[str, str]
) -> Iterator[Server]:
    """In a folder of its own, and with none of this machine's variables, which may hold keys."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PATH": os.environ["PATH"], "HOME": folder, **variables}
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        try:
            while True:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", server.port)) == 0:
                        break
                if process.poll() is not None:
                    raise RuntimeError(f"{command[0]} did not start")
                time.sleep(0.05)
            yield server
        finally:
            process.kill()
            process.wait()


@contextmanager
def minio() -> Iterator[Server]:
    server = new_server("bench-user")
    variables = {"MINIO_ROOT_USER": server.user, "MINIO_ROOT_PASSWORD": server.secret}
    variables |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
    flags = ["--quiet", f"--address=127.0.0.1:{server.port}"]
    with serving(server, [conda_tools.bin_folder() / "minio", "server", *flags, "data"], variables):
        yield server


@contextmanager
def azurite() -> Iterator[Server]:
    server = new_server("benchaccount")
    flags = ["--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck", "--silent"]
    flags += ["--blobHost", "127.0.0.1", "--blobPort", str(server.port)]
    accounts = {"AZURITE_ACCOUNTS": f"{server.user}:{server.secret}"}
    with serving(server, [azurite_program(), *flags], accounts):
        yield server
