"""This machine, with changes that nobody else sees and that go with the test.

It has its own processes and mounts, a layer over /usr, /etc and /var, and no checkout. dpkg and
sshd need real users, so it takes root, or sudo. Its systemctl is a fake.
"""

import os
import subprocess
from pathlib import Path

from scratch_ports import free_port
from toy_project import ROOT, wait_until

SUDO = [] if os.geteuid() == 0 else ["sudo", "--preserve-env"]
BOOT = r"""
set -eu
mount -t tmpfs tmpfs "$0"
cd "$0"
cp --dereference /etc/resolv.conf /etc/hosts "$1/tests/fakes/systemctl" .
# The test's own folder may be there, and both must see the same files in it.
mount --bind --mkdir /var/tmp shared
for name in usr etc var; do
  mkdir "$0/$name" "$0/$name.work"
  mount -t overlay -o "lowerdir=/$name,upperdir=$0/$name,workdir=$0/$name.work" overlay "/$name"
done
mount --bind --no-canonicalize shared /var/tmp
mount -t tmpfs tmpfs /run
mount -t tmpfs tmpfs "$1"
cp --remove-destination resolv.conf hosts /etc
cp systemctl /usr/local/bin
mkdir -p /run/sshd /run/fake-units/delta-bench-agent.service
echo inactive >/run/fake-units/delta-bench-agent.service/active
echo
read -r _
"""


def make_key(file):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", file], check=True)
    return file.with_suffix(".pub").read_text()


class ScratchMachine:
    def __init__(self, folder):
        self.folder = folder
        (folder / "layers").mkdir(parents=True)
        unshare = ["unshare", "--mount", "--pid", "--fork", "--mount-proc"]
        command = [*SUDO, *unshare, "sh", "-c", BOOT, folder / "layers", ROOT]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.init = subprocess.Popen(command, cwd="/", **pipes)
        assert self.init.stdout.readline(), "the scratch machine needs root, or sudo"
        pid = self.init.pid
        while children := Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            pid = children[0]
        self.within = [*SUDO, "nsenter", f"--target={pid}", "--mount", "--pid"]

    def shut_down(self):
        self.init.communicate(timeout=60)

    def run(self, script, *arguments):
        command = [*self.within, "sh", "-ec", script, "sh", *arguments]
        done = subprocess.run(command, capture_output=True, text=True, timeout=600, check=False)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def start_sshd(self, name):
        """Gives its address. root gets in with `identity`, and `known_hosts` has the host's key."""
        self.identity = self.folder / "identity"
        self.known_hosts = self.folder / "known_hosts"
        if not self.identity.exists():
            make_key(self.identity)
        port = free_port()
        with self.known_hosts.open("a") as known:
            known.write(f"[127.0.0.1]:{port} {make_key(self.folder / name)}")
        settings = {
            "ListenAddress": f"127.0.0.1:{port}",
            "HostKey": self.folder / name,
            "AuthorizedKeysFile": self.identity.with_suffix(".pub"),
            "StrictModes": "no",
            "LogLevel": "DEBUG1",
        }
        unpack = [ROOT / "scripts/unpacked-package", "openssh-server"]
        sshd = subprocess.check_output(unpack, text=True).strip() + "/usr/sbin/sshd"
        self.run(
            """getent passwd sshd || useradd --system sshd
            usermod --password '*' --shell /bin/sh root
            "$@" """,
            *[sshd, "-f/dev/null", f"-E/run/{name}.log"],
            *[f"-o{key}={value}" for key, value in settings.items()],
        )
        wait_until(lambda: "Server listening" in self.run(f"cat /run/{name}.log"))
        return f"root@127.0.0.1:{port}"
