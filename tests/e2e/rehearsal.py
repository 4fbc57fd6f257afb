"""All of docs/operating.md, by the commands that the module prints. scripts/rehearse runs it.

docs/architecture.md says which parts are real, and which stand in for Vultr.
"""

import json
import shutil
import subprocess
import time

import pytest
from buckets import THEIRS, S3Bucket
from namespaces import Network
from scratch_stores import TLS_HOST
from toy_project import BUILD, ROOT, wait_until
from vultr_stand_in import apply_module

PUBLIC = {"gateway": "203.0.113.1", "controller": "203.0.113.2"}
PRIVATE = {"gateway": "10.0.0.254", "controller": "10.0.0.3", "runner": "10.0.0.4"}
REGISTRIES = ["deb.debian.org", "security.debian.org", "pypi.org", "files.pythonhosted.org"]
IMAGE = ["systemd-sysv", "dbus", "openssh-server", "cloud-init", "e2fsprogs", "iproute2", "procps"]
# In a container, systemd passes over the disks of fstab, and covers parts of /proc.
CONTAINER_UNIT = """[Unit]
DefaultDependencies=no
Before=sysinit.target
[Service]
Type=oneshot
ExecStart=sh -c 'mount --all; mount -t proc --mkdir proc /run/whole-proc'
ExecStart=mount --bind /run/whole-proc/sys/user /proc/sys/user
"""
JOB = "benchctl compare pypi:1.3.1 pypi:1.3.2 --case metadata_list_partitions --max-pairs 2"


def output_of(*command):
    return subprocess.check_output(command, text=True).strip()


class Cloud:
    """One network namespace with both networks, the operator, and relays to the outside."""

    def __init__(self, infra, store):
        self.infra, self.user, self.store = infra, infra.user, store
        self.folder = infra.user.folder
        self.started = time.monotonic()
        self.network = Network(self.user)
        for name, address in (("public", PUBLIC), ("vpc", PRIVATE)):
            self.network.ip(
                f"link add {name} type bridge",
                f"address add {address['gateway']}/24 dev {name}",
                f"link set {name} up",
            )
        self.hosts = "127.0.0.1 localhost\n"
        for host in REGISTRIES:
            self.add_host(host, {port: f"{host}:{port}" for port in (80, 443)})
        self.add_host(TLS_HOST, {443: f"127.0.0.1:{store.port}"})
        self.image = output_of(ROOT / "scripts/fresh-root", "bookworm", *IMAGE)
        self.machines = []
        (self.folder / "build").symlink_to(BUILD)
        (self.folder / "ssh_config").write_text(
            f"IdentityFile {self.folder}/first\nUserKnownHostsFile {self.folder}/known_hosts\n"
            "StrictHostKeyChecking accept-new\nHashKnownHosts no\nConnectTimeout 5\n"
        )

    def add_host(self, host, targets):
        address = f"198.51.100.{len(self.hosts.splitlines())}"
        self.hosts += f"{address} {host}\n"
        self.network.ip(f"address add {address}/32 dev lo")
        for port, target in targets.items():
            self.relay(address, port, target)

    def relay(self, address, port, target):
        socket = f"{address}-{port}.sock"
        for command in (
            ["socat", f"UNIX-LISTEN:{socket},fork,backlog=4096", f"TCP:{target},nodelay"],
            [
                *self.network.within,
                "socat",
                f"TCP-LISTEN:{port},bind={address},fork,backlog=4096,nodelay",
                f"UNIX:{socket}",
            ],
        ):
            subprocess.Popen(command, cwd=self.folder, env=self.user.env, stderr=subprocess.DEVNULL)

    def attempt(self, script):
        """As the operator."""
        start = 'mount --bind ssh_config /etc/ssh/ssh_config && exec sh -ec "$0"'
        command = [
            "nsenter",
            f"-t{self.network.pid}",
            "--net",
            "unshare",
            "--mount",
            "sh",
            "-c",
            start,
            script,
        ]
        env = self.user.env | {"PATH": f"{BUILD}/bin:{self.user.env['PATH']}"}
        return subprocess.run(
            command,
            cwd=self.folder,
            env=env,
            capture_output=True,
            text=True,
            check=False,
            stdin=subprocess.DEVNULL,
        )

    def run(self, script):
        print(f"[{time.monotonic() - self.started:4.0f} s] {script}")
        done = self.attempt(script)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def follow(self, name):
        self.run(f"tofu -chdir={self.infra.folder} output -raw {name} | sh")

    def job(self, flags=""):
        report = json.loads(
            self.run(f"{JOB} --config operator/operator.yaml --format json {flags}")
        )
        assert (report["runner"]["name"], report["cases"][0]["status"]) == ("runner-1", "compared")
        return report


class Machine:
    def __init__(self, cloud, role, user_data, *nspawn_flags):
        self.cloud, self.flags = cloud, nspawn_flags
        self.layer = cloud.folder / f"machine-{len(cloud.machines)}"
        cloud.machines.append(self)
        jump = f"-J root@{PUBLIC['controller']} root@{PRIVATE[role]}"
        self.ssh = f"ssh -n {jump if role == 'runner' else 'root@' + PUBLIC[role]}"
        self.network = Network(cloud.user, beside=cloud.network)
        networks = {"vpc": PRIVATE, "public": PUBLIC} if role in PUBLIC else {"vpc": PRIVATE}
        self.cables = [f"{name}{len(cloud.machines)}" for name in networks]
        for cable, (name, addresses) in zip(self.cables, networks.items(), strict=True):
            cloud.network.ip(
                f"link add {cable} type veth peer name {name} netns {self.network.pid}",
                f"link set {cable} master {name} up",
            )
            self.network.ip(f"address add {addresses[role]}/24 dev {name}", f"link set {name} up")
        self.network.ip(f"route add default via {addresses['gateway']}")
        facts = {"instance-id": self.layer.name, "local-hostname": role}
        trusted = f"{cloud.image}/etc/ssl/certs/ca-certificates.crt"
        for name, text in {
            "var/lib/cloud/seed/nocloud/user-data": user_data,
            "var/lib/cloud/seed/nocloud/meta-data": json.dumps(
                {**facts, "public-keys": [cloud.infra.keys["first"]]}
            ),
            "etc/cloud/cloud.cfg.d/99.cfg": "disable_root: false\nnetwork: {config: disabled}\n",
            "etc/apt/apt.conf.d/99-lean": "APT::Install-Recommends false;\n",
            "etc/hosts": f"{cloud.hosts}127.0.1.1 {role}\n",
            "etc/resolv.conf": "",
            "etc/ssl/certs/ca-certificates.crt": output_of("cat", trusted, cloud.store.authority)
            + "\n",
            "etc/systemd/system/container.service": CONTAINER_UNIT,
            "etc/systemd/system/sysinit.target.d/own.conf": "[Unit]\nWants=container.service\n",
        }.items():
            (self.layer / "changes" / name).parent.mkdir(parents=True, exist_ok=True)
            (self.layer / "changes" / name).write_text(text)
        # The kernel is this machine's, so its settings stay.
        (self.layer / "changes/usr/local/sbin").mkdir(parents=True)
        (self.layer / "changes/usr/local/sbin/sysctl").symlink_to("/bin/true")
        self.boot()

    def boot(self):
        command = [ROOT / "scripts/in-root", self.cloud.image, self.layer, "--boot", *self.flags]
        command += [
            f"--network-namespace-path=/proc/{self.network.pid}/ns/net",
            "--resolv-conf=off",
            "--capability=CAP_NET_ADMIN",
        ]
        with (self.layer / "console").open("a") as console:
            self.process = subprocess.Popen(
                [*command, "--console=read-only"],
                stdin=subprocess.DEVNULL,
                stdout=console,
                stderr=console,
            )

    def await_ssh(self):
        wait_until(lambda: self.cloud.attempt(f"{self.ssh} true").returncode == 0, 600)

    def shut_down(self):
        subprocess.run(["pkill", "--parent", str(self.process.pid)], check=False)
        self.process.wait(180)


@pytest.fixture
def cloud(infra, minio_with_tls):
    cloud = Cloud(infra, minio_with_tls)
    yield cloud
    for machine in cloud.machines:
        machine.shut_down()


@pytest.fixture
def disk(tmp_path):
    """The flag that attaches a blank disk to a machine."""
    subprocess.run(["truncate", "--size=2G", tmp_path / "disk"], check=True)
    device = output_of("losetup", "--find", "--show", tmp_path / "disk")
    yield f"--bind={device}:/dev/disk/by-id/virtio-state"
    subprocess.run(["losetup", "--detach", device], check=True)


def test_the_documented_set_up(disk, cloud, infra):
    def computed(address, attribute):
        role = address.split(".")[1]
        answers = {
            "main_ip": PUBLIC.get(role),
            "internal_ip": PRIVATE.get(role),
            "mount_id": "state",
        }
        answers |= {"s3_access_key": cloud.store.user, "s3_secret_key": cloud.store.secret}
        return {**answers, "s3_hostname": TLS_HOST}.get(attribute) or ""

    bucket = S3Bucket(cloud.store, "tables")
    applied = apply_module(infra, computed)
    user_data = {
        role: applied[f"vultr_instance.{role}"][0]["user_data"] for role in ("controller", "runner")
    }
    controller = Machine(cloud, "controller", user_data["controller"], disk)
    runner = Machine(cloud, "runner", user_data["runner"])
    controller.await_ssh()
    for script in ("controller_install", "controller_start", "runners_install"):
        cloud.follow(script)
    cloud.run(f"{controller.ssh} nft list ruleset | grep 'policy drop'")
    first = cloud.job()
    assert (
        cloud.attempt(f"{runner.ssh} timeout 9 bash -c \"'</dev/tcp/198.51.100.1/80'\"").returncode
        == 1
    )

    print("Restarting both. Their host keys must stay, or ssh would refuse them.")
    for machine in (runner, controller):
        machine.shut_down()
        machine.boot()
    runner.await_ssh()
    cloud.job()

    cloud.run(f"tofu -chdir={infra.folder} output -raw agent_storage >>runner-1/agent.yaml")
    cloud.follow("runners_install")
    on_store = cloud.job("--storage-backend s3 --storage-option table_root=s3://tables/tables")
    assert on_store["cases"][0]["metrics"]["store_gets"]["candidate"] > 0
    assert bucket.names() == set(THEIRS)

    infra.run("apply", "-var", 'allowed_hosts=["new.example.org"]')
    cloud.follow("controller_update")
    cloud.run(f"{controller.ssh} grep -x new.example.org /etc/tinyproxy/allowed-hosts")

    print("Replacing the controller's machine, and keeping its disk.")
    controller.shut_down()
    cloud.network.ip(*(f"link delete {cable}" for cable in controller.cables), "neigh flush all")
    runner.network.ip("neigh flush all")
    cloud.run(f"ssh-keygen -f known_hosts -R {PUBLIC['controller']}")
    shutil.rmtree(cloud.folder / "operator")
    Machine(cloud, "controller", user_data["controller"], disk).await_ssh()
    for script in ("controller_install", "controller_start"):
        cloud.follow(script)
    cloud.run(f"benchctl verify {first['job']} --config operator/operator.yaml")
    cloud.job()
