"""Networks and disks that are a test's own, and need no root."""

import hashlib
import subprocess
from contextlib import suppress
from pathlib import Path


class SmallDisk:
    """A tmpfs that only one service sees."""

    def __init__(self, folder, megabytes):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        mount = f'mount -t tmpfs -o size={megabytes}m tmpfs "$0" && exec "$@"'
        self.within = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, folder]

    def seen_by(self, service):
        return Path(f"/proc/{service.process.pid}/root{self.folder}")

    def fill(self, service):
        filler = self.seen_by(service) / "filler"
        with suppress(OSError), filler.open("ab", buffering=0) as file:
            while file.write(bytes(1 << 16)):
                pass
        return filler


class Network:
    """A network namespace. A command that starts with `within` is root there."""

    def __init__(self, user, beside=None):
        unshare = [*beside.within, "unshare"] if beside else ["unshare", "--map-root-user"]
        command = [*unshare, "--net", "sh", "-c", "echo; exec sleep 7200"]
        holder = subprocess.Popen(command, env=user.env, stdout=subprocess.PIPE)
        assert holder.stdout.readline()
        self.pid = holder.pid
        self.within = ["nsenter", f"-t{self.pid}", "--user", "--net", "--preserve-credentials"]
        self.ip("link set lo up")

    def run(self, *command):
        return subprocess.check_output([*self.within, *command], text=True)

    def ip(self, *commands):
        for command in commands:
            self.run("ip", *command.split())

    def nft(self, *arguments):
        return self.run("/usr/sbin/nft", *arguments)

    def ruleset_hash(self, *flags):
        return hashlib.sha256(self.nft(*flags, "list ruleset").encode()).hexdigest()


def cabled_networks(user, near_address, far_address):
    near = Network(user)
    far = Network(user, beside=near)
    near.ip(f"link add name cable type veth peer name cable netns {far.pid}")
    for side, address in [(near, near_address), (far, far_address)]:
        side.ip(f"address add {address}/24 dev cable", "link set dev cable up")
    return near, far
