"""Throw-away object stores on loopback: MinIO from conda-forge, and Azurite from npm."""

import os
import secrets
import ssl
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection, HTTPSConnection
from pathlib import Path

import conda_tools
from scratch_cache import installed
from scratch_ports import free_port

AZURITE = "azurite@3.35.0"
TLS_HOST = "store.example.org"


@dataclass
class Server:
    port: int
    user: str
    secret: str
    authority: Path | None = None  # With TLS, the certificate that signed the server's.


def install_azurite(prefix: Path) -> None:
    install = ["npm", "install", "--loglevel=error", "--ignore-scripts", f"--prefix={prefix}"]
    subprocess.run([*install, AZURITE], check=True, stdout=subprocess.DEVNULL)


def new_server(user: str) -> Server:
    return Server(free_port(), user, secrets.token_hex(16))


def is_ready(server: Server) -> bool:
    """MinIO listens before it can serve, and answers 503 until then. Azurite refuses the path."""
    connection = HTTPConnection("127.0.0.1", server.port)
    if server.authority:
        trust = ssl.create_default_context(cafile=server.authority)
        connection = HTTPSConnection("127.0.0.1", server.port, context=trust)
    with closing(connection):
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


def make_certificates(folder: Path) -> Path:
    """Those that MinIO looks for, good for loopback and TLS_HOST. Gives the authority's."""
    new = ["openssl", "req", "-x509", "-nodes", "-newkey", "ec", "-pkeyopt", "group:P-256"]
    authority = ["-subj", "/CN=authority", "-keyout", "ca.key", "-out", "ca.crt"]
    authority += ["-addext", "keyUsage=keyCertSign"]
    own = ["-subj", "/CN=store", "-keyout", "private.key", "-out", "public.crt", "-CA", "ca.crt"]
    own += ["-CAkey", "ca.key", "-addext", "basicConstraints=CA:FALSE"]
    own += ["-addext", f"subjectAltName=IP:127.0.0.1,DNS:{TLS_HOST}"]
    for arguments in (authority, own):
        subprocess.run([*new, *arguments], cwd=folder, check=True, capture_output=True)
    return folder / "ca.crt"


@contextmanager
def minio(certificates: Path | None = None) -> Iterator[Server]:
    """With a folder to make certificates in, it serves TLS."""
    server = new_server("bench-user")
    variables = {"MINIO_ROOT_USER": server.user, "MINIO_ROOT_PASSWORD": server.secret}
    variables |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off"}
    flags = ["--quiet", f"--address=127.0.0.1:{server.port}"]
    if certificates:
        server.authority = make_certificates(certificates)
        flags.append(f"--certs-dir={certificates}")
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
