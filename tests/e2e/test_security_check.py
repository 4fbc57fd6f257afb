"""`security check`, on real processes, addresses and nftables. systemctl is a fake."""

import secrets
import shutil
import subprocess

import pytest
from toy_project import BUILD

COUNTING = "table inet t { chain c { type filter hook output priority 0; counter; }; }"
HELPER = BUILD / "bin/bench-nft-reader"


def failures(user, *flags, env=None):
    result = user.json("security", "check", *flags, env=env, status=3)
    assert result["passed"] is False
    return {check["name"]: check for check in result["checks"] if not check["passed"]}


def passes(user, *flags, env=None):
    lines = user.run("security", "check", *flags, env=env).stdout.splitlines()
    return bool(lines) and all(line.startswith("PASS: ") for line in lines)


def write_marker(user, content):
    (user.folder / "mode").mkdir(exist_ok=True)
    (user.folder / "mode/security-mode").write_bytes(content)


@pytest.mark.parametrize("content", [b"run-mode", b"\xef\xbb\xbf Run-Mode\r\n\r\n"])
def test_the_marker_may_be_saved_in_any_way(user, systemd, content):
    shutil.rmtree(systemd.folder)
    write_marker(user, content)
    assert passes(user, "--enforce-run-mode")


def test_a_missing_or_other_marker_fails(user):
    assert "cannot tell" in failures(user, "--enforce-run-mode")["run_mode"]["detail"]
    write_marker(user, b"maintenance-mode\n")
    assert "security mode run-mode" in failures(user, "--enforce-run-mode")["run_mode"]["mend"]
    assert passes(user, "--enforce-run-mode", "--expected-run-mode=maintenance-mode")
    (user.folder / "other").write_text("custom")
    env = {"DELTA_BENCH_RUN_MODE_PATH": "other", "DELTA_BENCH_EXPECTED_RUN_MODE": "custom"}
    assert passes(user, "--enforce-run-mode", env=env)


def test_run_mode_fails_while_a_unit_runs_or_systemctl_cannot_tell(user, systemd):
    user.run("security", "mode", "run-mode")
    assert passes(user, "--enforce-run-mode")
    systemd.put("apt-daily.timer", active="active")
    assert "apt-daily.timer" in failures(user, "--enforce-run-mode")["run_mode"]["detail"]
    (systemd.folder / "no-bus").touch()
    assert "cannot tell" in failures(user, "--enforce-run-mode")["run_mode"]["detail"]


@pytest.mark.parametrize("before", [[], ["sh", "-e"]])
@pytest.mark.parametrize("length", [8, 15, 30])
def test_process_names_match_whole(user, length, before):
    """The kernel cuts a name at 15 letters."""
    name = secrets.token_hex(15)[:length]
    env = {"DELTA_BENCH_FORBIDDEN_PROCESSES": f"other {name}"}
    user.start_script(name + "-shutdown", *before)
    user.start_script("other-script", "sh", "-c", f"echo; read -r _; ls /etc/{name}")
    assert passes(user, env=env)
    process = user.start_script(name, *before)
    detail = failures(user, env=env)["forbidden_processes"]["detail"]
    assert detail == f"these are running: {name} (process {process.pid})"


def test_unattended_upgrades_is_forbidden_by_default(user):
    del user.env["DELTA_BENCH_FORBIDDEN_PROCESSES"]
    # In a process namespace, so that no real agent of this machine sees it.
    script = user.folder / "unattended-upgrades"
    script.write_text(f'#!/bin/sh\n{user.command[0]} "$@"\nexit $?\n')
    script.chmod(0o755)
    user.command = ["unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", script]
    assert "unattended-upgrades (process 1)" in failures(user)["forbidden_processes"]["detail"]


def test_hidden_processes_are_a_failure(user):
    hide = 'mount -t tmpfs tmpfs /proc/1 && exec "$@"'
    user.command = ["unshare", "--map-root-user", "--mount", "sh", "-c", hide, "sh", *user.command]
    assert "cannot tell" in failures(user)["forbidden_processes"]["detail"]


def test_only_a_public_address_fails_on_whatever_interface(user, network):
    network.ip("link add name down0 type veth")
    for address in ["10.1.2.3", "100.64.0.1", "169.254.1.1", "198.18.0.1", "203.0.113.9"]:
        network.ip(f"address add {address}/32 dev down0")
    assert passes(user, "--require-no-public-ipv4")
    network.ip("address add 100.128.0.1/32 dev down0 scope link")
    detail = failures(user, "--require-no-public-ipv4")["no_public_ipv4"]["detail"]
    assert detail == "these addresses are public: 100.128.0.1 on down0"


def test_the_hash_is_that_of_nft_and_one_form_ignores_counters(user, network):
    network.nft(COUNTING)
    plain, stateless = network.ruleset_hash(), network.ruleset_hash("--stateless")
    as_pasted = {"DELTA_BENCH_EGRESS_POLICY_SHA256": f"{plain.upper()}  -"}
    assert passes(user, "--require-egress-policy", env=as_pasted)

    network.run("bash", "-c", "echo >/dev/udp/127.0.0.1/9")
    failed = failures(user, "--require-egress-policy", env=as_pasted)["egress_policy"]
    assert f"without its counters to {stateless}" in failed["detail"]
    assert passes(user, "--require-egress-policy", f"--expected-egress-sha256={stateless}")
    network.nft("add rule inet t c accept")
    assert "egress_policy" in failures(user, f"--expected-egress-sha256={stateless}")


def test_a_ruleset_that_cannot_be_read_is_not_an_empty_one(user, network):
    flags = ["--require-egress-policy", f"--expected-egress-sha256={network.ruleset_hash()}"]
    assert passes(user, *flags)
    user.command[-1:-1] = ["setpriv", "--bounding-set=-net_admin"]
    failed = failures(user, *flags)["egress_policy"]
    assert "cannot tell" in failed["detail"]
    assert "setcap" in failed["mend"]


def test_every_failure_is_listed_with_its_mend(user, network):
    network.ip("address add 100.128.0.1/32 dev lo")
    user.start_script(user.unwanted_program)
    flags = ["--enforce-run-mode", "--require-no-public-ipv4", "--require-egress-policy"]
    failed = failures(user, *flags, "--egress-policy-path=/rules.nft")
    assert list(failed) == ["run_mode", "no_public_ipv4", "egress_policy", "forbidden_processes"]
    assert all(check["mend"] for check in failed.values())
    assert "nft -f /rules.nft" in failed["egress_policy"]["mend"]
    assert user.run("security", "check", *flags, status=3).stdout.count("FAIL: ") == 4


def test_the_helper_takes_no_arguments_and_alone_links_the_gpl_libraries(network):
    refused = subprocess.run([*network.within, HELPER, "flush"], capture_output=True, check=False)
    assert (refused.returncode, refused.stdout) == (3, b"")
    for name in ("benchctl", "bench-agent", "bench-controller", "bench-nft-reader"):
        libraries = subprocess.check_output(["ldd", HELPER.with_name(name)], text=True)
        assert ("libnft" in libraries) == (name == HELPER.name)
