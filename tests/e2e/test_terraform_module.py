"""The module, without its provider, which the tests can't download.

Each resource is rewritten as a terraform_data that records its arguments, so the real OpenTofu
evaluates every expression. An attribute that the provider's table lacks makes it fail.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
import yaml
from conda_tools import bin_folder
from terraform_folder import API_KEY
from toy_project import BUILD, DATA, ROOT

MODULE = ROOT / "provisioning/terraform"
PROVIDER = yaml.safe_load((DATA / "vultr-provider-2.32.0.yaml").read_text())
ADDRESS = "10.9.0.3"


def stand_in(match):
    kind, name, body = match.groups()
    meta = re.findall(r"^  (?:for_each|count|depends_on) .*\n", body, re.MULTILINE)
    arguments = "".join(line for line in body.splitlines(keepends=True) if line not in meta)
    computed = "".join(f'{key} = "{ADDRESS}"\n' for key in PROVIDER[kind].get("computed", []))
    return (
        f'resource "terraform_data" "{kind}__{name}" {{\n{"".join(meta)}'
        f"triggers_replace = {{\n{arguments}}}\ninput = {{\n{computed}}}\n}}\n"
    )


@pytest.fixture
def applied(infra):
    """The arguments of each instance, by the resource's address."""
    for name in ("files", "../../configs/network"):
        shutil.copytree(MODULE / name, (infra.folder / "a/module" / name).resolve())
    infra.folder = infra.folder / "a/module"
    computed = "|".join(key for kind in PROVIDER.values() for key in kind.get("computed", []))
    for file in set(MODULE.glob("*.tf")) - {MODULE / "versions.tf"}:
        text = re.sub(r'(?ms)^resource "(\w+)" "(\w+)" \{\n(.*?)^\}\n', stand_in, file.read_text())
        text = re.sub(r"\b(vultr_\w+)\.(\w+)", r"terraform_data.\1__\2", text)
        text = re.sub(rf"(?<!\bvar)\.({computed})\b", r".input.\1", text)
        (infra.folder / file.name).write_text(text)
    variables = {
        "region": "ewr",
        "ssh_keys": {"first": infra.keys["first"]},
        "runners": ["r1", "r2"],
        "vpc_cidr": "10.9.0.0/24",
        "object_storage": {"cluster_id": 2, "tier_id": 1, "bucket": "tables"},
    }
    (infra.folder / "terraform.tfvars.json").write_text(json.dumps(variables))
    infra.user.env["VULTR_TERRAFORM_DIR"] = str(infra.folder)
    infra.run("apply", env={"VULTR_API_ALLOWED_CIDRS": "203.0.113.0/24,2001:db8::/48"})
    return {
        resource["name"].replace("__", "."): [
            instance["attributes"]["triggers_replace"]["value"]
            for instance in resource["instances"]
        ]
        for resource in infra.state()["resources"]
    }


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
    assert install == ["benchctl", "runner", "install", f"root@{ADDRESS}", "--name", "r2"]
    for wrong in ("runner_plan=vc2-2c-4gb", 'runners=["a;b"]', 'ssh_keys={a="-----BEGIN"}'):
        assert "Invalid value for variable" in infra.refusal("plan", "-var", wrong)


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
    network.run("nft", "--check", "--file", infra.folder / "policy")
    assert "10.0.0." not in text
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
        "$1" security check --enforce-run-mode --require-no-public-ipv4 --require-egress-policy
        "$1" security mode maintenance-mode
        systemctl is-enabled apt-daily.timer; systemctl is-active apt-daily.timer"""
    said = machine.run('unshare --net sh -ec "$1" sh "$2"', script, infra.folder / "benchctl")
    assert said.count("PASS") == 4
    assert said.endswith("enabled\nactive")
