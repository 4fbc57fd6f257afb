"""The Terraform module without its provider, which the tests can't download.

Each resource is rewritten as a terraform_data that records its arguments, so the real OpenTofu
evaluates every expression. An attribute that the provider's table lacks makes it fail. A change of
any argument that the module does not ignore replaces the resource.
"""

import json
import re
import shutil

import yaml
from toy_project import DATA, ROOT

MODULE = ROOT / "provisioning/terraform"
PROVIDER = yaml.safe_load((DATA / "vultr-provider-2.32.0.yaml").read_text())
LIFECYCLE = r"(?s)  lifecycle \{\n    ignore_changes = \[(.*?)\]\n  \}\n"
# It would call Vultr.
PROVISIONER = r'  provisioner "local-exec" \{\n.*?\n  \}\n'


def write_module(folder, computed):
    """Gives its folder. `computed(address, attribute)` is what Vultr would answer."""

    def stand_in(match):
        kind, name, body = match.groups()
        ignored = ", ".join(
            f'triggers_replace["{key}"]'
            for keys in re.findall(LIFECYCLE, body)
            for key in keys.split(", ")
        )
        meta = re.findall(r"^  (?:for_each|count|depends_on) .*\n", body, re.MULTILINE)
        lines = re.sub(f"{LIFECYCLE}|{PROVISIONER}", "", body).splitlines(keepends=True)
        arguments = "".join(line for line in lines if line not in meta)
        answers = {
            key: computed(f"{kind}.{name}", key) for key in PROVIDER[kind].get("computed", [])
        }
        return (
            f'resource "terraform_data" "{kind}__{name}" {{\n{"".join(meta)}'
            f"triggers_replace = {{\n{arguments}}}\ninput = {json.dumps(answers)}\n"
            f"lifecycle {{\nignore_changes = [{ignored}]\n}}\n}}\n"
        )

    module = folder / "a/module"
    for name in ("files", "../../configs/network"):
        shutil.copytree(MODULE / name, (module / name).resolve())
    attributes = "|".join(key for kind in PROVIDER.values() for key in kind.get("computed", []))
    for file in set(MODULE.glob("*.tf")) - {MODULE / "versions.tf"}:
        text = re.sub(r'(?ms)^resource "(\w+)" "(\w+)" \{\n(.*?)^\}\n', stand_in, file.read_text())
        text = re.sub(r"\b(vultr_\w+)\.(\w+)", r"terraform_data.\1__\2", text)
        text = re.sub(rf"(?<!\bvar)\.({attributes})\b", r".input.\1", text)
        (module / file.name).write_text(text)
    return module


def apply_module(infra, computed, **variables):
    """Gives the arguments of each instance, by the resource's address."""
    infra.folder = write_module(infra.folder, computed)
    usual = {
        "region": "ewr",
        "ssh_keys": {"first": infra.keys["first"]},
        "object_storage": {"cluster_id": 2, "tier_id": 1, "bucket": "tables"},
    }
    (infra.folder / "terraform.tfvars.json").write_text(json.dumps(usual | variables))
    infra.user.env["VULTR_TERRAFORM_DIR"] = str(infra.folder)
    infra.user.env["VULTR_API_ALLOWED_CIDRS"] = "203.0.113.0/24,2001:db8::/48"
    infra.run("apply")
    return {
        resource["name"].replace("__", "."): [
            instance["attributes"]["triggers_replace"]["value"]
            for instance in resource["instances"]
        ]
        for resource in infra.state()["resources"]
    }
