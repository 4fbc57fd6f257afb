"""Throw-away object stores on loopback: MinIO from conda-forge, and Azurite from npm."""

import os
import secrets
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path

import conda_tools
from scratch_cache import installed
from scratch_ports import free_port

AZURITE = "azurite@3.35.0"


@dataclass
class Server:
    port: int
    user: str
    secret: str


def install_azurite(prefix: Path) -> None:
    install = ["npm", "install", "--loglevel=error", "--ignore-scripts", f"--prefix={prefix}"]
    subprocess.run([*install, AZURITE], check=True, stdout=subprocess.DEVNULL)


def new_server(user: str) -> Server:
    return Server(free_port(), user, secrets.token_hex(16))


def is_ready(server: Server) -> bool:
    """MinIO listens before it can serve, and answers 503 until then. Azurite refuses the path."""
    with closing(HTTPConnection("127.0.0.1", server.port)) as connection:
        try:
            connection.request("GET", "/minio/health/cluster")
            return connection.getresponse().status != HTTPStatus.SERVICE_UNAVAILABLE
        except ConnectionError:
            return False


@contextmanager
def serving(
    server: Server, command: list[str | Path], variables: dict[str, str]
) -> Iterator[Server]:
    """In a folder of its own, and with none of this machine's variables, which may hold keys."""
    with tempfile.TemporaryDirectory() as folder:
        environment = {"PATH": os.environ["PATH"], "HOME": folder, **variables}
        process = subprocess.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
        try:
            while not is_ready(server):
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
    program = installed(AZURITE, install_azurite) / "node_modules/.bin/azurite-blob"
    with serving(server, [program, *flags], accounts):
        yield server
