"""A throw-away PostgreSQL server, from Debian's package, on a Unix socket alone.

As a program, it runs its arguments with the server's URL in SCRATCH_POSTGRESQL.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

NOBODY = 65534


class Server:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.url = f"postgresql://bench@/postgres?host={folder}"
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin/initdb")).parent
        self.is_running = False

    def run(self, program: str, *arguments: str) -> None:
        command = [str(self.programs / program), "-D", str(self.folder / "data"), *arguments]
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root.
            command = [
                "setpriv",
                f"--reuid={NOBODY}",
                f"--regid={NOBODY}",
                "--clear-groups",
                *command,
            ]
        subprocess.run(command, check=True, cwd=self.folder, stdout=subprocess.DEVNULL)

    def start(self) -> None:
        options = f"-c listen_addresses= -k {self.folder}"
        self.run("pg_ctl", "start", "--wait", "--log=server.log", f"--options={options}")
        self.is_running = True

    def crash(self) -> None:
        self.run("pg_ctl", "stop", "--wait", "--mode=immediate")
        self.is_running = False


@contextmanager
def scratch_server() -> Iterator[Server]:
    with tempfile.TemporaryDirectory(prefix="postgresql-", dir="/tmp") as folder:
        if os.geteuid() == 0:
            shutil.chown(folder, NOBODY, NOBODY)
        os.chmod(folder, 0o711)  # For a controller in a user namespace.
        server = Server(Path(folder))
        server.run(
            "initdb",
            "--no-sync",
            "--auth=trust",
            "--username=bench",
            "--encoding=UTF8",
            "--no-locale",
        )
        server.start()
        try:
            yield server
        finally:
            if server.is_running:
                server.crash()


if __name__ == "__main__":
    with scratch_server() as scratch:
        sys.exit(
            subprocess.call(sys.argv[1:], env={**os.environ, "SCRATCH_POSTGRESQL": scratch.url})
        )
