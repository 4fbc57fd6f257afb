"""The shipped nftables policy and proxy settings together, in namespaces of the test's own.

The gateway holds the controller and the proxy, and stands for the internet at one more address.
"""

import json
import shutil
import subprocess

from installation import Installation
from namespaces import cabled_networks
from toy_project import ROOT, wait_until

CONFIGS = ROOT / "configs/network"
INTERNET = "203.0.113.7"
LISTEN = """
import signal, socket, sys
held = [socket.create_server(("", int(port))) for port in sys.argv[1:]]
print(flush=True)
signal.pause()
"""
# Each target is HOST:PORT, with "proxy:" before it to ask for a tunnel.
PROBE = """
import http.client, json, os, sys, urllib.parse
def reaches(target):
    *proxied, host, port = target.split(":")
    first = urllib.parse.urlsplit(os.environ["https_proxy"]).netloc if proxied else f"{host}:{port}"
    connection = http.client.HTTPConnection(first, timeout=6)
    if proxied:
        connection.set_tunnel(host, int(port))
    try:
        connection.connect()
    except OSError:
        return False
    return True
print(json.dumps([target for target in sys.argv[1:] if reaches(target)]))
"""


def reached(network, *targets):
    return json.loads(network.run("/usr/bin/python3", "-c", PROBE, *targets))


def listen(user, network, *ports):
    command = [*network.within, "/usr/bin/python3", "-c", LISTEN, *map(str, ports)]
    assert subprocess.Popen(command, env=user.env, stdout=subprocess.PIPE).stdout.readline()


def start_proxy(user, gateway, names):
    folder = user.folder / "proxy"
    shutil.copytree(CONFIGS, folder)
    settings = (folder / "tinyproxy.conf").read_text()
    for usual in ("/etc/tinyproxy", "/run/tinyproxy"):
        settings = settings.replace(f'"{usual}', f'"{folder}')
    (folder / "tinyproxy.conf").write_text(settings)
    (folder / "hosts").write_text("".join(f"{INTERNET} {name}\n" for name in names))
    start = (
        "mount --bind hosts /etc/hosts && "
        "exec unshare --map-user=1 --map-group=1 tinyproxy -d -c tinyproxy.conf"
    )
    command = [*gateway.within, "unshare", "--mount", "sh", "-c", start]
    subprocess.Popen(command, cwd=folder, env=user.env)
    wait_until(lambda: reached(gateway, "10.0.0.1:8888"))


def test_a_runner_reaches_the_controller_and_the_allowed_hosts_alone(toy):
    user = toy.user
    user.env = {name: value for name, value in user.env.items() if "proxy" not in name.lower()}
    gateway, runner = cabled_networks(user, "10.0.0.1", "10.0.0.2")
    gateway.ip(f"address add {INTERNET}/32 dev lo")
    runner.ip("route add default via 10.0.0.1")
    listen(user, gateway, 22, 443)
    listen(user, runner, 22, 80)
    direct = [f"{INTERNET}:443", "10.0.0.1:22"]
    assert reached(runner, *direct) == direct

    runner.nft("--file", CONFIGS / "runner.nft")
    assert reached(gateway, "10.0.0.2:22", "10.0.0.2:80") == ["10.0.0.2:22"]
    lines = (CONFIGS / "allowed-hosts").read_text().splitlines()
    allowed = [line for line in lines if line and not line.startswith("#")]
    others = ["example.org", f"{allowed[0]}.example.org", f"not{allowed[0]}"]
    start_proxy(user, gateway, allowed + others)

    wanted = [f"proxy:{name}:443" for name in allowed]
    unwanted = [f"proxy:{name}:443" for name in [*others, INTERNET]] + [f"proxy:{allowed[0]}:22"]
    toy.commit("main", {"probe.py": PROBE})
    toy.configure(fetch=" ".join(["python3 probe.py", *direct, *wanted, *unwanted]))
    user.command = [*gateway.within, *user.command]
    site = Installation(toy, "--grpc=10.0.0.1:7443").start_controller(within=gateway.within)
    checks = {"require_no_public_ipv4": True, "require_egress_policy": True}
    agent = site.add_runner(
        "r1", proxy="http://10.0.0.1:8888", expected_egress_sha256=runner.ruleset_hash(), **checks
    )
    agent.start(within=runner.within)
    report = site.json("compare", "main", "main", "--max-pairs=1")
    assert f"base fetch] {json.dumps(wanted)}\n" in site.log(report["job"])
    assert "egress_policy_untouched" in [check["name"] for check in report["checks"]]
