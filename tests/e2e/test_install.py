"""The packages and `cmake --install`, away from the checkout, and `runner install` over SSH."""

import json
import shutil
import subprocess

import pytest
from namespaces import SmallDisk
from scratch_machine import make_key
from toy_project import BUILD, ROOT

MAIN_JOB = [
    "compare",
    "pypi:1.5.0",
    "pypi:1.5.1",
    "--case=read_pruned_by_*",
    "--max-pairs=1",
    "--format=json",
]
AGENT_UNIT = "/run/fake-units/delta-bench-agent.service"
STAND_IN_FOR_RUST = """#!/bin/sh
if [ "$1" = --version ]; then echo rustc 1.999.0; else readlink -f "$0" | sed 's|/bin/.*||'; fi
"""


@pytest.fixture(scope="module")
def packages(tmp_path_factory):
    folder = tmp_path_factory.mktemp("packages")
    subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder], check=True)
    return folder


def assert_all_cases_compared(output):
    assert [case["status"] for case in json.loads(output)["cases"]] == ["compared"] * 3


@pytest.mark.long(60)
def test_cmake_install_runs_the_main_job(user):
    prefix = user.folder / "prefix"
    subprocess.run(["cmake", "--install", BUILD, "--prefix", prefix], check=True)
    user.command = [*SmallDisk(ROOT, 1).within, prefix / "bin/benchctl"]
    assert_all_cases_compared(user.run(*MAIN_JOB, timeout=600).stdout)


def test_init_as_root_writes_what_the_folders_owner_can_read(machine):
    machine.run("install -d --owner=nobody --mode=700 /var/site")
    benchctl = shutil.copy(BUILD / "bin/benchctl", machine.folder)
    machine.run('"$1" init /var/site', benchctl)
    assert machine.run("test -e /var/site/pki/ca.key; find /var/site ! -user nobody") == ""


@pytest.mark.long(180)
@pytest.mark.xdist_group("packages")
def test_the_packages_run_the_main_job_and_only_the_helper_has_a_right(machine, packages):
    machine.run(
        'dpkg --install "$1"/*.deb; useradd --create-home --home /var/tester tester', packages
    )
    as_tester = "cd /var/tester; setpriv --reuid=tester --regid=tester --clear-groups env"
    own = "HOME=/var/tester DELTA_BENCH_HOME=/var/tester DELTA_BENCH_MACHINE_LOCK=/var/tester/lock"
    assert_all_cases_compared(machine.run(f'{as_tester} {own} /usr/bin/benchctl "$@"', *MAIN_JOB))

    assert machine.run("getcap /usr/bin/bench*") == "/usr/bin/bench-nft-reader cap_net_admin=ep"
    check = """nft add table inet t
        hash=$(nft list ruleset | sha256sum)
        setpriv --reuid="$1" --regid="$1" --clear-groups \\
          benchctl security check --expected-egress-sha256 "$hash" || true"""
    for name, outcome in [("delta-bench-agent", "PASS"), ("tester", "FAIL")]:
        lines = machine.run('unshare --net sh -ec "$1" sh "$2"', check, name)
        assert lines.startswith(f"{outcome}: egress_policy")

    units = "delta-bench-agent.service delta-bench-controller.service"
    assert "delta-bench" not in machine.run(f"systemd-analyze verify {units} 2>&1")
    machine.run(
        "id delta-bench-controller; dpkg -r delta-bench delta-bench-controller delta-bench-agent"
    )


@pytest.mark.xdist_group("packages")
def test_runner_install_through_a_jump_host_is_safe_to_repeat(site, machine, packages):
    site.start_controller()
    agent = site.add_runner("r1", machine_lock="/var/lib/delta-bench-agent/machine.lock")
    host, jump = machine.start_sshd("runner"), machine.start_sshd("jump")
    install = ["runner", "install", host, "--from", agent.config.parent, "--package", packages]
    install += ["--identity", machine.identity, "--known-hosts", machine.known_hosts]
    assert "Installed the packages" in site.run(*install, "--jump", jump).stderr
    assert "direct-tcpip" in machine.run("cat /run/jump.log")
    assert site.json("compare", "main", "main", "--max-pairs=1")["runner"]["name"] == "r1"
    pid = machine.run(f"cat {AGENT_UNIT}/pid")
    assert machine.run(f"stat --format=%U /proc/{pid}") == "delta-bench-agent"
    key = machine.run("stat --format='%U:%G %a' /etc/delta-bench/agent/agent.key")
    assert key == "root:delta-bench-agent 640"

    assert "Installed the packages" not in site.run(*install).stderr
    assert machine.run(f"cat {AGENT_UNIT}/pid") == pid

    rust = site.folder / "rust"
    (rust / "lib/rustlib").mkdir(parents=True)
    assert "rustup" in site.run(*install, "--rust", rust, status=2).stderr
    (rust / "bin").mkdir()
    for name in ("rustc", "cargo"):
        (rust / "bin" / name).write_text(STAND_IN_FOR_RUST)
        (rust / "bin" / name).chmod(0o755)
    for installs in (True, False):
        assert ("Installed rustc 1.999" in site.run(*install, "--rust", rust).stderr) == installs
    chosen = machine.run(
        "PATH=/usr/local/bin:/usr/bin /usr/share/delta-bench/harness/rust/toolchain"
    )
    assert chosen == "/usr/local/lib/delta-bench-rust"

    agent.configure(enforce_run_mode=True, run_mode_path="/run/no-marker")
    unhealthy = site.run(*install, "--wait=20s", status=3).stderr
    assert "unhealthy" in unhealthy
    assert "security mode run-mode" in unhealthy
    machine.run("echo run-mode >/run/no-marker")
    assert site.json(*install)["name"] == "r1"


@pytest.mark.xdist_group("packages")
def test_runner_install_sends_nothing_to_a_host_that_it_cannot_trust(site, machine, packages):
    site.start_controller()
    host = machine.start_sshd("runner")
    entry = machine.known_hosts.read_text().split()[0]
    other_key = make_key(site.folder / "other")
    (site.folder / "empty").touch()
    (site.folder / "changed").write_text(f"{entry} {other_key}")
    (site.folder / "lax").write_text("StrictHostKeyChecking no\n")
    mount = 'mount --bind "$0" /etc/ssh/ssh_config && exec "$@"'
    lax_settings = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, site.folder / "lax"]
    site.user.command[:0] = lax_settings
    for known_hosts, identity, expected in [
        (site.folder / "empty", machine.identity, "is not in known_hosts"),
        (site.folder / "changed", machine.identity, "is not the one in known_hosts"),
        (machine.known_hosts, site.folder / "other", "accepts none of your SSH keys"),
    ]:
        flags = ["--package", packages, "--known-hosts", known_hosts, "--identity", identity]
        for route in ([], ["--jump", host]):
            done = site.run("runner", "install", host, "--name=r1", *flags, *route, status=3)
            assert expected in done.stderr
    assert "Accepted" not in machine.run("cat /run/runner.log")
    assert list(site.runners()) == ["r1"]
