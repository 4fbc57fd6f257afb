"""The Terraform module, with stand-ins for Vultr's resources."""

import json
import shlex
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import yaml
from conda_tools import bin_folder
from terraform_folder import API_KEY
from toy_project import BUILD, ROOT
from vultr_stand_in import MODULE, PROVIDER, apply_module

ADDRESS = "10.9.0.3"


@pytest.fixture
def applied(infra):
    def computed(_, attribute):
        return "store.example.org" if attribute == "s3_hostname" else ADDRESS

    return apply_module(infra, computed, runners=["r1", "r2"], vpc_cidr="10.9.0.0/24")


def cloud_config(applied, role):
    text = applied[f"vultr_instance.{role}"][0]["user_data"]
    return text, {file["path"]: file["content"] for file in yaml.safe_load(text)["write_files"]}


def test_the_module_and_the_workflow_pass_their_linters():
    subprocess.run([bin_folder() / "tofu", "fmt", "-check", "-diff", MODULE], check=True)
    workflow = ROOT / "configs/workflows/provision.yml"
    subprocess.run([bin_folder() / "actionlint", workflow], check=True)
    assert 'version = "2.32.0"' in (MODULE / "versions.tf").read_text()


def test_every_argument_is_the_providers_and_little_is_open(infra, applied):
    assert {address.split(".")[0] for address in applied} == set(PROVIDER)
    for address, instances in applied.items():
        table = PROVIDER[address.split(".")[0]]
        for arguments in instances:
            assert {*table["required"]} <= {*arguments} <= {*table["required"], *table["optional"]}
    runners = applied["vultr_instance.runner"]
    assert [(r["vpc_only"], r["enable_ipv6"], r["plan"][:4]) for r in runners] == [
        (True, False, "voc-")
    ] * 2
    rules = applied["vultr_firewall_rule.controller"]
    assert {rule["port"] for rule in rules} == {"22", "443", "7443"}
    assert {(r["ip_type"], r["subnet"], r["subnet_size"]) for r in rules if r["port"] != "443"} == {
        ("v4", "203.0.113.0", 24),
        ("v6", "2001:db8::", 48),
    }
    install = shlex.split(infra.state()["outputs"]["runners"]["value"]["r2"]["install"])
    assert install[3:] == [f"root@{ADDRESS}", "--jump", f"root@{ADDRESS}", "--name", "r2"]
    assert ("0.0.0.0", 0) in {(r["subnet"], r["subnet_size"]) for r in rules if r["port"] == "443"}
    for wrong in ("runner_plan=vc2-2c-4gb", 'runners=["a;b"]', 'ssh_keys={a="-----BEGIN"}'):
        assert "Invalid value for variable" in infra.refusal("plan", "-var", wrong)


def test_another_host_or_key_leaves_the_controller_and_its_disk_alone(infra, applied):
    hosts = cloud_config(applied, "controller")[1]["/etc/tinyproxy/allowed-hosts"]
    assert "store.example.org" in hosts.splitlines()
    assert "No resource changes" in infra.run("plan", "-var", 'allowed_hosts=["a.example"]').stdout
    planned = infra.run("plan", "-var", f'ssh_keys={{b="{infra.keys["second"].strip()}"}}').stdout
    assert "vultr_instance__runner" in planned
    assert "controller" not in planned
    assert "block_storage" not in planned
    for name, output in infra.state()["outputs"].items():
        if name.endswith(("_install", "_start", "_update")):
            subprocess.run(["sh", "-n"], input=output["value"], text=True, check=True)


@pytest.mark.parametrize("role", ["controller", "runner"])
def test_cloud_init_and_nft_accept_the_user_data(infra, applied, network, role):
    text, files = cloud_config(applied, role)
    assert API_KEY not in text
    (infra.folder / "user-data").write_text(text)
    (infra.folder / "policy").write_text(files["/etc/nftables.conf"])
    root = subprocess.check_output(
        [ROOT / "scripts/unpacked-package", "cloud-init"], text=True
    ).strip()
    subprocess.run(
        [sys.executable, f"{root}/usr/bin/cloud-init", "schema", "--config-file=user-data"],
        cwd=infra.folder,
        env={"PYTHONPATH": f"{root}/usr/lib/python3/dist-packages", "PYTHONDONTWRITEBYTECODE": "1"},
        check=True,
    )
    network.nft("--check", "--file", infra.folder / "policy")
    assert "10.0.0." not in text
    assert "touch /etc/cloud/cloud-init.disabled" in yaml.safe_load(text)["runcmd"]
    assert (f"define controller = {ADDRESS}" if role == "runner" else "10.9.0.0/24") in files[
        "/etc/nftables.conf"
    ]


def test_a_runner_passes_its_checks_after_the_first_boot(infra, applied, machine):
    """Its systemctl is a fake, and its ruleset is in a network namespace of the test's own."""
    for path, content in cloud_config(applied, "runner")[1].items():
        machine.run('mkdir -p "$(dirname "$1")"; printf %s "$2" >"$1"', path, content)
    for program in ("benchctl", "bench-nft-reader"):
        shutil.copy(BUILD / "bin" / program, infra.folder)
    script = r"""
        timer=/run/fake-units/apt-daily.timer
        mkdir $timer; echo enabled >$timer/enabled; echo active >$timer/active
        nft -f /etc/nftables.conf
        for _ in 1 2; do sh /usr/local/lib/delta-bench/first-boot.sh http://proxy:8888; done
        export $(sed -n 's/^Environment=//p' /etc/systemd/system/delta-bench-agent.service.d/*)
        export DELTA_BENCH_MACHINE_LOCK="$1.lock"
        "$1" security check --enforce-run-mode --require-no-public-ipv4 --require-egress-policy
        "$1" security mode maintenance-mode
        systemctl is-enabled apt-daily.timer; systemctl is-active apt-daily.timer"""
    said = machine.run('unshare --net sh -ec "$1" sh "$2"', script, infra.folder / "benchctl")
    assert said.count("PASS") == 4
    assert said.endswith("enabled\nactive")


def test_d5_the_disk_has_a_type_and_waits_until_its_machine_is_unlocked(applied):
    assert applied["vultr_block_storage.state"][0]["block_type"] == "high_perf"
    controller = (MODULE / "machines.tf").read_text().split("\nresource ")[1]
    assert "wait-until-unlocked.sh" in controller
    assert "on_failure = continue" in controller
    states, asked = ["ok", "locked"], []

    class Vultr(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append((self.path, self.headers["Authorization"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(json.dumps({"instance": {"server_status": states.pop()}}).encode())

    with HTTPServer(("127.0.0.1", 0), Vultr) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        api = {"VULTR_API_URL": f"http://127.0.0.1:{server.server_port}", "VULTR_API_KEY": API_KEY}
        subprocess.run(["sh", MODULE / "files/wait-until-unlocked.sh", "abc"], env=api, check=True)
        server.shutdown()
    assert asked == [("/instances/abc", f"Bearer {API_KEY}")] * 2
